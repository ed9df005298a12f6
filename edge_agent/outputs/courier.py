"""Delivers to one channel on a thread of its own: alerts until they arrive, other events once."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from edge_agent.errors import describe_fault
from edge_agent.messages import Event

FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 30.0
_WAITING_EVENTS = 32


class Channel(Protocol):
    """One way of reaching staff."""

    name: str  # also the `part` of its faults

    def alert_line(self, alert: Event) -> Event | None:
        """Return what to send for an `alert` event, or None if this channel does not take it."""

    def wants(self, event: Event) -> bool:
        """Return True for an event other than an alert that should be sent too."""

    def send(self, event: Event) -> None:
        """Deliver `event` within a time limit, or raise AgentError."""

    def abort(self) -> None:
        """End a `send` that another thread is in."""


@dataclass
class Parcel:
    """An alert on its way through one channel."""

    id: str
    line: Event
    due: float
    failures: int = 0


class RetryQueue:
    """Says which alert to send next. It has no thread, and is told the time."""

    def __init__(self) -> None:
        self.parcels: dict[str, Parcel] = {}

    @property
    def due(self) -> float | None:
        return min((parcel.due for parcel in self.parcels.values()), default=None)

    def take(self, now: float) -> Parcel | None:
        """Return the parcel that is due and has failed least, so that none blocks a new one."""
        ready = (parcel for parcel in self.parcels.values() if parcel.due <= now)
        return min(ready, key=lambda parcel: parcel.failures, default=None)

    def failed(self, parcel: Parcel, now: float) -> None:
        parcel.due = now + min(FIRST_PAUSE_S * 2 ** min(parcel.failures, 16), LONGEST_PAUSE_S)
        parcel.failures += 1

    def arrived(self, parcel: Parcel, now: float) -> None:
        """Drop `parcel`. The channel works again, so the others need not sit their pauses out."""
        self.parcels.pop(parcel.id, None)
        for other in self.parcels.values():
            if other.failures:
                other.due = min(other.due, now + FIRST_PAUSE_S)


class Courier:
    """Makes one call at a time, and puts alerts before other events."""

    def __init__(
        self,
        channel: Channel,
        now: Callable[[], float],
        tried: Callable[[str, bool], None],
        set_fault: Callable[[str | None], None],
    ) -> None:
        """`tried` is given an alert's id after each attempt, and whether it arrived."""
        self.channel, self._now, self._tried, self._set_fault = channel, now, tried, set_fault
        self._changed = threading.Condition()
        self._alerts, self._events = RetryQueue(), deque[Event](maxlen=_WAITING_EVENTS)
        self._closing = self._closed = False
        self._thread = threading.Thread(target=self._run, name=channel.name, daemon=True)
        self._thread.start()

    def deliver(self, alert_id: str, line: Event, after_s: float = 0.0) -> None:
        with self._changed:
            self._alerts.parcels[alert_id] = Parcel(alert_id, line, self._now() + after_s)
            self._changed.notify()

    def amend(self, alert_id: str, keys: Event) -> None:
        """Add `keys` to a line that is being held for them, and send it now."""
        with self._changed:
            if (parcel := self._alerts.parcels.get(alert_id)) is not None:
                parcel.line, parcel.due = parcel.line | keys, self._now()
                self._changed.notify()

    def cancel(self, alert_id: str) -> None:
        with self._changed:
            self._alerts.parcels.pop(alert_id, None)

    def offer(self, event: Event) -> None:
        """Queue an event that is no alert. If too many wait, the oldest is dropped."""
        with self._changed:
            full = len(self._events) == self._events.maxlen
            self._events.append(event)
            self._changed.notify()
        if full:
            self._set_fault("events are being dropped, since they are not taken; check it")

    def close(self, timeout: float) -> bool:
        """Send what is due for `timeout` seconds, then stop. Return True if the thread ended."""
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(timeout)
        self._closed = True
        self.channel.abort()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _next(self) -> Parcel | Event | None:
        with self._changed:
            while not self._closed:
                if parcel := self._alerts.take(self._now()):
                    return parcel
                if self._events:
                    return self._events.popleft()
                if self._closing:
                    break
                due = self._alerts.due
                self._changed.wait(None if due is None else due - self._now())
        return None

    def _run(self) -> None:
        while (item := self._next()) is not None:
            problem = None
            try:
                self.channel.send(item.line if isinstance(item, Parcel) else item)
            except Exception as error:
                if self._closed:  # it was ended from here, so the channel is not at fault
                    return
                problem = describe_fault(error)
            if isinstance(item, Parcel):
                with self._changed:
                    (self._alerts.failed if problem else self._alerts.arrived)(item, self._now())
                self._tried(item.id, problem is None)
            self._set_fault(problem)
