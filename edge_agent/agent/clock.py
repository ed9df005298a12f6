"""The clock that the agent is given: seconds since its source's first frame."""

from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Return the time that decides what the agent does."""

    def measured(self) -> float:
        """Return the time that latencies are read from, which always includes the computing."""
