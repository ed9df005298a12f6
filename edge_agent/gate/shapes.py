"""Names the shape that a hand, two hands or the arms make in one frame.

Lengths are in hand sizes, between MediaPipe's points: 0 is the wrist, 4 the thumb's tip, and each
finger runs from its knuckle (5, 9, 13, 17) to its tip (8, 12, 16, 20).
"""

import math

import numpy as np

from edge_agent.arrays import Array
from edge_agent.landmarks import SIDES, Body, Hand, Landmarks, distance
from edge_agent.messages import Pointing

_COUNTS: dict[tuple[bool, ...], str] = {
    (True, True, False, False): "victory",
    (True, True, True, False): "count_3",
    (False, True, True, True): "count_3",
    (True, True, True, True): "count_4",
}


def _from_up(vector: Array) -> float:
    return abs(math.degrees(math.atan2(vector[0], -vector[1])))


def thumb_is_out(hand: Hand) -> bool:
    return hand.span(4, 13) > 1.1 and hand.span(4, 10) > 0.8


def only_index(hand: Hand) -> bool:
    """Return True if the index finger is the only straight finger."""
    return hand.straight == (True, False, False, False)


def pointing(hand: Hand) -> Pointing | None:
    """Return where `hand` points, or None. A finger aimed at the camera has no direction."""
    if any(hand.straight[1:]):
        return None
    finger, (x, y) = hand.points[8] - hand.points[5], hand.points[8, :2]
    flat = float(np.linalg.norm(finger[:2]))
    index, middle = hand.span(8, 0), hand.span(12, 0)
    if -finger[2] > 0.75 * flat and middle < 1.2 and index > max(1.1, middle + 0.28):
        return Pointing((float(x), float(y)), None)
    if hand.straight[0] and _from_up(finger) > 35:
        return Pointing((float(x), float(y)), (float(finger[0] / flat), float(finger[1] / flat)))
    return None


def _from_mouth(hand: Hand, seen: Landmarks, points: slice) -> float:
    face = seen.head or seen.body
    if face is None:
        return math.inf
    return float(np.linalg.norm(hand.points[points, :2] - face.mouth, axis=1).min()) / hand.size


def _closed(hand: Hand, seen: Landmarks) -> str | None:
    if thumb_is_out(hand) and hand.span(12, 0) < 1.45:
        thumb, others = hand.points[4] - hand.points[2], hand.points[5:, 1]
        if _from_up(thumb) < 45 and hand.points[4, 1] < others.min() - 0.2 * hand.size:
            return "thumb_up"
        if _from_up(thumb) > 120 and hand.points[4, 1] > others.max():
            return "thumb_down"
        return None
    clenched = hand.span(8, 0) < 1.2 and hand.span(12, 0) < 1.05
    if (
        clenched
        and hand.tilt < 45
        and hand.facing > 0.8
        and _from_mouth(hand, seen, slice(None)) > 0.8
    ):
        return "count_0"
    return None


def _is_finger_heart(hand: Hand) -> bool:
    """Return True if the thumb crosses the raised index finger's tip, with the rest curled."""
    crossed = hand.span(4, 7) < 0.4 and hand.span(4, 13) > 0.75 and hand.span(8, 0) > 1.45
    return crossed and hand.span(12, 0) < 1.05 and _from_up(hand.points[4] - hand.points[2]) < 50


def hand_shape(hand: Hand, seen: Landmarks) -> str | None:
    """Return the name of the static gesture that a raised `hand` makes, or None."""
    if not seen.is_raised(hand):
        return None
    if not any(hand.straight[1:]):
        if _is_finger_heart(hand):
            return "finger_heart"
        if not hand.straight[0] and (closed := _closed(hand, seen)):
            return closed
        if only_index(hand) and hand.tilt < 50 and _from_mouth(hand, seen, slice(6, 9)) < 0.35:
            return "shush" if _from_up(hand.points[8] - hand.points[5]) < 40 else None
        if pointing(hand):
            return "point"
        return "count_1" if only_index(hand) and hand.tilt < 40 and abs(hand.facing) > 0.4 else None
    if hand.tilt > 45:
        return None
    if hand.straight == (False, True, True, True) and hand.span(4, 8) < 0.5:
        return "ok"
    if all(hand.straight) and not hand.thumb_tucked:
        return "stop_palm" if hand.tilt < 40 and hand.facing > 0.6 else None
    if (abs(hand.facing) if hand.is_near else hand.facing) < 0.6:
        return None
    if hand.straight == (True, True, False, False) and thumb_is_out(hand):
        return "count_3"  # as much of Europe counts it
    return _COUNTS.get(hand.straight)


def makes_heart(a: Hand, b: Hand) -> bool:
    """Return True if two hands make a heart: bent fingers meet above, and thumbs below."""
    size = (a.size + b.size) / 2

    def apart(point: int) -> float:
        return distance(a.points[point, :2], b.points[point, :2]) / size

    arched = all(
        not hand.straight[0] and hand.points[4, 1] > hand.points[7, 1] + 0.5 * size
        for hand in (a, b)
    )
    return arched and apart(8) < 0.6 and apart(4) < 0.6 and apart(5) > 1.2


def crosses_arms(body: Body) -> bool:
    """Return True if the forearms make an X. Merely folded arms lie level, and lower."""
    order = np.sign(body.shoulder(0)[0] - body.shoulder(1)[0])
    swapped = order * (body.wrist(1)[0] - body.wrist(0)[0]) > 0.15 * body.size
    return bool(swapped and order * (body.elbow(0)[0] - body.elbow(1)[0]) > 0) and all(
        body.sees_wrist(side)
        and body.height_of(body.wrist(side)) > max(-0.6, body.height_of(body.elbow(side)) + 0.15)
        for side in SIDES
    )
