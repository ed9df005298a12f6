"""Detects an unchanged scene, so that the vision encoder can skip the frame."""

import cv2
import numpy as np

from edge_agent.arrays import Array, Picture

_CELLS = (128, 128)  # each about four of the encoder's pixels wide: a distant finger still shows
_SAMPLED = (512, 512)  # first, since averaging every pixel of a large frame is slow
# Shares of the picture's contrast, so that a dark room is not taken for a still one.
_ANY_CELL, _MEAN = 0.03, 0.005


def _alike(new: Array, old: Array) -> bool:
    change, contrast = cv2.absdiff(new, old), int(old.max()) - int(old.min())
    return bool(change.max() <= _ANY_CELL * contrast and change.mean() <= _MEAN * contrast)


class SceneCheck:
    """Compares each picture with the last one that counted as changed, so slow changes add up."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._last: tuple[tuple[int, ...], Array] | None = None

    def changed(self, picture: Picture) -> bool:
        """Return True if `picture` differs from the reference, and if so make it the reference."""
        cells = cv2.resize(cv2.resize(picture, _SAMPLED), _CELLS, interpolation=cv2.INTER_AREA)
        if self._last and self._last[0] == picture.shape and _alike(cells, self._last[1]):
            return False
        self._last = picture.shape, np.asarray(cells)
        return True
