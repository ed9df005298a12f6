"""Tracks whether what the microphone hears is a visitor talking to the kiosk."""

from edge_agent.config.kiosk import HearingConfig
from edge_agent.messages import GateResult, Speech

_FACING_LASTS_S = 1.0
_LONGEST_HOLD_S, _LONGEST_TURN_S = 5.0, 30.0
_NEVER = -float("inf")


class TurnTracker:
    def __init__(self, config: HearingConfig) -> None:
        self._wakes = config.wakes
        self._faced_at = self._turn_began = self._left_at = _NEVER

    def see(self, t: float, result: GateResult) -> None:
        if self._wakes and result.landmarks is not None and result.landmarks.facing:
            self._faced_at = t

    def visitor_left(self, t: float) -> None:
        self._left_at = t

    def is_faced(self, now: float) -> bool:
        """Return True if somebody is facing the kiosk, so that their speech may wake it."""
        return now - self._faced_at <= _FACING_LASTS_S

    def is_taken(self, now: float) -> bool:
        """Return True if a visitor has started to speak, so that a question is about to come."""
        return now - self._turn_began < _LONGEST_HOLD_S

    def is_speaking(self, now: float) -> bool:
        """Return True until a visitor's spoken turn ends, however long it is."""
        return now - self._turn_began < _LONGEST_TURN_S

    def heeds(self, speech: Speech, *, listening: bool) -> bool:
        """Note `speech`, and return True if it is addressed to the kiosk."""
        # What was said in the last visit does not begin a new one.
        heeded = (listening or self._faced_at >= speech.began) and speech.began >= self._left_at
        self._turn_began = speech.began if heeded and not speech.final else _NEVER
        return heeded
