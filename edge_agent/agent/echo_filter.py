"""Takes the kiosk's own words out of a transcript."""

from collections import deque
from dataclasses import replace
from difflib import SequenceMatcher

from edge_agent.agent.language import Language, words
from edge_agent.agent.playback import SpokenSegment

_ECHO_S = 0.7  # the longest that the voice takes to come back through the microphone
_ECHO_SHARE, _ECHO_RUN = 0.6, 3


class RecentSpeech:
    """Remembers what the loudspeaker has played lately, and when."""

    def __init__(self) -> None:
        self._segments: deque[SpokenSegment] = deque(maxlen=64)

    @property
    def ended(self) -> float:
        """The time at which the last queued sound ends."""
        return self._segments[-1].end if self._segments else -float("inf")

    def add(self, segment: SpokenSegment) -> None:
        self._segments.append(segment)

    def cut(self, now: float) -> None:
        """Note that the loudspeaker was silenced at `now`."""
        begun = [replace(s, end=min(s.end, now)) for s in self._segments if s.start <= now]
        self._segments = deque(begun, self._segments.maxlen)

    def forget(self, now: float) -> None:
        """Drop all that can no longer echo."""
        while self._segments and self._segments[0].end + 3 * _ECHO_S < now:
            self._segments.popleft()

    def audible(self, start: float, end: float) -> str:
        """Return the words that a microphone may have caught between `start` and `end`."""
        return "".join(s.text for s in self._segments if s.start < end and s.end + _ECHO_S > start)


def without_echo(language: Language, text: str, own: str) -> str:
    """Return what is left of `text` once runs of the kiosk's `own` words are taken out."""
    pieces = [(piece, word) for piece in text.split() for word in words(piece)[:1]]
    said = [word for piece in own.split() for word in words(piece)[:1]]
    runs = SequenceMatcher(None, [word for _, word in pieces], said, False).get_matching_blocks()
    mostly = sum(run.size for run in runs) >= _ECHO_SHARE * len(pieces)
    # A visitor may well use two of the agent's words, but an echo is hardly ever heard perfectly.
    shortest = 2 if mostly else _ECHO_RUN
    echoed = {run.a + step for run in runs if run.size >= shortest for step in range(run.size)}
    if not echoed:
        return "" if mostly and said else text
    before = [piece for piece, _ in pieces[: min(echoed)]]
    after = [piece for piece, _ in pieces[max(echoed) + 1 :]]
    return " ".join(
        side
        for side in map(" ".join, (before, after))
        if len(side.split()) >= _ECHO_RUN
        or any(language.is_phrase(name, side) for name in ("stop", "says_no", "call_for_help"))
    )
