"""Plays a source through the gate and the agent, in video time or in real time."""

import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edge_agent.agent.events import Events
from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.gate.gate import Gate
from edge_agent.messages import Attention, Frame, GateResult, Sink
from edge_agent.models.load import Model
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.responders.scripted import ScriptedResponder
from edge_agent.runtime.clocks import VideoClock, WallClock
from edge_agent.runtime.components import Components
from edge_agent.runtime.live import LiveRuntime
from edge_agent.runtime.pipeline import Pipeline, Setup
from edge_agent.runtime.stats import RunStats
from edge_agent.runtime.workers import InlineWorker
from edge_agent.sources import player
from edge_agent.sources.source import BadSource, Source, Track
from edge_agent.speech.playout import recording_to
from edge_agent.speech.turn_detector import InlineExecutor, TurnDetector
from edge_agent.timing import SLACK_S

_FOR_EVER = float("inf")
_SILENCE_S = 0.1
_SILENCE = np.zeros(round(_SILENCE_S * SAMPLE_RATE), np.float32)

# A typed turn: its time, its text, and optionally the answer to say in place of the model's.
Said = tuple[float, str] | tuple[float, str, str]


@dataclass(frozen=True)
class _Run(Setup):
    source: Source
    gate: Gate | None
    typed: deque[tuple[float, str]]
    history: Sequence[tuple[str, str]] | None


class ReplayRuntime:
    """Runs the agent in video time: on one thread, with a clock that waits for it."""

    def __init__(self, run: _Run, clock: VideoClock) -> None:
        self._run, self._clock = run, clock
        self._worker = InlineWorker(run.model_server, clock)
        self._turn_detector: TurnDetector | None = None  # most clips have no sound to need one
        self._heard_until = 0.0
        self._pipeline = Pipeline(
            run, self._worker.submit, InlineExecutor(), lambda work: work(), live=False
        )
        self._agent = self._pipeline.agent

    def play(self) -> BadSource | None:
        """Play to the end of the source and of every reply. Return the error if it broke off."""
        run, agent = self._run, self._agent
        track = Track(run.source.sound(SAMPLE_RATE) if run.hears else iter(()), SAMPLE_RATE)
        broken, t, period = None, 0.0, 0.0
        if run.history is not None:
            agent.resume(0, run.history)
        try:
            for frame in run.source.frames():
                t, period = frame.t, frame.t - t
                self._reach(t)
                self._hear(t, track.until(t))
                result = run.gate.look(frame, agent.attention) if run.gate else None
                self._pipeline.on_frame(frame, result)
            self._reach(t := t + period)
            self._hear(t, track.until(t))
        except BadSource as error:
            broken = error
            run.typed.clear()
        while self._turn_detector is not None and self._turn_detector.in_turn:
            self._reach(t := t + _SILENCE_S)
            self._hear(t, _SILENCE[:0])
        self._reach(_FOR_EVER)
        return broken

    def _hear(self, t: float, samples: Floats) -> None:
        if len(samples):
            self._pipeline.on_sound(t, samples)
            self._turn_detector = self._turn_detector or TurnDetector(
                self._run.config.hearing, self._run.components.recognise, InlineExecutor()
            )
        elif (
            self._turn_detector is not None and self._turn_detector.in_turn
        ):  # the audio ended in mid-turn
            samples = np.zeros(round((t - self._heard_until) * SAMPLE_RATE), np.float32)
        self._heard_until = t
        if self._turn_detector is not None:
            for speech in self._turn_detector.take(t, samples, self._agent.listening):
                self._agent.on_speech(speech)

    def _reach(self, t: float) -> None:
        """Advance to time `t`, and deliver the typed turns before it.

        A turn that is stamped with a frame's time comes after that frame.
        """
        while self._run.typed and self._run.typed[0][0] < t - SLACK_S:
            said = self._run.typed.popleft()
            self._run_to(said[0])
            self._agent.on_text(*said)
        self._run_to(t)

    def _run_to(self, t: float) -> None:
        while True:
            # Past the source's end only replies are waited for, and not the visit's end.
            due = self._agent.due if t < _FOR_EVER or self._agent.busy else _FOR_EVER
            deadline = min(t, due)
            if (result := self._worker.next_result(deadline)) is not None:
                self._pipeline.on_result(result)
            elif due <= self._clock.now():
                self._agent.tick()
            elif deadline == t:
                return


def _in_real_time(run: _Run, clock: WallClock) -> BadSource | None:
    live = LiveRuntime(
        run.model,
        run.components,
        run.config,
        run.events,
        clock,
        run.stats,
        gate=run.gate,
        speaker=run.speaker,
    )
    stop = threading.Event()
    with closing(live), ThreadPoolExecutor(1, "source") as pool, ExitStack() as stack:
        stack.callback(stop.set)
        if run.history is not None:
            live.agent.resume(0, run.history)
        clock.restart()
        hear = live.hear if run.hears else None
        playing = pool.submit(
            player.play, run.source, 0, clock.now, stop, live.see, hear, SAMPLE_RATE
        )
        heard_until = 0.0
        while not (playing.done() and not run.typed and live.idle and not live.in_turn):
            live.step(until=run.typed[0][0] if run.typed else _FOR_EVER)
            if run.typed and run.typed[0][0] <= clock.now():
                live.agent.on_text(*run.typed.popleft())
            if playing.done() and clock.now() >= heard_until + _SILENCE_S:
                live.hear(heard_until := clock.now(), _SILENCE if live.in_turn else _SILENCE[:0])
                if playing.exception() is not None:
                    run.typed.clear()
    if isinstance(broken := playing.exception(), BadSource | None):
        return broken
    raise broken


def replay(
    source: Source,
    model: Model,
    config: Config,
    sink: Sink,
    stats: RunStats,
    *,
    typed: Sequence[Said] = (),
    realtime: bool = False,
    gated: bool = True,
    components: Components | None = None,
    voice_wav: Path | None = None,
    history: Sequence[tuple[str, str]] | None = None,
) -> None:
    """Play `source` from a fresh state, or awake with a `history` of questions and answers.

    The components' voice is recorded to `voice_wav`. A source that breaks off raises BadSource
    once its replies are done.
    """
    events, components = Events(source.name, stats.before(sink)), components or Components()
    said = deque(sorted((each[:2] for each in typed), key=lambda each: each[0]))
    if answers := {each[1]: each[2] for each in typed if len(each) == 3}:
        components = replace(components, responders=[ScriptedResponder(answers)])
    clock = WallClock() if realtime else VideoClock()
    model.stream.reset()
    with ExitStack() as stack:
        gate = stack.enter_context(closing(Gate(config.gate, stats.stages))) if gated else None
        speaker = None
        if voice_wav is not None and components.voice is not None:
            speaker = stack.enter_context(recording_to(voice_wav, components.voice.rate, clock.now))
        events.start(0.0, **model.about)
        run = _Run(
            model,
            components,
            config,
            events,
            stats,
            clock,
            gated,
            speaker,
            source,
            gate,
            said,
            history,
        )
        if isinstance(clock, WallClock):
            broken = _in_real_time(run, clock)
        else:
            broken = ReplayRuntime(run, clock).play()
    if broken is not None:
        raise broken


def watch_gestures(
    source: Source, config: Config, sink: Sink, stats: RunStats
) -> Iterator[tuple[Frame, GateResult | None]]:
    """Run the gate alone, with every detector on. Yield each frame with its result."""
    events = Events(source.name, sink)
    with closing(Gate(config.gate, stats.stages)) as gate:
        events.start()
        for frame in source.frames():
            result = gate.look(frame, Attention.EVERYTHING)
            for gesture in result.gestures if result else ():
                events("gesture", frame.t, kind=gesture.kind, **gesture.details)
            yield frame, result
