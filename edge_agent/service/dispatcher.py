"""Passes each event to every sink. A sink that can block has a thread of its own."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from edge_agent.agent.events import Events
from edge_agent.config import Config
from edge_agent.errors import describe_fault
from edge_agent.messages import Event, Sink
from edge_agent.outputs.event_log import CappedLog
from edge_agent.service.status import Status
from edge_agent.worker_thread import WorkerThread

_WAITING_EVENTS = 1000
_CLOSING_S = 0.5


class EventDispatcher:
    """Owns the kiosk's `events`, and fans them out to the sinks. Any thread may emit one."""

    def __init__(
        self,
        config: Config,
        source: str,
        now: Callable[[], float],
        status: Status,
        quick: Sink,
        slow: Sequence[tuple[str, Sink]],
    ) -> None:
        """`quick` is called inline. Each `slow` sink comes with the part name for its faults."""
        self._now, self._status, self._quick = now, status, quick
        self._hung_s, sinks = config.service.hung_s, list(slow)
        if path := config.service.event_log:
            log = CappedLog(Path(path), int(config.service.event_log_mb * 1e6))
            sinks.append(("event_log", log))
        self._slow = [(part, sink, self._thread(part)) for part, sink in sinks]
        self.events = Events(source, status.stats.before(self._dispatch), config.kiosk.name)

    def set_fault(self, part: str, message: str | None) -> None:
        """Report a lasting fault of `part`, or its recovery if `message` is None, once each."""
        if self._status.set_fault(part, message):
            if message is None:
                self.events("recovered", self._now(), part=part)
            else:
                self.events("fault", self._now(), part=part, message=message)

    def check(self) -> None:
        """Report each sink that has hung."""
        for part, _, thread in self._slow:
            if thread.busy_s > self._hung_s:
                self.set_fault(part, "events are not being taken; check it")

    def close(self) -> bool:
        """Write what is waiting, and return True if every thread has ended."""
        ended = [thread.close(_CLOSING_S, finish=True) for *_, thread in self._slow]
        return all(ended)

    def _thread(self, part: str) -> WorkerThread:
        return WorkerThread(
            part, _WAITING_EVENTS, lambda error: self.set_fault(part, describe_fault(error))
        )

    def _dispatch(self, event: Event) -> None:
        self._status.outbox(event)  # first, so that an alert that anybody has seen is on disk
        self._status(event)
        self._quick(event)
        for part, sink, thread in self._slow:
            own = event.get("part") == part  # or a log that is full could report itself for ever
            if not own and thread.add(partial(self._write, part, sink, event)):
                self.set_fault(part, "events are not being taken; check it")

    def _write(self, part: str, sink: Sink, event: Event) -> None:
        sink(event)
        self.set_fault(part, None)
