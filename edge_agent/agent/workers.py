"""Serves the agent's requests from a model: in step with a replay, or on a thread of its own."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import Protocol

from edge_agent.agent.clock import Clock, VideoClock
from edge_agent.agent.messages import (
    Ask,
    Done,
    Forget,
    Play,
    React,
    Refused,
    Request,
    Result,
    Show,
    Stop,
    Write,
)
from edge_agent.errors import InputError
from edge_agent.models.stream import Ended, Happening, Stream, Wrote

_WAITING_SOUND = 3  # seconds


class Worker(Protocol):
    dropped: int  # frames and seconds of sound that the model was too late for

    def submit(self, request: Request) -> None: ...

    def next_result(self, deadline: float) -> Result | None:
        """None once the clock has reached `deadline`. Given infinity, None once all is served."""

    def close(self) -> None: ...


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
        if isinstance(request.work, Ask | React):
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

    dropped = 0

    def __init__(self, stream: Stream, clock: VideoClock) -> None:
        self._server = _Server(stream, clock)
        self._clock = clock
        self._requests: deque[Request] = deque()
        self._results: Iterator[Result] = iter(())

    def submit(self, request: Request) -> None:
        self._requests.append(request)

    def next_result(self, deadline: float) -> Result | None:
        while (result := next(self._results, None)) is None and self._requests:
            self._results = self._server.serve(self._requests.popleft(), lambda: True)
        if result is None and deadline < float("inf"):
            self._clock.advance(deadline)
        return result

    def close(self) -> None:
        self._requests.clear()


def _is_plain_frame(request: Request) -> bool:
    return isinstance(request.work, Show) and not request.work.cue


class ThreadWorker:
    """Real time: a newer frame takes the place of one that is still waiting."""

    def __init__(self, stream: Stream, clock: Clock) -> None:
        self.dropped = 0
        self._server = _Server(stream, clock)
        self._clock = clock
        self._requests: list[Request] = []
        self._results: queue.SimpleQueue[Result | Exception | None] = queue.SimpleQueue()
        self._changed = threading.Condition()
        self._serving = self._closed = False
        self._epoch = 0
        self._thread = threading.Thread(target=self._run, name="model", daemon=True)
        self._thread.start()

    def submit(self, request: Request) -> None:
        with self._changed:
            if isinstance(request.work, Show):
                self._drop([old for old in self._requests if _is_plain_frame(old)])
            elif isinstance(request.work, Play):
                sound = [old for old in self._requests if isinstance(old.work, Play)]
                self._drop(sound[: 1 - _WAITING_SOUND])
            elif isinstance(request.work, Forget):
                self._requests.clear()
            elif isinstance(request.work, Stop):  # replies that nobody wants any more
                self._requests = [
                    r for r in self._requests if not isinstance(r.work, Ask | React | Write | Stop)
                ]
            self._requests.append(request)
            self._epoch = request.epoch
            self._changed.notify()

    def _drop(self, late: list[Request]) -> None:
        self._requests = [kept for kept in self._requests if not any(kept is old for old in late)]
        self.dropped += len(late)

    def _take(self) -> Request | None:
        with self._changed:
            self._serving = False
            self._results.put(None)  # wakes a caller that waits for all to be served
            self._changed.wait_for(lambda: self._requests or self._closed)
            if self._closed:
                return None
            self._serving = True
            # The voice must not run dry while a frame is encoded, so words go before frames.
            for index, request in enumerate(self._requests):
                if isinstance(request.work, Write):
                    return self._requests.pop(index)
                if not _is_plain_frame(request):
                    break
            return self._requests.pop(0)

    def _run(self) -> None:
        try:
            while request := self._take():
                self._serve(request)
        except Exception as error:  # raised again on the agent's thread
            self._results.put(error)

    def _serve(self, request: Request) -> None:
        for result in self._server.serve(request, lambda: request.epoch == self._epoch):
            self._results.put(result)

    def next_result(self, deadline: float) -> Result | None:
        while True:
            endless = deadline == float("inf")
            with self._changed:
                if endless and not (self._serving or self._requests) and self._results.empty():
                    return None
            try:
                wait = None if endless else max(0.0, deadline - self._clock.now())
                result = self._results.get(timeout=wait)
            except queue.Empty:
                return None
            if isinstance(result, Exception):
                raise result
            if result is not None:
                return result

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._epoch = -1
            self._changed.notify()
        self._thread.join()
