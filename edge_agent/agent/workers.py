"""Serves the agent's requests from a model: in step with a replay, or on a thread of its own."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace

from edge_agent.agent.clock import Clock, VideoClock
from edge_agent.agent.messages import (
    Ask,
    Done,
    Failed,
    Forget,
    Play,
    React,
    Refused,
    Request,
    Result,
    Show,
    Stop,
    Tell,
    Unsay,
    Write,
)
from edge_agent.errors import AgentError, InputError, brief
from edge_agent.models.stream import Ended, Happening, Stream, Wrote
from edge_agent.sources.source import Frame

_WAITING_SOUND = 3  # seconds
_TRIES, _RETRY_S = 3, 0.2
_MOST_FAILURES = 9  # with no frame seen in between; only a restart can help then


class _Server:
    def __init__(self, stream: Stream, clock: Clock) -> None:
        self._stream = stream
        self._clock = clock

    def serve(self, request: Request, wanted: Callable[[], bool]) -> Iterator[Result]:
        for what in self._perform(request, wanted):
            yield Result(what, request, self._clock.measured())

    def _perform(
        self, request: Request, wanted: Callable[[], bool]
    ) -> Iterator[Happening | Done | Refused]:
        stream = self._stream
        if isinstance(request.work, Ask | React | Tell):
            stream.stop()  # a frame just before may have drawn a reply of the model's own
        try:
            match request.work:
                case Show(frame, cue, watches):
                    yield from stream.see(frame.picture, cue=cue, watches=watches)
                case Play(second):
                    yield from stream.hear(second)
                case Ask(text):
                    yield from stream.ask(text)
                case React(instruction, opening, aside):
                    yield from stream.react(instruction, opening, aside)
                case Tell(question, answer):
                    stream.told(question, answer)
                case Unsay(said):
                    stream.stop()
                    stream.unsay(said)
                case Write(characters):
                    yield from self._write(characters, wanted)
                    yield Done()
                case Stop():
                    stream.stop()
                case Forget():
                    stream.forget()
        except InputError as error:
            yield Refused(str(error))

    def _write(self, characters: float, wanted: Callable[[], bool]) -> Iterator[Happening]:
        while characters > 0 and wanted():
            step = list(self._stream.write()) or [Ended()]
            yield from step
            if isinstance(step[-1], Ended):
                return
            characters -= sum(len(what.text) for what in step if isinstance(what, Wrote))


class InlineWorker:
    """Video time: the clock waits for the model, so nothing is ever dropped."""

    def __init__(self, stream: Stream, clock: VideoClock) -> None:
        self._server = _Server(stream, clock)
        self._clock = clock
        self._requests: deque[Request] = deque()
        self._results: Iterator[Result] = iter(())

    def submit(self, request: Request) -> None:
        self._requests.append(request)

    def next_result(self, deadline: float) -> Result | None:
        """None once all is served, and the clock is then moved on to `deadline`."""
        while (result := next(self._results, None)) is None and self._requests:
            self._results = self._server.serve(self._requests.popleft(), lambda: True)
        if result is None and deadline < float("inf"):
            self._clock.advance(deadline)
        return result


def _is_plain_frame(request: Request) -> bool:
    return isinstance(request.work, Show) and not request.work.cue


class ThreadWorker:
    """Real time: at most one frame waits, and it is swapped for the newest when its turn comes."""

    def __init__(
        self,
        stream: Stream,
        clock: Clock,
        deliver: Callable[[Result | Exception], None],
        newest: Callable[[], Frame | None],
        *,
        resilient: bool = False,
    ) -> None:
        """`deliver` is called on the model's thread. Unless `resilient`, any failure is the end."""
        self.dropped = 0  # frames and seconds of sound that the model was too late for
        self.failures = 0  # since a frame was last seen
        self.busy_since: float | None = None  # when the present call began
        self._stream, self._server = stream, _Server(stream, clock)
        self._clock, self._deliver, self._newest = clock, deliver, newest
        self._resilient = resilient
        self._requests: list[Request] = []
        self._changed = threading.Condition()
        self._closed = False
        self._epoch = 0
        self._thread = threading.Thread(target=self._run, name="model", daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        with self._changed:
            return self.busy_since is None and not self._requests

    def submit(self, request: Request) -> None:
        with self._changed:
            if isinstance(request.work, Show):
                self._drop([old for old in self._requests if _is_plain_frame(old)])
            elif isinstance(request.work, Play):
                sound = [old for old in self._requests if isinstance(old.work, Play)]
                self._drop(sound[: 1 - _WAITING_SOUND])
            elif isinstance(request.work, Forget):
                self._requests.clear()
            elif isinstance(request.work, Stop):
                self._abandon_replies()
            self._requests.append(request)
            self._epoch = request.epoch
            self._changed.notify()

    def _abandon_replies(self) -> None:
        """Their frames give way to one plain one, so that the model is not left blind."""
        frames = [old for old in self._requests if isinstance(old.work, Show)]
        self._drop(frames[:-1])
        self._requests = [
            replace(old, work=replace(old.work, cue=False)) if isinstance(old.work, Show) else old
            for old in self._requests
            if not isinstance(old.work, Ask | React | Write | Stop)
        ]

    def _drop(self, late: list[Request]) -> None:
        self._requests = [kept for kept in self._requests if not any(kept is old for old in late)]
        self.dropped += len(late)

    def _take(self) -> Request | None:
        with self._changed:
            self.busy_since = None
            self._changed.wait_for(lambda: self._requests or self._closed)
            if self._closed:
                return None
            self.busy_since = self._clock.now()
            # The voice must not run dry while a frame is encoded, so words go before frames.
            for index, request in enumerate(self._requests):
                if isinstance(request.work, Write):
                    return self._requests.pop(index)
                if not _is_plain_frame(request):
                    break
            request = self._requests.pop(0)
        work, frame = request.work, self._newest()
        if isinstance(work, Show) and not work.cue and frame is not None and frame.t > request.t:
            return replace(request, work=replace(work, frame=frame), t=frame.t)
        return request

    def _run(self) -> None:
        try:
            while request := self._take():
                self._serve(request)
        except Exception as error:  # raised again on the agent's thread
            self._deliver(error)

    def _serve(self, request: Request) -> None:
        for attempt in range(1, _TRIES + 1):
            try:
                for result in self._server.serve(request, lambda: request.epoch == self._epoch):
                    self._deliver(result)
                if isinstance(request.work, Show):
                    self.failures = 0
                return
            except (AgentError, MemoryError) as error:
                self.failures += 1
                if not self._resilient or self.failures >= _MOST_FAILURES:
                    raise
                self._stream.forget()  # there is no knowing how far the call came
                lost = attempt == _TRIES and isinstance(request.work, Ask | React)
                what = (Refused if lost else Failed)(brief(error, 400))
                self._deliver(Result(what, request, self._clock.measured()))
                time.sleep(_RETRY_S * attempt)

    def close(self) -> None:
        """A call that is under way cannot be ended; `join` waits for it."""
        with self._changed:
            self._closed = True
            self._epoch = -1
            self._changed.notify()

    def join(self, timeout: float | None = None) -> bool:
        self._thread.join(timeout)
        return not self._thread.is_alive()
