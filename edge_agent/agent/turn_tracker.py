"""Whether what the microphone hears is a visitor talking to the kiosk."""

from edge_agent.agent import speech_intents
from edge_agent.config.kiosk import HearingConfig
from edge_agent.messages import GateResult, Speech

_FACING_LASTS_S = 1.0
_LONGEST_HOLD_S = 5.0
_NEVER = -float("inf")


class TurnTracker:
    def __init__(self, config: HearingConfig) -> None:
        self._wakes = config.wakes
        self._faced_at = self._turn_began = self._left_at = _NEVER

    def see(self, t: float, sighting: GateResult) -> None:
        if self._wakes and sighting.landmarks is not None and sighting.landmarks.facing:
            self._faced_at = t

    def visitor_left(self, t: float) -> None:
        self._left_at = t

    def is_faced(self, now: float) -> bool:
        return now - self._faced_at <= _FACING_LASTS_S

    def is_taken(self, now: float) -> bool:
        """Whether a question is about to come."""
        return now - self._turn_began < _LONGEST_HOLD_S

    def heeds(self, speech: Speech, *, listening: bool) -> bool:
        # What was said to the last visitor's goodbye does not begin a new visit.
        heeded = (listening or self._faced_at >= speech.began) and speech.began >= self._left_at
        self._turn_began = speech.began if heeded and not speech.final else _NEVER
        return heeded


def visitors_words(text: str, own: str, *, asked: bool) -> str:
    """Without the agent's `own`. "Yes" and "mm-hm" are words only if something was `asked`."""
    text = speech_intents.without_echo(text, own)
    return "" if speech_intents.is_backchannel(text, over_voice=bool(own)) and not asked else text
