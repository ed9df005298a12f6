"""Detects swipes: one quick stroke of a raised hand. Left and right are the visitor's own."""

from collections import deque
from weakref import WeakKeyDictionary

from edge_agent.gate.strokes import Sample, Swing
from edge_agent.gate.tracks import Track
from edge_agent.landmarks import SIDES, Body, Hand, Landmarks
from edge_agent.messages import Gesture

_SLOWEST_S = 0.8
_SETTLE_S = 0.25  # a stroke that turns back by then was the start of a wave
_REST_S = 0.5  # the arm's and the hand's view of one swipe must not both count
_FLIP_S = 1.0
_LOWEST_WRIST = -0.9  # shoulder widths; a hand that goes lower is only being put down
_SHOULDER_HIGH = -0.25  # people talk with their hands below this
# (towards lower coordinates, towards higher).
_ACROSS, _DOWN = ("swipe_right", "swipe_left"), ("swipe_up", "swipe_down")


class _Sweep:
    """Detects a single stroke along one axis that is not part of a to-and-fro movement."""

    def __init__(self, kinds: tuple[str, str], *, must_cross: bool = False) -> None:
        self._kinds = kinds
        self._must_cross = must_cross
        self._swing = Swing(slowest_s=_SLOWEST_S)
        self._least = 0.0
        self._open = False

    def add(self, sample: Sample, least: float) -> None:
        if self._swing.add(sample, 0.75 * least):
            strokes = self._swing.recent
            self._open = len(strokes) == 1 or strokes[-2].length < least
            self._least = least

    def finished(self, t: float) -> Gesture | None:
        """Return the swipe once its stroke has come to rest, or None."""
        if not self._open or not self._swing.recent:
            return None
        stroke = self._swing.recent[-1]
        if t - stroke.moving_at < _SETTLE_S:
            return None
        self._open = False
        crosses = stroke.start.x * stroke.end.x < 0 or not self._must_cross
        if crosses and stroke.length >= self._least and stroke.drift < 0.6 * stroke.length:
            return Gesture(self._kinds[int(stroke.end.x > stroke.start.x)], stroke.start.t)
        return None


def _in_front(body: Body, side: int) -> bool:
    height = body.height_of(body.hand(side))
    return body.stirring[side] and _SHOULDER_HIGH < height < body.height_of(body.nose) + 0.3


class Swipes:
    """Detects swipes from both the arms' pose and the hands' tracks, and reports each once."""

    def __init__(self) -> None:
        self._arms = [_Sweep(_ACROSS, must_cross=True) for _ in SIDES]
        self._hands: WeakKeyDictionary[Track, tuple[_Sweep, _Sweep]] = WeakKeyDictionary()
        self._upright: deque[tuple[float, Hand]] = deque(maxlen=32)  # open, fingers up or down
        self._rests_until = -float("inf")

    def update(self, seen: Landmarks, tracks: list[Track]) -> list[Gesture]:
        t, body = seen.t, seen.body
        found = []
        for side, sweep in enumerate(self._arms):
            # A blurred hand is lost, but the pose still follows the arm.
            if body is not None and body.sees_wrist(side) and _in_front(body, side):
                sweep.add(Sample(t, *(body.hand(side) - body.neck) / body.size), least=0.9)
        for track in tracks:
            hand = track.hand
            wrist = body.height_of(hand.wrist) if body else 0
            if sum(hand.straight) < 3 or not hand.is_near or wrist < _LOWEST_WRIST:
                continue
            sweeps = _Sweep(_ACROSS), _Sweep(_DOWN, must_cross=body is not None)
            across, down = self._hands.setdefault(track, sweeps)
            x, y = hand.centre - (body.neck if body else 0)
            high = seen.is_raised(hand, _SHOULDER_HIGH)
            if body is None or wrist < body.height_of(body.nose):
                if high:
                    across.add(Sample(t, x, y), least=2.5 * hand.size)
                if 55 < hand.tilt < 125:
                    down.add(Sample(t, y, x), least=2 * hand.size)
            if abs(hand.facing) > 0.7 and (hand.tilt > 145 or (hand.tilt < 35 and high)):
                found.append(self._flip(t, hand))
        of_hands = (sweep for pair in self._hands.values() for sweep in pair)
        found += [sweep.finished(t) for sweep in (*self._arms, *of_hands)]
        swipes = [gesture for gesture in found if gesture is not None][:1]
        if not swipes or t < self._rests_until:
            return []
        self._rests_until = t + _REST_S
        return swipes

    def _flip(self, t: float, hand: Hand) -> Gesture | None:
        """Return a vertical swipe if the open hand has turned from fingers up to down, or back."""
        down = hand.tilt > 90
        for then, earlier in reversed(self._upright):
            x, y = (hand.tips - earlier.tips) / hand.size
            if (
                t - then <= _FLIP_S
                and (earlier.tilt > 90) != down
                and abs(x) < 2 < (y if down else -y)
            ):
                self._upright.clear()
                # Two hands that are in view at once are not one hand that has moved.
                return Gesture(_DOWN[down], then, hand) if t - then > 0.15 else None
        self._upright.append((t, hand))
        return None
