"""What the agent is given: frames and sound on one timeline that starts at the first frame."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Protocol

import numpy as np

from edge_agent.arrays import Floats, Picture
from edge_agent.errors import InputError

# Stamps are fractions that floats round, so times closer than this count as the same moment.
SLACK_S = 1e-3


class BadSource(InputError):
    """A source cannot be read, from the time `t` on."""

    def __init__(self, message: str, t: float = 0.0) -> None:
        super().__init__(message)
        self.t = t


class Frame:
    """Its picture is made on first use, because most frames are never looked at."""

    def __init__(self, t: float, make: Callable[[], Picture]) -> None:
        self.t = t
        self._make = make

    @cached_property
    def picture(self) -> Picture:
        return self._make()

    def at(self, t: float) -> "Frame":
        return Frame(t, lambda: self.picture)

    def changed(self, change: Callable[[Picture], Picture]) -> "Frame":
        return Frame(self.t, lambda: change(self.picture))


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


class Ticker:
    """Picks frames at a steady rate from a stream with any stamps."""

    def __init__(self, rate_hz: float) -> None:
        self._period = 1 / rate_hz
        self._next = -float("inf")

    def restart(self, t: float) -> None:
        """As if a frame had been picked at `t`."""
        self._next = t + self._period

    def due(self, t: float) -> bool:
        if t < self._next - SLACK_S:
            return False
        # Staying on the grid keeps the mean rate; after a gap there is nothing to catch up with.
        self.restart(self._next if t < self._next + self._period - SLACK_S else t)
        return True
