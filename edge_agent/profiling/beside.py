"""Times what runs beside the model: the gesture gate, speech-to-text and text-to-speech."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from threading import Event
from typing import TypeVar

import numpy as np

from edge_agent.config import Config
from edge_agent.errors import AgentError
from edge_agent.gate.gate import Gate
from edge_agent.messages import Attention, Frame
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.profiling.stream import rounds, timed
from edge_agent.sources.source import Source
from edge_agent.speech import piper, whisper
from edge_agent.timing import Stages

_SENTENCE = "Could you tell me where the nearest exit is?"
_Loaded = TypeVar("_Loaded")


@dataclass
class Findings:
    """The profiler's results so far: latencies, start-up times, back ends and skipped stages."""

    ms: dict[str, list[float]] = field(default_factory=dict)
    startup_s: dict[str, float] = field(default_factory=dict)
    backends: dict[str, str] = field(default_factory=dict)
    not_measured: dict[str, str] = field(default_factory=dict)

    def start(self, part: str, load: Callable[[], _Loaded]) -> _Loaded:
        """Call `load` and return its result, recording the start-up time of `part`."""
        began = time.perf_counter()
        loaded = load()
        self.startup_s[part] = time.perf_counter() - began
        return loaded


class GateTimer:
    """Times the gesture gate on a looped source, alone or while the model runs."""

    def __init__(self, config: Config, source: Source, found: Findings, stack: ExitStack) -> None:
        self._gate = stack.enter_context(
            closing(found.start("gate", partial(Gate, config.gate, Stages())))
        )
        self._source, self._period = source, 1 / config.gate.rate_hz
        self._ms = found.ms["gate"] = []

    def _looks(self) -> Iterator[float]:
        """Loop the source through the gate, and yield the timestamp of each frame it processes."""
        offset = t = 0.0
        while True:
            for frame in self._source.frames():
                t, picture = offset + frame.t, frame.picture
                start = time.perf_counter()
                if self._gate.look(Frame(t, picture.view), Attention.EVERYTHING):
                    self._ms.append((time.perf_counter() - start) * 1000)
                    yield t
            offset = t + self._period

    def alone(self, frames: int) -> None:
        """Time the gate on `frames` frames, back to back."""
        list(islice(self._looks(), frames))

    @contextmanager
    def alongside(self) -> Iterator[None]:
        """Run and time the gate on another thread, at its configured rate, during the block."""
        over = Event()

        def look() -> None:
            began = time.perf_counter()
            for t in self._looks():
                if over.wait(began + t + self._period - time.perf_counter()):
                    return

        with ThreadPoolExecutor(1) as pool:
            looking = pool.submit(look)
            try:
                yield
            finally:
                over.set()
            looking.result()


def time_speech(config: Config, found: Findings, stack: ExitStack) -> None:
    """Time text-to-speech on a sentence, and speech-to-text on the result.

    Both models stay loaded until `stack` closes.
    """
    try:
        piper.find_voice(config.voice.name)  # a download is no part of starting up
        voice = stack.enter_context(
            closing(found.start("voice", partial(piper.Piper, config.voice)))
        )
        found.ms["voice"] = [timed(lambda: voice(_SENTENCE)) for _ in rounds(3, 30, 3)]
        spoken = voice(_SENTENCE)
        places = np.arange(0, len(spoken), voice.rate / SAMPLE_RATE)
        samples = np.interp(places, np.arange(len(spoken)), spoken).astype(np.float32)
    except AgentError as error:
        found.not_measured |= {"voice": str(error), "recognition": "the voice makes its sample"}
        return
    try:
        whisper.prepare(config.hearing.model)
        recognise = found.start("recognition", partial(whisper.Transcriber, config.hearing))
        stack.callback(lambda: recognise)
        recognise(samples)
        found.ms["recognition"] = [timed(lambda: recognise(samples)) for _ in rounds(3, 30, 4)]
        found.backends["recognition"] = recognise.backend
    except AgentError as error:
        found.not_measured["recognition"] = str(error)
