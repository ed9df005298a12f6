"""Tracks how much of a reply has been said aloud."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

_CHARACTERS_A_WORD = 6  # with its space

# Called with a clause's length in seconds once it is queued, or with None if it cannot be said.
Queued = Callable[[float | None], None]


class VoiceOutput(Protocol):
    """Says clauses in order, without making its caller wait."""

    def say(self, text: str, queued: Queued, language: str = "") -> None: ...

    def hush(self) -> None:
        """Fall silent, and drop the clauses that are on their way."""


@dataclass(frozen=True)
class SpokenSegment:
    """A clause, and when it is played."""

    text: str
    start: float
    end: float

    def said(self, now: float) -> str:
        """Return the whole words that have been played by `now`."""
        if now >= self.end:
            return self.text
        share = max(0.0, now - self.start) / (self.end - self.start or 1)
        return self.text[: int(share * len(self.text)) + 1].rpartition(" ")[0]


@dataclass
class Playback:
    """The clauses of one reply that the voice has been given."""

    words_per_minute: float
    handed: int = 0  # characters of the reply
    coming: list[str] = field(default_factory=list)  # given to the voice, and not yet sound
    segments: list[SpokenSegment] = field(default_factory=list)

    @property
    def rate(self) -> float:
        """The speed of speech, in characters a second."""
        return self.words_per_minute * _CHARACTERS_A_WORD / 60

    def queue(self, seconds: float | None, now: float) -> SpokenSegment:
        """Schedule the next of `coming`, for `seconds` or as long as it would take to say."""
        text, start = self.coming.pop(0), max(self._queued_until, now)
        end = start + (len(text) / self.rate if seconds is None else seconds)
        self.segments.append(SpokenSegment(text, start, end))
        return self.segments[-1]

    @property
    def _queued_until(self) -> float:
        return self.segments[-1].end if self.segments else -float("inf")

    def silent_at(self, now: float) -> float:
        """Return when the voice will have said all that it has been given."""
        if not self.coming:
            return self._queued_until
        return max(self._queued_until, now) + sum(map(len, self.coming)) / self.rate

    def said(self, now: float) -> str:
        return "".join(segment.said(now) for segment in self.segments).strip()
