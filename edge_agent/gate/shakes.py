"""Detects small to-and-fro gestures: a head shake, a nod and a finger wag."""

from weakref import WeakKeyDictionary

from edge_agent.gate.shapes import only_index
from edge_agent.gate.strokes import Sample, Swing
from edge_agent.gate.tracks import Track
from edge_agent.landmarks import Landmarks
from edge_agent.messages import Gesture

_STROKES = 3  # a glance aside and back already makes two
_SHAKE_DEGREES, _NOD_DEGREES = 12, 8
_ENDS_S = 1.2  # seconds without a stroke, after which the gesture is over


class Shakes:
    """Reports a head shake, a nod or a finger wag once, at its third stroke."""

    def __init__(self) -> None:
        self._yaw, self._pitch = Swing(slowest_s=0.8), Swing(slowest_s=0.7)
        self._fingers: WeakKeyDictionary[Track, Swing] = WeakKeyDictionary()
        self._going_until: dict[str, float] = {}

    def update(self, seen: Landmarks, tracks: list[Track]) -> list[Gesture]:
        t, moved = seen.t, []
        if (head := seen.head) is not None:
            if self._yaw.add(Sample(t, head.yaw, head.pitch), _SHAKE_DEGREES):
                moved.append(("head_shake", self._yaw))
            if self._pitch.add(Sample(t, head.pitch, head.yaw), _NOD_DEGREES):
                moved.append(("head_nod", self._pitch))
        for track in tracks:
            hand = track.hand
            if only_index(hand) and hand.tilt < 50 and seen.is_raised(hand):
                swing = self._fingers.setdefault(track, Swing(slowest_s=0.6))
                if swing.add(Sample(t, *hand.points[8, :2]), 0.3 * hand.size):
                    moved.append(("finger_wag", swing))
        gestures = []
        for kind, swing in moved:
            going = t <= self._going_until.get(kind, -1)
            began = swing.began(_STROKES, most_drift=0.5)
            if going or began is not None:
                self._going_until[kind] = t + _ENDS_S
            if began is not None and not going:
                gestures.append(Gesture(kind, began))
        return gestures
