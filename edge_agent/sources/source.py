"""What the agent is given: frames and sound on one timeline that starts at the first frame."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Protocol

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


class Source(Protocol):
    name: str

    def frames(self) -> Iterator[Frame]:
        """In rising time."""

    def sound(self, rate: int) -> Iterator[Floats]:
        """Mono samples without gaps from time 0, in pieces of any size. Empty if there are none."""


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
