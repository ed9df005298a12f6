"""Serves the agent's requests from a model: in step with a replay, or on a thread of its own."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from edge_agent.agent.clock import Clock
from edge_agent.agent.requests import (
    AddFrame,
    Failed,
    Observe,
    Prepare,
    Request,
    Result,
)
from edge_agent.errors import AgentError, brief
from edge_agent.messages import Frame
from edge_agent.runtime.clocks import VideoClock
from edge_agent.runtime.model_server import ModelServer
from edge_agent.runtime.scheduler import Scheduler, Verdict

_TRIES, _RETRY_S = 3, 0.2
_MOST_FAILURES = 9  # with no frame processed in between; only a restart can help then
# The polling period while a frame is paused, since other threads do not signal when they are done.
_RECHECK_S = 0.01


_MakeServer = Callable[[Callable[[Result], None]], ModelServer]


class InlineWorker:
    """Serves requests in video time: the clock waits, so all go in order and none is dropped."""

    def __init__(self, make_server: _MakeServer, clock: VideoClock) -> None:
        self._clock = clock
        self._requests: deque[Request] = deque()
        self._results: deque[Result] = deque()
        self._server = make_server(self._results.append)

    def submit(self, request: Request) -> None:
        self._requests.append(request)

    def next_result(self, deadline: float) -> Result | None:
        """Return the next result. If there is none, move the clock to `deadline` instead."""
        while self._requests and not self._results:
            if rest := self._server.serve(self._requests.popleft()):
                self._requests.appendleft(rest)
        if self._results:
            return self._results.popleft()
        if deadline < float("inf"):
            self._clock.advance(deadline)
        return None


class _GivenUp(Exception):
    """Raised between two stages of a frame, to cancel it."""


class ThreadWorker:
    """Serves requests in real time, on one thread and in the scheduler's order."""

    def __init__(
        self,
        make_server: _MakeServer,
        clock: Clock,
        deliver: Callable[[Result | Exception], None],
        *,
        newest: Callable[[], Frame | None],
        others_busy: Callable[[], bool],
        resilient: bool = False,
    ) -> None:
        """`deliver` is called on the model's thread. Unless `resilient`, any failure is fatal.

        A background frame that has waited is replaced by `newest()`, and pauses while
        `others_busy()` is True.
        """
        self.failures = 0  # failures since a frame was last processed
        self.busy_since: float | None = None  # when the present call began
        self._server, self._scheduler = make_server(deliver), Scheduler()
        self._clock, self._deliver = clock, deliver
        self._newest, self._others_busy, self._resilient = newest, others_busy, resilient
        self._changed = threading.Condition()
        self._closed, self._stage_began = False, 0.0
        self._thread = threading.Thread(target=self._run, name="model", daemon=True)
        self._thread.start()

    @property
    def dropped(self) -> int:
        """The frames and seconds of sound that the model was too late for."""
        return self._scheduler.dropped

    @property
    def idle(self) -> bool:
        with self._changed:
            return self.busy_since is None and self._scheduler.empty

    def submit(self, request: Request) -> None:
        with self._changed:
            self._scheduler.submit(request, self._clock.now())
            self._changed.notify()

    def _take(self) -> Request | None:
        with self._changed:
            self.busy_since = None
            while not self._closed:
                now = self._clock.now()
                if request := self._scheduler.take(now, busy=self._others_busy()):
                    self.busy_since = self._stage_began = now
                    return self._freshened(request)
                self._changed.wait(None if self._scheduler.empty else _RECHECK_S)
        return None

    def _freshened(self, request: Request) -> Request:
        if isinstance(request.work, Observe) and (frame := self._newest()) and frame.t > request.t:
            return replace(request, work=Observe(frame), t=frame.t)
        return request

    def _run(self) -> None:
        try:
            while request := self._take():
                given_up = False
                try:
                    self._serve(request)
                except _GivenUp:
                    given_up = True
                with self._changed:
                    self._scheduler.finished(request, self._clock.now(), given_up=given_up)
        except Exception as error:  # raised again on the agent's thread
            self._deliver(error)

    def _between(self, frame: Request) -> None:
        """Serve what goes before the next stage of `frame`."""
        paused_at, any_served = self._clock.now(), False
        stage_s = paused_at - self._stage_began
        while True:
            with self._changed:
                self.busy_since = now = self._clock.now()
                served = any_served and now - paused_at >= stage_s
                step = self._scheduler.between(frame, now, busy=self._others_busy(), served=served)
                if step is Verdict.WAIT and not self._closed:
                    self._changed.wait(_RECHECK_S)
                    continue
            if step is Verdict.GIVE_UP or self._closed:
                raise _GivenUp
            if isinstance(step, Verdict):
                self._stage_began = now
                return
            failures, any_served = self.failures, True
            self._serve(step)
            # The model's context was cleared in the middle of this frame.
            if self.failures > failures:
                raise _GivenUp

    def _serve(self, request: Request) -> None:
        for _ in range(_TRIES):
            try:
                rest = self._server.serve(request, partial(self._between, request))
            except (AgentError, MemoryError) as error:
                self.failures += 1
                if not self._resilient or self.failures >= _MOST_FAILURES:
                    raise
                self._server.forget()  # there is no knowing how far the call came
                self._deliver(Result(Failed(brief(error, 400)), request, self._clock.measured()))
                time.sleep(_RETRY_S * min(self.failures, _TRIES))
                if isinstance(request.work, Observe):
                    continue
                return  # the agent rebuilds the conversation from the visit, and asks again
            if isinstance(request.work, Observe | Prepare | AddFrame):
                self.failures = 0
            if rest is not None:
                with self._changed:
                    self._scheduler.put_back(rest)
            return

    def close(self) -> None:
        """Ask the thread to end. A stage that is under way runs on, and `join` waits for it."""
        with self._changed:
            self._closed = True
            self._changed.notify()

    def join(self, timeout: float | None = None) -> bool:
        """Wait up to `timeout` seconds for the thread. Return True if it has ended."""
        self._thread.join(timeout)
        return not self._thread.is_alive()
