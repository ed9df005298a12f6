"""Recognises gestures from landmarks."""

from collections import deque

from edge_agent.config import GateConfig
from edge_agent.gate import shapes
from edge_agent.gate.holds import Holds
from edge_agent.gate.reaches import Reaches
from edge_agent.gate.shakes import Shakes
from edge_agent.gate.swipes import Swipes
from edge_agent.gate.tracks import Tracks
from edge_agent.gate.wave import Waves
from edge_agent.landmarks import Body, Landmarks
from edge_agent.messages import GateResult

_DROP_S = 1.0
_DROP, _DROP_THEN_LOST = 1.0, 0.4  # shoulder widths; a falling body is often lost on the way
_ENDS_IN = {
    "zoom_in": ("count_1", "count_3", "point", "victory", "stop_palm"),
    "zoom_out": ("count_0", "finger_heart"),
    "swipe_up": ("stop_palm",),
    "pull": ("stop_palm",),
    "finger_wag": ("count_1",),
}


class GestureRecogniser:
    """Runs every gesture detector, and decides which wins when two see the same movement."""

    def __init__(self, config: GateConfig) -> None:
        self._tracks, self._waves, self._shakes = Tracks(), Waves(), Shakes()
        self._swipes, self._reaches = Swipes(), Reaches()
        self._holds = Holds(config.palm_hold_s)
        self._bodies: deque[tuple[float, Body]] = deque()

    def update(self, seen: Landmarks) -> GateResult:
        tracks = self._tracks.update(seen)
        gestures = self._waves.update(seen, tracks)
        if gestures:
            self._holds.release()  # a palm shown before a wave may be shown again after it
        moves = self._swipes.update(seen, tracks) + self._reaches.update(seen, tracks)
        gestures += self._shakes.update(seen, tracks) + (
            [] if self._waves.may_be_waving(seen.t) else moves
        )
        for gesture in gestures:
            self._holds.spend(seen.t, _ENDS_IN.get(gesture.kind, ()))
        gestures += self._holds.update(seen, tracks, waving=self._waves.waving)
        aims = (shapes.pointing(hand) for hand in seen.hands if seen.is_raised(hand, lowest=-1.3))
        return GateResult(
            seen.somebody,
            tuple(gestures),
            dropped=self._dropped(seen),
            stooping=seen.body is not None and not seen.body.upright,
            hand_up=self._waves.is_up(seen.t),
            pointing=next((aim for aim in aims if aim is not None), None),
            landmarks=seen,
        )

    def _dropped(self, seen: Landmarks) -> bool:
        while self._bodies and seen.t - self._bodies[0][0] > _DROP_S:
            self._bodies.popleft()
        if seen.body is not None:
            self._bodies.append((seen.t, seen.body))
        if not self._bodies:
            return False
        newest = self._bodies[-1][1].neck
        depth = max(-body.height_of(newest) for _, body in self._bodies)
        return depth > (_DROP if seen.body else _DROP_THEN_LOST)
