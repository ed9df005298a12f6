"""Measures how much each patch of a picture has changed since it was last encoded."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge_agent.arrays import Array, Floats, Picture

_CELLS = 4  # per patch edge: coarse enough to hide sensor noise, yet a distant finger shows
_GAIN = 1.1  # by which a patch may be brighter or darker: exposure drifts, and lamps flicker
# The least change that counts, as a share of the picture's contrast, so that a dark room is not
# taken for a still one; and the most that noise may raise it to.
_LEAST, _MOST = 0.1, 0.18
_SHIFTED = 0.5  # what a difference counts for if a shift of one cell explains it: kiosks sway
_NOISE_QUANTILE, _ABOVE_NOISE = 0.25, 3.0
_TEXTURED = 0.15  # of the contrast, within one patch
_MOVED_SHARE, _MOVED_QUADRANTS = 0.7, 4
# A burnt-in clock is a thin line of text near the top or the bottom, which keeps changing.
_OVERLAY_MARGIN, _OVERLAY_HEIGHT, _OVERLAY_WIDTH = 0.16, 0.1, 0.5  # shares of the picture
_OVERLAY_FRAMES = 3


@dataclass(frozen=True)
class Change:
    """How much each patch has changed since it was encoded, and whether the camera moved."""

    amounts: Floats  # for each patch, row by row; above 1 it has changed
    camera_moved: bool


def _to_patches(cells: Array, side: int) -> Floats:
    blocks = cells.reshape(side, _CELLS, side, _CELLS, -1).transpose(0, 2, 1, 3, 4)
    return np.ascontiguousarray(blocks.reshape(side**2, -1), np.float32)


def _to_picture(patches: Floats) -> Array:
    side = math.isqrt(len(patches))
    blocks = patches.reshape(side, side, _CELLS, _CELLS, -1).transpose(0, 2, 1, 3, 4)
    return np.ascontiguousarray(blocks.reshape(side * _CELLS, side * _CELLS, -1))


def _outside_neighbourhood(cells: Array, other: Array) -> Array:
    """Return how far each cell lies outside the range of `other`'s 3 x 3 cells around it."""
    near = np.ones((3, 3), np.uint8)
    return np.asarray(np.maximum(cells - cv2.dilate(other, near), cv2.erode(other, near) - cells))


def _differences(new: Floats, old: Floats) -> Floats:
    """Return each patch's largest cell difference, discounting slight changes of light or place."""
    gain = np.clip((new.mean(axis=1) + 1) / (old.mean(axis=1) + 1), 1 / _GAIN, _GAIN)
    now, before = _to_picture(new), _to_picture(gain[:, None] * old)
    novel = np.maximum(_outside_neighbourhood(now, before), _outside_neighbourhood(before, now))
    cells = np.maximum(novel, _SHIFTED * np.abs(now - before))
    return np.asarray(_to_patches(cells, math.isqrt(len(new))).max(axis=1))


class ChangeMap:
    """Compares each patch with how it looked when it was last encoded, so slow changes add up."""

    def __init__(self, side: int, tile: Picture) -> None:
        """Start from `tile`, a fully encoded square picture with `side` patches along each edge."""
        self._side = side
        self._newest = self._cells(tile)
        self._encoded = self._newest.copy()
        self._overlay_frames = np.zeros(side**2, np.int32)  # recent frames of clock-like change

    def _cells(self, tile: Picture) -> Floats:
        size = (self._side * _CELLS,) * 2
        return _to_patches(cv2.resize(tile, size, interpolation=cv2.INTER_AREA), self._side)

    def measure(self, tile: Picture) -> Change:
        """Return how much each patch of `tile` has changed, ignoring noise and burnt-in clocks."""
        before, cells = self._newest, self._cells(tile)
        self._newest, contrast = cells, max(float(np.ptp(self._encoded)), 1.0)
        recent = _differences(cells, before)
        noise = _ABOVE_NOISE * float(np.quantile(recent, _NOISE_QUANTILE))
        threshold = min(max(noise, _LEAST * contrast), _MOST * contrast)
        amounts = _differences(cells, self._encoded) / np.float32(threshold)
        amounts[self._overlay(amounts > 1, recent > threshold)] = 0
        greys = self._encoded.reshape(len(cells), -1, 3).mean(axis=2)
        return Change(
            amounts, self._moved(amounts > 1, np.ptp(greys, axis=1) > _TEXTURED * contrast)
        )

    def encoded(self, patches: Array) -> None:
        """Note that these patches of the picture that was last measured have been encoded."""
        self._encoded[patches] = self._newest[patches]

    def _moved(self, changed: Array, textured: Array) -> bool:
        """Return True if the camera moved: most textured patches changed, in every quadrant."""
        grid = np.indices((self._side, self._side)).reshape(2, -1) * 2 // self._side
        quadrant = (2 * grid[0] + grid[1])[textured]
        edges = np.bincount(quadrant, minlength=_MOVED_QUADRANTS)
        shifted = np.bincount(quadrant, changed[textured], minlength=_MOVED_QUADRANTS)
        return bool((shifted > _MOVED_SHARE * edges).all())

    def _overlay(self, changed: Array, just_changed: Array) -> Array:
        """Return a mask of the patches that hold a burnt-in clock.

        Only thin regions count, so somebody who walks through the clock is still seen.
        """
        side = self._side
        grid = (changed | (self._overlay_frames > 0)).reshape(side, side).astype(np.uint8)
        # Joined along the line, so that minutes and dates go with the seconds beside them.
        line = cv2.dilate(grid, np.ones((1, side // 4 | 1), np.uint8))
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(line)
        _, top, width, height, _ = boxes.T / side
        at_edge = (top + height <= _OVERLAY_MARGIN) | (top >= 1 - _OVERLAY_MARGIN)
        thin = at_edge & (height <= _OVERLAY_HEIGHT) & (width <= _OVERLAY_WIDTH)
        blobs = np.asarray(labels).ravel()
        step = np.where(thin[blobs] & just_changed, 1, -1)
        self._overlay_frames = np.clip(self._overlay_frames + step, 0, 2 * _OVERLAY_FRAMES)
        clocks = np.unique(blobs[self._overlay_frames >= _OVERLAY_FRAMES])
        return np.asarray(np.isin(blobs, clocks) & thin[blobs])
