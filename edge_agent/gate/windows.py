"""Chooses the crops in which to find hands and faces, since the models downscale their input."""

from itertools import count

import numpy as np

from edge_agent.arrays import Array, Picture
from edge_agent.gate.finders import Finders, Window
from edge_agent.landmarks import SIDES, Body, Hand, Landmarks

_UPPER_BODY, _ONE_HAND = 5.0, 2.2  # shoulder widths
_KEEP_S = 0.3  # blur hides a hand for a moment, and that is no reason to look elsewhere
_TILES = ((0.5, 0.5), (0.2, 0.45), (0.8, 0.45))  # centres, as shares of the picture


def around(centre: Array, span: float, old: Window | None, picture: Picture) -> Window | None:
    """Return a square crop of `span` picture heights at `centre`, or None for the whole frame."""
    height, width = picture.shape[:2]
    half, (x, y) = span * height / 2, centre * height
    if 2 * half > 0.85 * max(width, height) or not (0 <= x < width and 0 <= y < height):
        return None
    new = (
        max(0, int(x - half)),
        max(0, int(y - half)),
        min(width, int(x + half) + 1),
        min(height, int(y + half) + 1),
    )
    # MediaPipe tracks by position in the last crop, so the crop moves only when it must.
    if old and max(abs(a - b) for a, b in zip(old, new, strict=True)) < 0.25 * half:
        return old
    return new


class HandSearch:
    """Finds hands in the crop where a raised one was last found, or in a wide and a close crop."""

    def __init__(self, finders: Finders) -> None:
        self._finders = finders
        self._turns = count()
        self._window: Window | None = None
        self._found_at = -float("inf")

    def find(self, t: float, picture: Picture, body: Body | None, *, thorough: bool) -> list[Hand]:
        """Return the hands in the likeliest crop. If `thorough`, try others for a raised one."""
        arms = [side for side in SIDES if body and body.arm_up(side)]
        if t - self._found_at <= _KEEP_S:
            views = [self._window]
        elif body is not None and arms:
            side = arms[next(self._turns) % len(arms)]
            close = around(body.hand(side), _ONE_HAND * body.size, None, picture)
            wide = around(body.neck, _UPPER_BODY * body.size, self._window, picture)
            views = [wide, close]
            views += [None] * (thorough and wide is not None)  # the body may be a false detection
        else:
            size = np.array(picture.shape[1::-1]) / len(picture)
            centre = size * _TILES[next(self._turns) % len(_TILES)]
            views = [None, around(centre, 0.55 * size.max(), None, picture)]
        hands: list[Hand] = []
        for window in views if thorough else views[:1]:
            self._window = window
            hands = self._finders.hands(picture, window)
            if raised := [hand for hand in hands if Landmarks(t, body).is_raised(hand, lowest=-1)]:
                self._found_at = t
                self._keep_inside(raised[0], picture)
                break
        return hands

    def _keep_inside(self, hand: Hand, picture: Picture) -> None:
        if self._window is None:
            return
        left, top, right, bottom = np.array(self._window) / len(picture)
        x, y = hand.centre
        if min(x - left, right - x, y - top, bottom - y) < hand.size:
            self._window = around(
                hand.centre, max(right - left, bottom - top), self._window, picture
            )
