"""Detects a wave: a raised arm, or an open hand, that goes from side to side three times."""

from weakref import WeakKeyDictionary

from edge_agent.gate.strokes import Sample, Swing
from edge_agent.gate.tracks import Track
from edge_agent.landmarks import SIDES, Body, Hand, Landmarks, distance
from edge_agent.messages import Gesture

_STROKES = 3  # raising an arm and lowering it again already makes two
_ENDS_LOWERED_S = 0.8
_ENDS_STILL_S = 2.5
_ABOUT_TO_WAVE_S = 0.4

_Moved = list[tuple[Swing, Hand | None]]


def _arm_is_up(body: Body, side: int, hands: tuple[Hand, ...]) -> bool:
    place = body.hand(side)
    height = body.height_of(place)
    if not (body.sees_wrist(side) and body.stirring[side]):
        return False
    if height < max(-0.3, body.height_of(body.elbow(side)) + 0.25):
        return False
    there = [hand for hand in hands if distance(hand.centre, place) < 0.4 * body.size]
    if any(hand.is_near and body.borrows(hand, side) for hand in there):
        return False
    if height > body.height_of(body.nose) + 0.45:
        return True
    # Below the top of the head, a hand that is closed, or that reaches the face, the body's other
    # side or the other hand, is holding something, wagging, swiping or clapping.
    if any(sum(hand.straight) < 2 for hand in there):
        return False
    outward = 1 if body.shoulder(side)[0] > body.neck[0] else -1
    clear_of_face = outward * (place[0] - body.nose[0]) > 0.35 * body.size
    return bool(clear_of_face) and distance(place, body.hand(1 - side)) > 0.5 * body.size


class Waves:
    """Reports each wave once, whether it is seen in an arm's pose or in a hand's track."""

    def __init__(self) -> None:
        self._arms = [Swing(slowest_s=2.2) for _ in SIDES]
        self._hands: WeakKeyDictionary[Track, Swing] = WeakKeyDictionary()
        # True until the hand drops or rests, so that one long wave is one gesture.
        self.waving = False
        self._swung_at = self._turned_at = self._up_at = -float("inf")

    def is_up(self, t: float) -> bool:
        """Return True if an arm or a hand is in position to wave in the frame at time `t`."""
        return self._up_at == t

    def may_be_waving(self, t: float) -> bool:
        """Return True during a wave, or just after a raised hand has reversed direction.

        Such a hand is not swiping or pushing.
        """
        return self.waving or t - self._turned_at <= _ABOUT_TO_WAVE_S

    def update(self, seen: Landmarks, tracks: list[Track]) -> list[Gesture]:
        if seen.t - self._up_at > _ENDS_LOWERED_S or seen.t - self._swung_at > _ENDS_STILL_S:
            self.waving = False
        gestures = []
        for swing, hand in self._arm_strokes(seen) + self._hand_strokes(seen, tracks):
            self._swung_at = seen.t
            if len(swing.recent) > 1:
                self._turned_at = seen.t
            began = swing.began(_STROKES, most_drift=0.8)
            if began is not None and not self.waving:
                self.waving = True
                gestures.append(Gesture("wave", began, hand))
        return gestures

    def _arm_strokes(self, seen: Landmarks) -> _Moved:
        body, moved = seen.body, _Moved()
        for side, swing in enumerate(self._arms):
            if body is not None and _arm_is_up(body, side, seen.hands):
                self._up_at = seen.t
                x, y = (body.hand(side) - body.shoulder(side)) / body.size
                if swing.add(Sample(seen.t, x, y), least=0.3):
                    moved.append((swing, None))
        return moved

    def _hand_strokes(self, seen: Landmarks, tracks: list[Track]) -> _Moved:
        moved = _Moved()
        for track in tracks:
            hand = track.hand
            shown = sum(hand.straight) >= 3 and hand.tilt < 65 and abs(hand.facing) > 0.55
            if shown and seen.is_raised(hand):
                self._up_at = seen.t
                swing = self._hands.setdefault(track, Swing(slowest_s=0.9))
                if swing.add(Sample(seen.t, *hand.tips), least=0.4 * hand.size):
                    moved.append((swing, hand))
        return moved
