"""Scales, rotates, masks and crops pictures."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from edge_agent.arrays import Picture
from edge_agent.config.agent import Box
from edge_agent.config.kiosk import CameraConfig

_GREY = 128


def fitted(picture: Picture, width: int | None, height: int | None) -> Picture:
    """Return `picture`, scaled down if need be to fit `width` and `height` (None for no limit)."""
    rows, columns = picture.shape[:2]
    if (scale := min((width or columns) / columns, (height or rows) / rows)) >= 1:
        return picture
    size = max(1, round(columns * scale)), max(1, round(rows * scale))
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)


def as_mounted(picture: Picture, camera: CameraConfig) -> Picture:
    """Apply the camera's settings to `picture`: scale down, rotate clockwise, then mirror."""
    turned = np.rot90(fitted(picture, camera.width, camera.height), -camera.rotation // 90)
    return np.ascontiguousarray(turned[:, ::-1] if camera.mirror else turned)


def outside(box: Box) -> list[Box]:
    """Return boxes that cover all of the picture outside `box`, in fractions of its size."""
    left, top, right, bottom = box
    edges = ((0, 0, left, 1), (right, 0, 1, 1), (0, 0, 1, top), (0, bottom, 1, 1))
    return [edge for edge in edges if edge[0] < edge[2] and edge[1] < edge[3]]


def masked(picture: Picture, boxes: Sequence[Box]) -> Picture:
    """Return `picture` with `boxes`, in fractions of its size, painted grey on a copy."""
    height, width = picture.shape[:2]
    picture = picture.copy() if boxes else picture
    for left, top, right, bottom in boxes:
        rows = slice(int(top * height), math.ceil(bottom * height))
        picture[rows, int(left * width) : math.ceil(right * width)] = _GREY
    return picture


def square(picture: Picture, middle: float) -> Picture:
    """Crop the largest square centred on x = `middle`, in picture heights.

    A portrait picture is cropped near its top instead.
    """
    height, width = picture.shape[:2]
    if width < height:
        top = (height - width) // 4  # where the head and hands of a standing visitor are
        return picture[top : top + width]
    left = min(max(round((middle - 0.5) * height), 0), width - height)
    return np.ascontiguousarray(picture[:, left : left + height])
