"""What the agent is given: frames and sound on one timeline that starts at the first frame."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.errors import InputError
from edge_agent.messages import Frame


class BadSource(InputError):
    """A source cannot be read, from the time `t` on."""

    def __init__(self, message: str, t: float = 0.0) -> None:
        super().__init__(message)
        self.t = t


class Source(Protocol):
    name: str

    def frames(self) -> Iterator[Frame]:
        """In rising time."""

    def sound(self, rate: int) -> Iterator[Floats]:
        """Mono samples without gaps from time 0, in pieces of any size. Empty if there are none."""


class Track:
    """Hands a source's sound over as far as its frames have come."""

    def __init__(self, pieces: Iterator[Floats], rate: int) -> None:
        self._pieces, self._rate = pieces, rate
        self._ahead = np.zeros(0, np.float32)
        self._given = 0

    def until(self, t: float) -> Floats:
        """Fewer samples, or none, once the sound has ended."""
        count = max(0, round(t * self._rate) - self._given)
        while len(self._ahead) < count and (piece := next(self._pieces, None)) is not None:
            self._ahead = np.concatenate([self._ahead, piece])
        samples, self._ahead = np.split(self._ahead, [count])
        self._given += len(samples)
        return samples
