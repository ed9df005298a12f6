"""Times a model's stream, and the bare encoder and decoder calls beneath it."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count, cycle

from edge_agent.arrays import Picture
from edge_agent.backends.llama_batch import Call
from edge_agent.backends.llama_sequence import KVSequence
from edge_agent.config import ModelConfig
from edge_agent.export import patterns
from edge_agent.messages import FrameScores, Token
from edge_agent.models.bundle import Bundle
from edge_agent.models.load import family_of, open_model
from edge_agent.models.stream import SAMPLE_RATE, Watches

QUESTION = "Describe what you see in detail."
_TOKENS = 8  # of each reply, after its first
_NEVER = 1e9  # a threshold, so that no frame's time includes a reply that it set off


def timed(work: Callable[[], object]) -> float:
    """Call `work`, and return how long it took in milliseconds."""
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def paired(over: Sequence[float], under: Sequence[float]) -> float:
    """Return the median of `over / under`, for times taken back to back so that drift cancels."""
    return round(statistics.median(a / b for a, b in zip(over, under, strict=True)), 3)


def rounds(least: int, most: int, seconds: float) -> Iterator[int]:
    """Yield round numbers for `seconds`, but at least `least` and at most `most` of them.

    A fast device so gets enough samples for useful percentiles.
    """
    end = time.perf_counter() + seconds
    for index in count():
        if index >= most or (index >= least and time.perf_counter() > end):
            return
        yield index


class Timer:
    """Loads a model and times its stages. Each method adds its readings to `ms`, by stage."""

    def __init__(
        self, bundle: Bundle, config: ModelConfig, pictures: Sequence[Picture], watches: Watches
    ) -> None:
        config = config.model_copy(update={"threshold": _NEVER})
        self.model = open_model(bundle, config, measuring=True)
        assert self.model.parts is not None
        self._stream, self._decoder = self.model.stream, self.model.parts.decoder
        self._encoder = self.model.parts.graphs["vision"]
        self._prepare = family_of(bundle).encoders(bundle.manifest.settings)["vision"].prepare
        self._pictures, self._picture = cycle(pictures), pictures[0]
        self._in_order = pictures
        self._call: tuple[KVSequence, Call] | None = None
        self.watches, self.backends = watches, self.model.parts.backends
        self.ms: dict[str, list[float]] = defaultdict(list)

    def frame(self) -> FrameScores:
        """Time the next picture, encoded whole, which is the worst case. Return its scores."""
        self._picture = next(self._pictures)
        start = time.perf_counter()
        happened = list(self._stream.see(self._picture, watches=self.watches, exact=True))
        self.ms["frame"].append((time.perf_counter() - start) * 1000)
        self._call = self._decoder.last_call
        saw = next(what for what in happened if isinstance(what, FrameScores))
        for stage, ms in saw.ms.items():
            self.ms[stage].append(ms)
        return saw

    def stream(self) -> None:
        """Time the pictures in order, with reuse, as from a camera. The first is not timed."""
        self._stream.reset()
        for index, picture in enumerate(self._in_order):
            ms = timed(partial(list, self._stream.see(picture, watches=self.watches)))
            if index:
                self.ms["stream_frame"].append(ms)

    def _rewound(self) -> tuple[KVSequence, Call]:
        """Undo the last frame's decoder call in the cache, and return its sequence and the call."""
        assert self._call is not None
        sequence, call = self._call
        sequence.remove(call.start, sequence.length)
        return sequence, call

    def bare(self) -> None:
        """Time only the encoder and decoder calls of the last frame, on prepared inputs."""
        pixels, (sequence, call) = self._prepare(self._picture), self._rewound()
        encoder = timed(lambda: self._encoder.run(pixels))
        decoder = timed(lambda: sequence.evaluate(call.vectors, call.wanted, call.branches))
        self.ms["bare"].append(encoder + decoder)

    def stepwise(self) -> None:
        """Time the last frame's positions as one batch, then one by one, with one output each."""
        sequence, call = self._rewound()
        vectors, evaluate = call.vectors, sequence.evaluate
        self.ms["batched"].append(timed(lambda: evaluate(vectors)))
        self._rewound()
        steps = timed(lambda: [evaluate(row[None], ()) for row in vectors[:-1]])
        self.ms["stepwise"].append(steps + timed(lambda: evaluate(vectors[-1:])))

    def sound(self) -> None:
        """Time one second of audio, if the model takes audio."""
        if self._stream.hears:
            second = patterns.sound(
                3, SAMPLE_RATE, SAMPLE_RATE
            )  # a quiet one, which draws no reply
            self.ms["audio"].append(timed(lambda: list(self._stream.hear(second))))
            self._stream.stop()

    def question(self) -> None:
        """Time the first and further tokens of an answer about the last frame.

        The frame is prepared untimed, since it is in the context by the time a visitor has spoken.
        """
        self._stream.prepare(self._picture)
        self.ms["first_token"].append(timed(lambda: list(self._stream.ask(QUESTION))))
        for _ in range(_TOKENS):
            start, step = time.perf_counter(), list(self._stream.write())
            if any(isinstance(what, Token) for what in step):
                self.ms["token"].append((time.perf_counter() - start) * 1000)
        self._stream.stop()
