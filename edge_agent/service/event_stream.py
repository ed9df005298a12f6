"""Passes events from any thread to the clients that listen to `/events`."""

import asyncio
import json
import threading
from collections import deque
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress

from edge_agent.messages import Event

MOST_LISTENERS = 8
_WAITING_EVENTS = 256
_HEARTBEAT_S = 1.0


class Listener:
    """The events that one client has yet to be sent."""

    def __init__(self, first: Iterable[Event]) -> None:
        self.waiting = deque(first)
        self._loop, self._news = asyncio.get_running_loop(), asyncio.Event()

    def add(self, event: Event) -> None:
        self.waiting.append(event)
        with suppress(RuntimeError):  # the server has closed
            self._loop.call_soon_threadsafe(self._news.set)

    async def next_text(self) -> str:
        """Return the waiting events as server-sent events, or a keep-alive comment if none come."""
        if not self.waiting:
            self._news.clear()
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._news.wait(), _HEARTBEAT_S)
        events = [self.waiting.popleft() for _ in range(len(self.waiting))]
        return "".join(f"data: {json.dumps(event)}\n\n" for event in events) or ":\n\n"


class EventStream:
    """Broadcasts events to listeners without blocking. One that falls too far behind is dropped."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.listeners: set[Listener] = set()

    def __call__(self, event: Event) -> None:
        with self._lock:
            self.listeners = {x for x in self.listeners if len(x.waiting) < _WAITING_EVENTS}
            for listener in self.listeners:
                listener.add(event)

    def join(self, first: Iterable[Event]) -> Listener | None:
        """Return a listener that starts with the events `first`, or None if there is no room."""
        with self._lock:
            if len(self.listeners) >= MOST_LISTENERS:
                return None
            self.listeners.add(listener := Listener(first))
        return listener

    def leave(self, listener: Listener) -> None:
        with self._lock:
            self.listeners.discard(listener)

    async def texts(self, listener: Listener) -> AsyncIterator[str]:
        while listener in self.listeners:
            yield await listener.next_text()
