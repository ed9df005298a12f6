"""Runs the agent in real time.

The gate, the model, hearing and the voice each have a thread, and none waits for another. Their
results are posted to the agent's own thread, which is the one that calls `step`.
"""

import queue
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from edge_agent.agent.agent import Agent
from edge_agent.agent.clock import Clock
from edge_agent.agent.events import Events
from edge_agent.agent.requests import Result
from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.errors import describe_fault
from edge_agent.gate.gate import Gate
from edge_agent.messages import Frame, GateResult
from edge_agent.models.load import Model
from edge_agent.runtime.components import Components
from edge_agent.runtime.foreground_pool import ForegroundPool
from edge_agent.runtime.pipeline import Pipeline, Setup
from edge_agent.runtime.stats import RunStats
from edge_agent.runtime.workers import ThreadWorker
from edge_agent.speech.echo import Canceller
from edge_agent.speech.playout import Speaker
from edge_agent.speech.turn_detector import TurnDetector
from edge_agent.worker_thread import WorkerThread

_INBOX, _WAITING_PIECES = 256, 200
_PATIENCE_S = 0.1


class LiveRuntime:
    """Runs the agent in real time, on frames and audio that any thread may supply."""

    def __init__(
        self,
        model: Model,
        components: Components,
        config: Config,
        events: Events,
        clock: Clock,
        stats: RunStats,
        *,
        gate: Gate | None,
        speaker: Speaker | None = None,
        resilient: bool = False,
    ) -> None:
        """When `resilient`, a part that fails is reported and tried again."""
        setup = Setup(model, components, config, events, stats, clock, gate is not None, speaker)
        self._clock, self._stats, self._fault, self._gate = clock, stats, setup.fault, gate
        self._inbox: queue.Queue[Callable[[], None]] = queue.Queue(_INBOX)
        self._closed, self._resilient = False, resilient
        self._counted = 0  # the worker's drops that are already in the stats
        self._voicing, self._recognising = ForegroundPool("voice"), ForegroundPool("recognition")
        self._waiting = ForegroundPool("chooser")
        self._recognise = components.recognise
        self._canceller = Canceller() if config.hearing.echo_cancellation else None
        self._turn_detector = None
        if setup.hears:
            transcribe = components.recognise and self._words
            self._turn_detector = TurnDetector(config.hearing, transcribe, self._recognising)
        self.worker = ThreadWorker(
            setup.model_server,
            clock,
            self._deliver,
            newest=lambda: self.agent.frames.newest,
            others_busy=lambda: self._voicing.busy or self._recognising.busy,
            resilient=resilient,
        )
        self._pipeline = Pipeline(
            setup, self.worker.submit, self._voicing, self.post, live=True, defer=self._defer
        )
        self.agent: Agent = self._pipeline.agent
        self.cascade = self._pipeline.cascade
        self._looking = WorkerThread("gate", 1, self.fail)
        self._hearing = WorkerThread("hearing", _WAITING_PIECES, self.fail)
        # The last frame that reached the agent.
        self.seen: tuple[Frame, GateResult | None] | None = None

    def see(self, frame: Frame) -> None:
        """Queue a frame for the gate. Like `hear`, `say`, `post` and `fail`, it is thread-safe."""
        self._stats.dropped_by_gate += self._looking.add(partial(self._look, frame))

    def hear(self, t: float, near: Floats, far: Floats | None = None) -> None:
        """Queue microphone samples that end at `t`, with what the loudspeaker played meanwhile."""
        if len(near):
            self._hearing.add(partial(self._listen, t, near, far))

    def say(self, text: str) -> None:
        """Queue a typed turn."""
        self.post(lambda: self.agent.on_text(self._clock.now(), text))

    def post(self, work: Callable[[], None]) -> None:
        """Have `work` called on the agent's thread."""
        while not self._closed:
            with suppress(queue.Full):
                return self._inbox.put(work, timeout=_PATIENCE_S)
        return None

    def fail(self, error: Exception) -> None:
        """Have `step` raise `error`."""
        self._deliver(error)

    @property
    def in_turn(self) -> bool:
        """Whether somebody is speaking, or their speech is still being transcribed."""
        return self._turn_detector is not None and self._turn_detector.in_turn

    @property
    def quiet(self) -> bool:
        """Whether the gate, hearing and the model have finished all the work given to them."""
        idle = self._looking.idle and self._hearing.idle and self.worker.idle
        return idle and self._inbox.empty()

    @property
    def idle(self) -> bool:
        """Whether the runtime is `quiet`, and the agent has nothing left to say."""
        return self.quiet and not self.agent.busy

    @property
    def busy_s(self) -> dict[str, float]:
        """For how many seconds each worker has been in its present call."""
        began = self.worker.busy_since
        return {
            "model": 0.0 if began is None else self._clock.now() - began,
            "hearing": max(self._hearing.busy_s, self._recognising.busy_s),
            "voice": self._voicing.busy_s,
        }

    def step(self, until: float = float("inf")) -> None:
        """Run one posted call, and any due timer. Wait at most 0.1 s, and not past `until`."""
        wait = min(min(self.agent.due, until) - self._clock.now(), _PATIENCE_S)
        try:
            work = self._inbox.get(timeout=max(0.0, wait))
        except queue.Empty:
            pass
        else:
            work()
        if self.agent.due <= self._clock.now():
            self.agent.tick()
        self._stats.dropped_by_model += (dropped := self.worker.dropped) - self._counted
        self._counted = dropped

    def close(self, timeout: float | None = None) -> bool:
        """Stop, and return True if every thread has ended. One stuck in a native call may not."""
        self._closed = True
        self.agent.hush()
        self.worker.close()
        ended = [thread.close(timeout) for thread in (self._looking, self._hearing)]
        for pool in (self._voicing, self._recognising, self._waiting):
            pool.shutdown(wait=timeout is None, cancel_futures=True)
        return self.worker.join(timeout) and all(ended)

    def _defer(self, work: Callable[[], Callable[[], None]]) -> None:
        self._waiting.submit(lambda: self.post(work()))

    def _look(self, frame: Frame) -> None:
        result = self._gate.look(frame, self.agent.attention) if self._gate else None
        self.post(partial(self._take, frame, result))

    def _take(self, frame: Frame, result: GateResult | None) -> None:
        self._pipeline.on_frame(frame, result)
        if result is not None or self._gate is None:
            self.seen = frame, result

    def _listen(self, t: float, near: Floats, far: Floats | None) -> None:
        near = np.nan_to_num(near)
        if self._canceller is not None and far is not None:
            near = self._canceller(near, far)
        if self._turn_detector is not None:
            self.post(partial(self._pipeline.on_sound, t, near))
            for speech in self._turn_detector.take(t, near, self.agent.listening):
                self.post(partial(self.agent.on_speech, speech))

    def _words(self, samples: Floats) -> str:
        try:
            return self._recognise(samples) if self._recognise else ""
        except Exception as error:
            if not self._resilient:
                raise
            self.post(partial(self._fault, "hearing", describe_fault(error)))
            return ""

    def _deliver(self, result: Result | Exception) -> None:
        def take() -> None:
            if isinstance(result, Exception):
                raise result
            self._pipeline.on_result(result)

        self.post(take)
