"""Plays a source through the gate and the agent, in video time or in real time."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import numpy as np

from edge_agent.agent.agent import Agent
from edge_agent.agent.clock import Clock, VideoClock, WallClock
from edge_agent.agent.events import Event, Events, Sink
from edge_agent.agent.messages import Result
from edge_agent.agent.workers import InlineWorker, ThreadWorker, Worker
from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.gate.gate import Gate
from edge_agent.gate.sighting import Sighting
from edge_agent.gate.tracker import Attention
from edge_agent.models.load import Model
from edge_agent.models.stream import SAMPLE_RATE, Wrote
from edge_agent.sources.source import SLACK_S, BadSource, Frame, Source
from edge_agent.timing import Stages

_FOR_EVER = float("inf")
_LONGEST_SKIP_S = 0.5  # on a machine too slow even to decode, some frames must still get through

Said = tuple[float, str]


@dataclass
class Tally:
    """What a run cost, over all its sources."""

    stages: Stages = field(default_factory=Stages)
    dropped_by_gate: int = 0
    dropped_by_model: int = 0

    def note(self, event: Event) -> None:
        for stage, ms in event.get("ms", {}).items():
            self.stages.add(stage, ms)
        if "latency_ms" in event:
            stage = "first_token" if event["type"] == "reply" else "interruption"
            self.stages.add(stage, event["latency_ms"])


class _Microphone:
    """Hands a sound track over as far as the frames have come."""

    def __init__(self, pieces: Iterator[Floats]) -> None:
        self._pieces = pieces
        self._ahead = np.zeros(0, np.float32)
        self._given = 0

    def until(self, t: float) -> Floats:
        count = round(t * SAMPLE_RATE) - self._given
        while len(self._ahead) < count and (piece := next(self._pieces, None)) is not None:
            self._ahead = np.concatenate([self._ahead, piece])
        samples, self._ahead = np.split(self._ahead, [count])
        self._given += len(samples)
        return samples


@dataclass
class _Player:
    agent: Agent
    worker: Worker
    clock: Clock
    tally: Tally
    typed: deque[Said]

    def _deliver(self, result: Result) -> None:
        if isinstance(result.what, Wrote) and result.what.ms is not None:
            self.tally.stages.add("token", result.what.ms)
        self.agent.on_result(result)

    def _run_to(self, t: float) -> None:
        while True:
            deadline = min(t, self.agent.due)
            if (result := self.worker.next_result(deadline)) is not None:
                self._deliver(result)
            elif self.agent.due <= self.clock.now():
                self.agent.tick()
            elif deadline == t:
                return

    def reach(self, t: float) -> None:
        """Let time pass. Text stamped with a frame's time comes after that frame."""
        while self.typed and self.typed[0][0] < t - SLACK_S:
            at, text = self.typed.popleft()
            self._run_to(at)
            self.agent.on_text(at, text)
        self._run_to(t)

    def current(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """Passes over each frame whose successor is already due, as a camera would."""
        waiting, shown = next(frames, None), -_FOR_EVER
        while waiting is not None:
            frame, waiting = waiting, next(frames, None)
            if waiting and waiting.t <= self.clock.now() and frame.t - shown < _LONGEST_SKIP_S:
                self.tally.dropped_by_gate += 1
            else:
                shown = frame.t
                yield frame


def replay(
    source: Source,
    model: Model,
    config: Config,
    sink: Sink,
    tally: Tally,
    *,
    typed: Sequence[Said] = (),
    realtime: bool = False,
    gated: bool = True,
) -> None:
    """From a fresh state. A source that breaks off raises BadSource once its replies are done."""

    def record(event: Event) -> None:
        tally.note(event)
        sink(event)

    events = Events(source.name, record)
    model.stream.reset()
    with ExitStack() as stack:
        gate = stack.enter_context(closing(Gate(config.gate, tally.stages))) if gated else None
        clock: Clock
        worker: Worker
        if realtime:
            clock = WallClock()
            worker = ThreadWorker(model.stream, clock)
        else:
            clock = video_clock = VideoClock()
            worker = InlineWorker(model.stream, video_clock)
        stack.callback(worker.close)
        events.start(**model.about)
        agent = Agent(
            config, worker.submit, clock, events, gated=gated, thresholds=model.thresholds
        )
        player = _Player(
            agent, worker, clock, tally, deque(sorted(typed, key=lambda said: said[0]))
        )
        microphone = _Microphone(source.sound(SAMPLE_RATE) if model.stream.hears else iter(()))
        broken, t, period = None, 0.0, 0.0
        try:
            for frame in player.current(source.frames()) if realtime else source.frames():
                t, period = frame.t, frame.t - t
                player.reach(t)
                agent.on_sound(t, microphone.until(t))
                agent.on_frame(frame, gate.look(frame, agent.attention) if gate else None)
            player.reach(t + period)
            agent.on_sound(t + period, microphone.until(t + period))
        except BadSource as error:
            broken = error
            player.typed.clear()
        player.reach(_FOR_EVER)
        tally.dropped_by_model += worker.dropped
    if broken is not None:
        raise broken


def watch_gestures(
    source: Source, config: Config, sink: Sink, tally: Tally
) -> Iterator[tuple[Frame, Sighting | None]]:
    """The gate alone, with every detector on. Yields each frame with what was made of it."""
    events = Events(source.name, sink)
    with closing(Gate(config.gate, tally.stages)) as gate:
        events.start()
        for frame in source.frames():
            sighting = gate.look(frame, Attention.EVERYTHING)
            for gesture in sighting.gestures if sighting else ():
                events("gesture", frame.t, kind=gesture.kind, **gesture.details)
            yield frame, sighting
