"""The agent in real time. Gate, model, hearing and voice each have a thread, and none waits for
another. All that they find is posted to the agent's own thread, which is the one that calls `step`.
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
from edge_agent.errors import AgentError
from edge_agent.gate.gate import Gate
from edge_agent.messages import Frame, GateResult
from edge_agent.models.load import Model
from edge_agent.runtime.components import Components
from edge_agent.runtime.foreground_pool import ForegroundPool
from edge_agent.runtime.pipeline import Pipeline, Setup
from edge_agent.runtime.stats import RunStats
from edge_agent.runtime.workers import ThreadWorker
from edge_agent.speech.echo import Canceller
from edge_agent.speech.output import SpeechOutput
from edge_agent.speech.playout import Speaker
from edge_agent.speech.turn_detector import TurnDetector
from edge_agent.worker_thread import WorkerThread

_INBOX, _WAITING_PIECES = 256, 200
_PATIENCE_S = 0.1


class LiveRuntime:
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
        self._clock, self._stats, self._events, self._gate = clock, stats, events, gate
        self._inbox: queue.Queue[Callable[[], None]] = queue.Queue(_INBOX)
        self._closed, self._resilient = False, resilient
        self._counted = 0  # of the worker's drops
        self._voicing, self._recognising = ForegroundPool("voice"), ForegroundPool("recognition")
        self._recognise = components.recognise
        self._canceller = Canceller() if config.hearing.echo_cancellation else None
        self._turn_detector = None
        if config.hearing.enabled and (components.recognise or model.stream.hears):
            self._turn_detector = TurnDetector(
                config.hearing, components.recognise and self._words, self._recognising
            )
        mouth = None
        if components.voice is not None and speaker is not None:
            fault = partial(self._fault, "voice")
            mouth = SpeechOutput(
                components.voice, speaker, self._voicing, self.post, fault, stats.stages
            )
        setup = Setup(model, components, config, events, stats, gated=gate is not None)
        self.worker = ThreadWorker(
            *setup.for_worker(),
            clock,
            self._deliver,
            newest=lambda: self.agent.frames.newest,
            others_busy=lambda: self._voicing.busy or self._recognising.busy,
            resilient=resilient,
        )
        self._pipeline = Pipeline(setup, self.worker.submit, clock, mouth, live=True)
        self.agent: Agent = self._pipeline.agent
        self.cascade = self._pipeline.cascade
        self._looking = WorkerThread("gate", 1, self.fail)
        self._hearing = WorkerThread("hearing", _WAITING_PIECES, self.fail)
        self.seen: tuple[Frame, GateResult | None] | None = None  # the last that reached the agent

    def see(self, frame: Frame) -> None:
        """Any thread may call this, and the four that follow."""
        self._stats.dropped_by_gate += self._looking.add(partial(self._look, frame))

    def hear(self, t: float, near: Floats, far: Floats | None = None) -> None:
        """`near` ends at `t`. `far` is what the loudspeaker played meanwhile, if it can echo."""
        if len(near):
            self._hearing.add(partial(self._listen, t, near, far))

    def say(self, text: str) -> None:
        self.post(lambda: self.agent.on_text(self._clock.now(), text))

    def post(self, work: Callable[[], None]) -> None:
        while not self._closed:
            with suppress(queue.Full):
                return self._inbox.put(work, timeout=_PATIENCE_S)
        return None

    def fail(self, error: Exception) -> None:
        """Have `step` raise this."""
        self._deliver(error)

    @property
    def in_turn(self) -> bool:
        """Whether somebody is speaking, or their words are still being made out."""
        return self._turn_detector is not None and self._turn_detector.in_turn

    @property
    def quiet(self) -> bool:
        """Whether all that was given to the gate, the ear and the model has been dealt with."""
        idle = self._looking.idle and self._hearing.idle and self.worker.idle
        return idle and self._inbox.empty()

    @property
    def idle(self) -> bool:
        return self.quiet and self.agent.said is None

    def step(self, until: float = float("inf")) -> None:
        """Do one thing that is waiting or due, or return after a moment."""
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
        """Whether every thread has ended. One that is inside a library cannot be made to."""
        self._closed = True
        self.agent.hush()
        self.worker.close()
        ended = [lane.close(timeout) for lane in (self._looking, self._hearing)]
        for pool in (self._voicing, self._recognising):
            pool.shutdown(wait=timeout is None, cancel_futures=True)
        return self.worker.join(timeout) and all(ended)

    def _look(self, frame: Frame) -> None:
        sighting = self._gate.look(frame, self.agent.attention) if self._gate else None
        self.post(partial(self._take, frame, sighting))

    def _take(self, frame: Frame, sighting: GateResult | None) -> None:
        self._pipeline.on_frame(frame, sighting)
        if sighting is not None or self._gate is None:
            self.seen = frame, sighting

    def _listen(self, t: float, near: Floats, far: Floats | None) -> None:
        near = np.nan_to_num(near)
        if self._canceller is not None and far is not None:
            near = self._canceller(near, far)
        if self._turn_detector is not None:
            self.post(partial(self.agent.on_sound, t, near))
            for speech in self._turn_detector.take(t, near, self.agent.listening):
                self.post(partial(self.agent.on_speech, speech))

    def _words(self, samples: Floats) -> str:
        try:
            return self._recognise(samples) if self._recognise else ""
        except AgentError as error:
            if not self._resilient:
                raise
            self.post(partial(self._fault, "hearing", str(error)))
            return ""

    def _fault(self, part: str, message: str) -> None:
        self._events("fault", self._clock.now(), part=part, message=message)

    def _deliver(self, result: Result | Exception) -> None:
        def take() -> None:
            if isinstance(result, Exception):
                raise result
            self._pipeline.on_result(result)

        self.post(take)
