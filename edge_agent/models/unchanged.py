"""Spares the encoder a picture that shows nothing new."""

from collections.abc import Callable

import cv2
import numpy as np

from edge_agent.arrays import Array, Floats, Picture
from edge_agent.timing import Stopwatch

_CELLS = (128, 128)  # each about four of the encoder's pixels wide: a distant finger still shows
_SAMPLED = (512, 512)  # first, since averaging every pixel of a large frame is slow
# Shares of the picture's contrast, so that a dark room is not taken for a still one.
_ANY_CELL, _MEAN = 0.03, 0.005


def _alike(new: Array, old: Array) -> bool:
    change, contrast = cv2.absdiff(new, old), int(old.max()) - int(old.min())
    return bool(change.max() <= _ANY_CELL * contrast and change.mean() <= _MEAN * contrast)


class Lookout:
    """Calls `encode`, or gives the very same array again while the scene stays as it was."""

    def __init__(self, encode: Callable[[Picture], Floats], time: Stopwatch, *, skip: bool) -> None:
        self._encode, self._time, self._skip = encode, time, skip
        self.forget()

    def forget(self) -> None:
        # Of the last picture that was encoded, not the last seen, so slow changes add up.
        self._last: tuple[tuple[int, ...], Array, Floats] | None = None

    def __call__(self, picture: Picture) -> Floats:
        with self._time("preprocess"):
            cells = cv2.resize(cv2.resize(picture, _SAMPLED), _CELLS, interpolation=cv2.INTER_AREA)
            last = self._last
            if self._skip and last and last[0] == picture.shape and _alike(cells, last[1]):
                with self._time("encoder"):  # every frame reports every stage
                    return last[2]
        tokens = self._encode(picture)
        self._last = picture.shape, np.asarray(cells), tokens
        return tokens
