"""Splits audio into speech segments, and transcribes them."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.errors import AgentError
from edge_agent.files import cache_dir, write_text
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.speech.vad import WINDOW, VoiceActivity
from edge_agent.speech.whisper import Transcriber

FORMAT = 1
_BEGINS, _ENDS = 0.5, 0.35  # Silero's own thresholds on the speech probability, with hysteresis
_SHORTEST_SPEECH_S, _SHORTEST_SILENCE_S, _PADDING_S = 0.1, 0.3, 0.06
_JOINED_S = 0.5
_LONGEST_HEARD = 25 * SAMPLE_RATE  # the most samples that are transcribed at once
_FILLER = re.compile(r"m{2,}|h+m+|m+h+m+|u+h+|h+u+h+|u+m+|a+h+|o+h+")


@dataclass(frozen=True)
class Segment:
    """A stretch of speech, with its start and end in seconds."""

    start: float
    end: float
    text: str = ""
    n_words: int = 0

    @property
    def is_backchannel(self) -> bool:
        return self.end - self.start < 1.1 and self.n_words < 2

    def overlap(self, start: float, end: float) -> float:
        """Return the seconds of this segment that lie between `start` and `end`."""
        return max(0.0, min(self.end, end) - max(self.start, start))


def count_words(text: str) -> int:
    """Count the words in `text`. A run of fillers, or of one repeated word, counts as one."""
    pieces = re.split(r"[\s-]+", text.lower().replace("\u2019", "'"))
    words = filter(None, (re.sub(r"[^\w']", "", piece).strip("'") for piece in pieces))
    return len(list(groupby(words, lambda word: "" if _FILLER.fullmatch(word) else word)))


def regions(chances: Iterable[float], length_s: float) -> list[tuple[float, float]]:
    """Return the (start, end) seconds of speech, given each window's speech probability."""
    raw, start, quiet = [], None, None
    for index, chance in enumerate(chances):
        t = index * WINDOW / SAMPLE_RATE
        if chance >= _BEGINS:
            start, quiet = t if start is None else start, None
        elif chance < _ENDS and start is not None:
            quiet = t if quiet is None else quiet
            if t - quiet >= _SHORTEST_SILENCE_S:
                raw.append((start, quiet))
                start = None
    joined: list[tuple[float, float]] = []
    for begin, end in raw + ([] if start is None else [(start, length_s)]):
        if end - begin > _SHORTEST_SPEECH_S:
            begin, end = max(0.0, begin - _PADDING_S), min(length_s, end + _PADDING_S)
            if joined and begin - joined[-1][1] < _JOINED_S:
                begin = joined.pop()[0]
            joined.append((round(begin, 3), round(end, 3)))
    return joined


class Listener:
    """Turns audio into transcribed segments, with a cache on disk.

    Each segment is transcribed by itself, so no word needs a time stamp of its own.
    """

    def __init__(self, config: Config) -> None:
        self._config = config

    @cached_property
    def _recognise(self) -> Transcriber:
        return Transcriber(self._config.hearing, self._config.model.threads)

    def __call__(self, samples: Floats) -> list[Segment]:
        heard_by = f"{self._config.hearing.model} {self._config.hearing.language}"
        name = hashlib.sha256(samples.tobytes() + heard_by.encode()).hexdigest()
        path = cache_dir() / "segments" / f"{name[:40]}.json"
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(path.read_bytes())
            if stored["format"] == FORMAT:
                return [Segment(**segment) for segment in stored["segments"]]
        activity = VoiceActivity()
        windows = np.pad(samples, (0, -len(samples) % WINDOW)).reshape(-1, WINDOW)
        found = regions(map(activity, windows), len(samples) / SAMPLE_RATE)
        segments = [self._heard(samples, *region) for region in found]
        with suppress(AgentError):  # the result is valid even if it cannot be cached
            write_text(path, json.dumps({"format": FORMAT, "segments": [*map(asdict, segments)]}))
        return segments

    def _heard(self, samples: Floats, start: float, end: float) -> Segment:
        speech = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        pieces = np.array_split(speech, len(speech) // _LONGEST_HEARD + 1)
        text = " ".join(self._recognise(piece) for piece in pieces).strip()
        return Segment(start, end, text, count_words(text))
