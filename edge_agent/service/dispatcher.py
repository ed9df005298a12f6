"""Hands each event to all who want it. Those that can block have a thread each."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from edge_agent.agent.events import Events
from edge_agent.config import Config
from edge_agent.errors import brief
from edge_agent.messages import Event, Sink
from edge_agent.outputs.staff_command import StaffCommand
from edge_agent.service.logs import CappedLog
from edge_agent.service.status import Status
from edge_agent.worker_thread import WorkerThread

_WAITING_EVENTS, _WAITING_CALLS = 1000, 32
_CLOSING_S = 0.5


class EventDispatcher:
    def __init__(
        self,
        config: Config,
        source: str,
        now: Callable[[], float],
        status: Status,
        quick: Sink,
        slow: Sequence[tuple[str, Sink]],
    ) -> None:
        """Each of `slow` has the name of the part that is at fault if it fails."""
        self._now, self._status, self._quick = now, status, quick
        self._staff = StaffCommand(config.staff)
        sinks = list(slow)
        if path := config.service.event_log:
            sinks.append(
                ("event_log", CappedLog(Path(path), int(config.service.event_log_mb * 1e6)))
            )
        self._slow = [(part, sink, self._lane(part, _WAITING_EVENTS)) for part, sink in sinks]
        self._calls = self._lane("staff", _WAITING_CALLS)
        self.events = Events(source, status.stats.before(self._hand_on))

    def set_fault(self, part: str, message: str | None) -> None:
        """A fault that lasts is reported once, and so is its end. Any thread may call this."""
        if self._status.set_fault(part, message):
            if message is None:
                self.events("recovered", self._now(), part=part)
            else:
                self.events("fault", self._now(), part=part, message=message)

    def _lane(self, part: str, room: int) -> WorkerThread:
        return WorkerThread(part, room, lambda error: self.set_fault(part, brief(error, 400)))

    def _hand_on(self, event: Event) -> None:
        self._status(event)
        self._quick(event)
        for part, sink, lane in self._slow:
            if event.get("part") != part:  # or a log that is full could report itself for ever
                self._add(lane, part, sink, event)
        if self._staff.wants(event):
            self._add(self._calls, "staff", self._staff, event)

    def _add(self, lane: WorkerThread, part: str, sink: Sink, event: Event) -> None:
        if lane.add(partial(self._write, part, sink, event)):
            self.set_fault(part, "events are being dropped, since they are not taken; check it")

    def _write(self, part: str, sink: Sink, event: Event) -> None:
        sink(event)
        self.set_fault(part, None)

    def close(self) -> bool:
        """Whether every thread has ended."""
        if not self._calls.close(_CLOSING_S, finish=True):
            self._staff.kill()
        ended = [lane.close(_CLOSING_S, finish=True) for *_, lane in self._slow]
        return self._calls.close(_CLOSING_S) and all(ended)
