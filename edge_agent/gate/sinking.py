"""Detects a possible fall from motion alone, since the pose is often lost in a fall."""

import cv2
import numpy as np

from edge_agent.arrays import Array

Strip = tuple[float, float]  # left and right, in picture heights

_FALL_S, _JUST_NOW_S = 1.5, 0.3
_LEAST_HEIGHT = 0.12  # share of the picture's height; the model cannot make out a smaller figure
_SANK = 0.45  # share of the height of all that moved
_LEAST_WIDTH = 0.35  # share of that height too: somebody on the floor is wider than a pair of legs


def has_sunk(ages: Array, aspect: float, standing: Strip | None) -> bool:
    """Return True if the current motion is low and wide in a patch that was tall a moment ago.

    `ages` is a grid of the seconds since each cell changed. `standing` is the strip of somebody who
    is known to be upright, and motion that is mostly inside it is ignored.
    """
    if ages.min() > _JUST_NOW_S:
        return False
    rows, columns = ages.shape
    joined = cv2.dilate((ages <= _FALL_S).astype(np.uint8), np.ones((3, 3), np.uint8))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(joined)
    cell = np.array([aspect / columns, 1 / rows])
    for label, (_, top, _, height, _) in enumerate(boxes[1:], 1):
        if height < _LEAST_HEIGHT * rows:
            continue
        ys, xs = np.nonzero((labels == label) & (ages <= _JUST_NOW_S))
        if len(ys) < height:
            continue
        if standing is not None and standing[0] <= np.median(xs) * cell[0] <= standing[1]:
            continue
        low = np.quantile(ys, 0.1) - top > _SANK * height
        if low and np.ptp(xs) * cell[0] > _LEAST_WIDTH * height * cell[1]:
            return True
    return False
