"""The interface of a recorded source: frames and sound on one timeline from the first frame."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.errors import InputError
from edge_agent.messages import Frame


class BadSource(InputError):
    """A source cannot be read from `t` seconds on."""

    def __init__(self, message: str, t: float = 0.0) -> None:
        super().__init__(message)
        self.t = t


class Source(Protocol):
    """A recording that yields timestamped frames and sound."""

    name: str

    def frames(self) -> Iterator[Frame]:
        """Yield the frames in order of rising timestamp."""

    def sound(self, rate: int) -> Iterator[Floats]:
        """Yield gapless mono samples at `rate` Hz from time 0, in chunks of any size, if any."""


class Track:
    """Reads a source's sound up to a given time, to keep it in step with the frames."""

    def __init__(self, pieces: Iterator[Floats], rate: int) -> None:
        self._pieces, self._rate = pieces, rate
        self._ahead = np.zeros(0, np.float32)
        self._given = 0

    def until(self, t: float) -> Floats:
        """Return the unread samples up to `t` seconds: fewer, or none, once the sound has ended."""
        count = max(0, round(t * self._rate) - self._given)
        while len(self._ahead) < count and (piece := next(self._pieces, None)) is not None:
            self._ahead = np.concatenate([self._ahead, piece])
        samples, self._ahead = np.split(self._ahead, [count])
        self._given += len(samples)
        return samples
