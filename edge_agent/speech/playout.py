"""Audio outputs: a queue that a sound card drains, and a WAV file on a clip's timeline."""

import threading
import wave
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.files import new_file
from edge_agent.speech.resample import resample

_FADE = 64  # samples; audio that stops abruptly clicks


class Speaker(Protocol):
    """An audio output that plays samples in order, and can be interrupted."""

    def play(self, samples: Floats, rate: int) -> None:
        """Queue mono `samples` at `rate` Hz, after whatever is already queued."""

    def hush(self) -> None:
        """Drop what is queued."""


class Playout:
    """A thread-safe queue of samples that are waiting to be played."""

    def __init__(self) -> None:
        self._queued: deque[Floats] = deque()
        self._lock = threading.Lock()

    def add(self, samples: Floats) -> None:
        with self._lock:
            self._queued.append(samples)

    def clear(self) -> None:
        """Drop the queued samples, with a short fade-out."""
        with self._lock:
            last = self._queued[0][:_FADE] if self._queued else np.zeros(0, np.float32)
            self._queued = deque([last * np.linspace(1, 0, len(last), dtype=np.float32)])

    def pull(self, count: int) -> Floats:
        """Remove and return the next `count` samples, padded with silence if too few are queued."""
        out, filled = np.zeros(count, np.float32), 0
        with self._lock:
            while self._queued and filled < count:
                piece, rest = np.split(self._queued.popleft(), [count - filled])
                out[filled : filled + len(piece)] = piece
                filled += len(piece)
                if len(rest):
                    self._queued.appendleft(rest)
        return out


class WavOutput:
    """Records what a loudspeaker would have played, at the main voice's rate."""

    def __init__(self, file: wave.Wave_write, now: Callable[[], float]) -> None:
        self._file, self._now = file, now
        self._playout = Playout()

    def play(self, samples: Floats, rate: int) -> None:
        self.catch_up()
        self._playout.add(resample(samples, rate, self._file.getframerate()))

    def hush(self) -> None:
        self.catch_up()
        self._playout.clear()

    def catch_up(self) -> None:
        """Write what would have been played up to the clock's present time."""
        rate = self._file.getframerate()
        while (owed := round(max(0, self._now()) * rate) - self._file.tell()) > 0:
            samples = np.clip(self._playout.pull(min(owed, rate)), -1, 1)
            self._file.writeframesraw((samples * 32767).astype("<i2").tobytes())


@contextmanager
def recording_to(path: Path, rate: int, now: Callable[[], float]) -> Iterator[WavOutput]:
    """Yield a Speaker that records to a 16-bit mono WAV file at `path`, timed by `now`."""
    with new_file(path) as draft, draft.open("wb") as raw, wave.open(raw, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        yield (voice_wav := WavOutput(file, now))
        voice_wav.catch_up()
