"""Detects static gestures: shapes that are held still. Each is reported once per hold."""

from dataclasses import dataclass
from itertools import combinations
from weakref import WeakKeyDictionary

from edge_agent.arrays import Array
from edge_agent.gate import shapes
from edge_agent.gate.tracks import Track
from edge_agent.landmarks import Hand, Landmarks, distance
from edge_agent.messages import Gesture
from edge_agent.timing import SLACK_S

# A shape that hands also pass through by chance must be held for longer.
_HOLD_S = {
    "thumb_up": 0.15,
    "thumb_down": 0.15,
    "count_0": 0.5,
    "finger_heart": 0.4,
    "point": 0.4,
    "crossed_arms": 0.3,
    "shush": 0.3,
}
_USUAL_HOLD_S = 0.24
_AFTER_WAVE_S = 1.2  # a hand often lingers at the end of a wave, and that is no stop
_FLICKER_S = 0.3  # how long a shape may be misread without restarting its hold
_RELEASE_S = 0.6
_WOBBLE = 0.3  # hand sizes


@dataclass
class _Hold:
    kind: str
    since: float
    place: Array
    seen_at: float


def _continued(
    old: _Hold | None, kind: str | None, t: float, place: Array, wobble: float
) -> _Hold | None:
    if old and t - old.seen_at > _FLICKER_S + SLACK_S:
        old = None
    if kind is None:
        return old
    if old and old.kind == kind and distance(old.place, place) <= wobble:
        return _Hold(kind, old.since, old.place, t)
    return _Hold(kind, t, place, t)


class Holds:
    """Reports a hand or arm shape once it has been held still for long enough."""

    def __init__(self, palm_hold_s: float) -> None:
        self._hold_s = _HOLD_S | {"stop_palm": palm_hold_s}
        self._hands: WeakKeyDictionary[Track, _Hold | None] = WeakKeyDictionary()
        self._both: _Hold | None = None
        self._spent_until: dict[str, float] = {}

    def spend(self, t: float, kinds: tuple[str, ...]) -> None:
        """Suppress these shapes until they are released, as when a movement has ended in one."""
        self._spent_until |= dict.fromkeys(kinds, t + _RELEASE_S)

    def release(self) -> None:
        """Allow every suppressed shape to be reported again."""
        self._spent_until.clear()

    def update(self, seen: Landmarks, tracks: list[Track], *, waving: bool) -> list[Gesture]:
        """Return the gestures whose hold completes in this frame. `waving` lengthens the hold."""
        t, held = seen.t, list[tuple[_Hold | None, Hand | None]]()
        if seen.body is not None and shapes.crosses_arms(seen.body):
            self._both = _continued(self._both, "crossed_arms", t, seen.body.neck, seen.body.size)
            held.append((self._both, None))
        elif pair := next((p for p in combinations(seen.hands, 2) if shapes.makes_heart(*p)), None):
            self._both = _continued(self._both, "finger_heart", t, pair[0].centre, pair[0].size)
            held.append((self._both, pair[0]))
        else:
            for track in tracks:
                hand, kind = track.hand, shapes.hand_shape(track.hand, seen)
                place = hand.points[8, :2] if any(hand.straight) else hand.centre
                self._hands[track] = _continued(
                    self._hands.get(track), kind, t, place, _WOBBLE * hand.size
                )
                held.append((self._hands[track], hand))
        gestures = []
        for hold, maker in held:
            if hold is None or hold.seen_at < t:
                continue
            spent = t <= self._spent_until.get(hold.kind, -1)
            needed = max(self._hold_s.get(hold.kind, _USUAL_HOLD_S), _AFTER_WAVE_S * waving)
            if spent or t - hold.since >= needed - SLACK_S:
                self.spend(t, (hold.kind,))
                if not spent:
                    aim = shapes.pointing(maker) if maker and hold.kind == "point" else None
                    gestures.append(Gesture(hold.kind, hold.since, maker, aim))
        return gestures
