"""Notices when somebody else has taken the visitor's place, by the colour of their top.

The colour is three numbers, and is kept only during a visit.
"""

import cv2
import numpy as np

from edge_agent.arrays import Array, Picture
from edge_agent.landmarks import Body, distance

DIFFERENT = 12.0  # between two colours; benchmarks/returning.py measures it
_LIGHTNESS_WEIGHS = 0.4  # light and shade change it more than they change the hue
_BREAK_S, _JUMP = 0.5, 1.0  # a track that is lost so long, or moves so many shoulder widths
_DOUBT_S = 1.5  # after a break, in which another colour means another person
_FRAMES = 3  # in a row that must have another colour
_FOLLOWS = 0.1  # of each frame's change, so that slow changes of the light are no change


def top_colour(picture: Picture, body: Body) -> Array | None:
    """Return the median CIELAB colour of the chest, or None if too little of it is in view."""
    corners = body.neck + np.array([[-0.4, 0.1], [0.4, 0.7]]) * body.size
    (left, top), (right, bottom) = (np.maximum(corners, 0) * len(picture)).astype(int)
    step = max(1, (right - left) // 16)
    chest = picture[top:bottom:step, left:right:step]
    if min(chest.shape[:2]) < 2:
        return None
    lab = cv2.cvtColor(chest.astype(np.float32) / 255, cv2.COLOR_RGB2LAB)
    return np.asarray(np.median(lab.reshape(-1, 3), axis=0) * (_LIGHTNESS_WEIGHS, 1, 1))


class Identity:
    """Numbers the people who stand at the kiosk one after another."""

    def __init__(self) -> None:
        self._person = 0
        self._colour: Array | None = None
        self._last: tuple[float, Body] | None = None
        self._doubt_until = -float("inf")
        self._unlike = 0

    def forget(self) -> None:
        self._colour = self._last = None

    def update(self, t: float, picture: Picture, body: Body | None, *, waved: bool) -> int | None:
        """Return the number of the person in view, or None if nobody has been seen yet.

        Somebody who holds a thing up changes colour too. So a change counts only after a break in
        the track, or at a wave, which ends the visit anyway.
        """
        if body is not None and (colour := top_colour(picture, body)) is not None:
            if self._last is not None:
                seen_at, before = self._last
                if t - seen_at > _BREAK_S or distance(body.neck, before.neck) > _JUMP * before.size:
                    self._doubt_until = t + _DOUBT_S
            self._last = t, body
            unlike = self._colour is not None and distance(colour, self._colour) > DIFFERENT
            self._unlike = self._unlike + 1 if unlike else 0
            replaced = self._unlike >= _FRAMES and (waved or t <= self._doubt_until)
            if self._colour is None or replaced:
                self._person, self._colour, self._unlike = self._person + 1, colour, 0
            elif not unlike:
                self._colour += _FOLLOWS * (colour - self._colour)
        return None if self._colour is None else self._person
