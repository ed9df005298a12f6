"""Detects zoom, push and pull: fingers that open or close, and a palm that nears or recedes."""

from weakref import WeakKeyDictionary

import numpy as np

from edge_agent.gate.shapes import thumb_is_out
from edge_agent.gate.tracks import Track
from edge_agent.landmarks import Hand, Landmarks, distance
from edge_agent.messages import Gesture

_SLOWEST_S = 0.8
_STEADY_S = 0.12  # how long the starting shape must last, so that a rising hand does not count
_GROWTH = 1.3
_REST_S = 0.4


def _pinch(hand: Hand) -> str | None:
    """Classify a pinch of two fingers or the whole hand as open or closed, or return None."""
    if not any(hand.straight[2:]) and hand.span(16, 0) < 1.15:
        if hand.span(4, 8) < 0.45:
            return "two closed"
        if hand.straight[0] and thumb_is_out(hand) and hand.span(4, 8) > 1.15:
            return "two open"
    elif max(hand.span(4, tip) for tip in (8, 12, 16)) < 0.45:
        return "all closed"
    elif all(hand.straight) and hand.span(4, 8) > 1:
        return "all open"
    return None


def _flat(hand: Hand) -> bool:
    return sum(hand.straight) >= 3 and hand.tilt < 45 and abs(hand.facing) > 0.6


def _apparent_size(hand: Hand) -> float:
    palm = hand.points[[0, 5, 9, 13, 17], :2]
    return float(np.linalg.norm(palm - hand.centre, axis=1).mean())


def _change(before: Hand, after: Hand) -> str | None:
    shift = distance(before.centre, after.centre) / max(before.size, after.size)
    was, now = _pinch(before), _pinch(after)
    if was and now and was != now and was.split()[0] == now.split()[0] and shift < 0.8:
        return "zoom_in" if now.endswith("open") else "zoom_out"
    if _flat(before) and _flat(after) and shift < 1.2:
        growth = _apparent_size(after) / _apparent_size(before)
        return "push" if growth > _GROWTH else "pull" if growth < 1 / _GROWTH else None
    return None


class Reaches:
    """Detects zoom_in, zoom_out, push and pull from each hand's recent history."""

    def __init__(self) -> None:
        self._since: WeakKeyDictionary[Track, float] = WeakKeyDictionary()

    def update(self, seen: Landmarks, tracks: list[Track]) -> list[Gesture]:
        for track in tracks:
            if not (track.hand.is_near and seen.is_raised(track.hand)) or len(track.history) < 2:
                continue
            earliest = max(seen.t - _SLOWEST_S, self._since.get(track, -1))
            *past, (_, previous), _ = track.history
            starts = [(t, _change(hand, track.hand), hand) for t, hand in past if t >= earliest]
            for kind in ("zoom_in", "zoom_out", "push", "pull"):
                # The last two frames must both show it, or one bad frame would make a gesture.
                times = [
                    t for t, change, hand in starts if change == kind == _change(hand, previous)
                ]
                if times and times[-1] - times[0] >= _STEADY_S:
                    self._since[track] = seen.t + (_REST_S if kind in ("push", "pull") else 0)
                    return [Gesture(kind, times[-1], track.hand)]
        return []
