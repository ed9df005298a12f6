"""Generated landmark tracks: a body 0.3 wide at the shoulders, and a hand 0.1 long."""

import math

import numpy as np

from edge_agent.config import GateConfig
from edge_agent.gate.recogniser import GestureRecogniser
from edge_agent.landmarks import Body, Hand, Head, Landmarks

BESIDE = (0.36, 0.45)  # where a raised right hand's wrist is
_KNUCKLES = ((0.3, 0.97), (0.05, 1), (-0.17, 0.95), (-0.38, 0.85))
_THUMBS = {
    "out": ((0.55, 0.45), (0.8, 0.65), (1.05, 0.8)),
    "beside": ((0.45, 0.45), (0.55, 0.7), (0.55, 0.95)),
    "tucked": ((0.4, 0.45), (0.2, 0.7), (-0.05, 0.8)),
    "on index": ((0.5, 0.45), (0.55, 0.8), (0.4, 1.0)),
    "crossing": ((0.4, 0.6), (0.5, 1.1), (0.45, 1.6)),
}


def hand(fingers="1111", thumb="out", wrist=BESIDE, angle=0, size=0.1, back=False):
    """A right hand with its palm to the camera. `angle` turns it clockwise, in degrees."""
    points = [(0, 0, 0), (0.25, 0.2, 0), *((x, y, 0) for x, y in _THUMBS[thumb])]
    for state, (x, y) in zip(fingers, _KNUCKLES, strict=True):
        steps = {
            "1": ((0.42, 0), (0.68, 0), (0.9, 0)),
            "0": ((0.25, -0.3), (0, -0.4), (-0.18, -0.3)),
            "at us": ((0.15, -0.38), (0.25, -0.6), (0.32, -0.8)),
        }[state]
        points += [(x, y, 0), *((x, y + up, depth) for up, depth in steps)]
    points = np.array(points) * (-1 if back else 1, -1, 1) * size
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    points[:, :2] = points[:, :2] @ np.array([[cos, sin], [-sin, cos]]) + wrist
    return Hand(points, right=True)


def body(right=(0.47, 0.95), left=(0.85, 0.95), elbows=((0.85, 0.7), (0.42, 0.7)), sink=0.0):
    points = np.tile([0.65, 1.4, 1.0], (33, 1))
    places = {0: (0.65, 0.28), 9: (0.67, 0.33), 10: (0.63, 0.33), 11: (0.8, 0.45), 12: (0.5, 0.45)}
    places |= {13: elbows[0], 14: elbows[1], 23: (0.73, 0.95), 24: (0.57, 0.95)}
    places |= dict.fromkeys((15, 17, 19), left) | dict.fromkeys((16, 18, 20), right)
    for index, place in places.items():
        points[index, :2] = np.add(place, (0, sink))
    return Body(points)


def head(yaw=0.0, pitch=0.0):
    return Head(yaw, pitch, np.array([0.65, 0.33]), 0.13)


def swing(t, hertz):
    return math.sin(2 * math.pi * hertz * t)


def ramp(t, start, end):
    return min(1, max(0, (t - start) / (end - start)))


def results(pose, seconds, *, rate=15, scale=1.0, mirrored=False, stretch=1.0, seed=0):
    """`pose` gives the parts in view at a time. Each point also gets some jitter."""
    random, recogniser = np.random.default_rng(seed), GestureRecogniser(GateConfig())
    factor = np.array([-scale if mirrored else scale, scale])

    def placed(points, jitter):
        moved = points.copy()
        moved[:, :2] = (
            points[:, :2] * factor
            + 2 * mirrored
            + random.normal(0, jitter * scale, (len(points), 2))
        )
        return moved

    for index in range(round(seconds * stretch * rate)):
        parts = pose(index / rate / stretch)
        bodies = [Body(placed(part.points, 0.003)) for part in parts if isinstance(part, Body)]
        hands = [
            Hand(placed(part.points * (1, 1, scale), 0.001), not mirrored)
            for part in parts
            if isinstance(part, Hand)
        ]
        heads = [
            Head(
                part.yaw + random.normal(0, 1),
                part.pitch + random.normal(0, 1),
                part.mouth * factor + 2 * mirrored,
                part.size * scale,
            )
            for part in parts
            if isinstance(part, Head)
        ]
        seen = Landmarks(
            index / rate, next(iter(bodies), None), tuple(hands), next(iter(heads), None)
        )
        yield seen.t, recogniser.update(seen)


def gestures(pose, seconds, **options):
    return [(g.kind, t) for t, result in results(pose, seconds, **options) for g in result.gestures]
