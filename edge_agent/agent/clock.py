"""Time on a source's timeline, in seconds since its first frame."""

from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """The time that decides what the agent does."""

    def measured(self) -> float:
        """The time that latencies are read from: it always includes the computing."""
