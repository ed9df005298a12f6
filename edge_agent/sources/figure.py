"""Draws a visitor that is lifelike enough for MediaPipe to find the body and the hand."""

from collections.abc import Sequence
from functools import cache, lru_cache, reduce

import cv2
import numpy as np

from edge_agent.arrays import Array, Picture

WIDTH, HEIGHT = 640, 480

Colour = tuple[int, int, int]
Point = tuple[float, float]

_SKIN: Colour = (222, 170, 138)
_SHIRT: Colour = (190, 45, 45)
_HAIR: Colour = (60, 40, 30)
_SHOULDER = np.array([268.0, 245.0])
_UPPER_ARM, _FOREARM = 118, 105
# From the wrist, with y along the hand: each finger's root, tip and thickness.
_FINGERS = (
    ((14, 14), (47, 46), 14),
    ((17, 48), (27, 94), 11),
    ((5, 50), (7, 102), 12),
    ((-7, 49), (-13, 96), 11),
    ((-18, 44), (-31, 80), 10),
)
_PALM = ((-14, 0), (14, 0), (23, 22), (22, 50), (4, 54), (-22, 47), (-22, 20))


def _fixed(point: Point | Array) -> tuple[int, int]:
    return round(point[0] * 16), round(point[1] * 16)  # OpenCV's sub-pixel coordinates


def _line(canvas: Array, a: Point | Array, b: Point | Array, colour: Colour, width: int) -> None:
    cv2.line(canvas, _fixed(a), _fixed(b), colour, width, cv2.LINE_AA, 4)


def _oval(
    canvas: Array, centre: Point, radii: Point, colour: Colour, arc: Point = (0, 360)
) -> None:
    cv2.ellipse(canvas, _fixed(centre), _fixed(radii), 0, *arc, colour, -1, cv2.LINE_AA, 4)


def _shape(canvas: Array, points: Sequence[Point | Array], colour: Colour) -> None:
    cv2.fillPoly(canvas, [np.array([_fixed(point) for point in points])], colour, cv2.LINE_AA, 4)


def _darker(colour: Colour, share: float) -> Colour:
    return round(colour[0] * share), round(colour[1] * share**1.2), round(colour[2] * share**1.2)


def _rounded(picture: Array, layer: Array, blur: float) -> None:
    """Lay `layer` over the picture, shaded towards its edges so that it looks solid."""
    brightest = reduce(np.maximum, cv2.split(layer))
    x, y, width, height = cv2.boundingRect(brightest)
    area = np.s_[max(y - 8, 0) : y + height + 8, max(x - 8, 0) : x + width + 8]
    mask = (brightest[area] > 25).astype(np.float32)
    light = 0.45 + 0.58 * cv2.GaussianBlur(mask, (0, 0), blur)
    cover = cv2.erode(mask, np.ones((2, 2)))[..., None]
    picture[area] = picture[area] * (1 - cover) + layer[area] * light[..., None] * cover


def _blank() -> Array:
    return np.zeros((HEIGHT, WIDTH, 3), np.uint8)


@cache
def room() -> Picture:
    """Return the picture of the empty room."""
    canvas = _blank()
    canvas[:] = np.linspace((214, 222, 226), (176, 186, 192), HEIGHT)[:, None]
    canvas[410:] = (128, 112, 96)
    canvas[60:230, 470:610] = (245, 245, 245)
    canvas[68:222, 478:602] = (140, 190, 235)
    _line(canvas, (540, 64), (540, 226), (245, 245, 245), 5)
    _line(canvas, (474, 145), (606, 145), (245, 245, 245), 5)
    for tip in ((520, 320), (545, 290), (572, 285), (598, 305), (610, 340)):
        _line(canvas, (562, 385), tip, (52, 120, 62), 13)
    _shape(canvas, [(532, 380), (592, 380), (584, 436), (540, 436)], (235, 232, 225))
    return canvas


def _face(layer: Array) -> None:
    _line(layer, (335, 185), (335, 216), _darker(_SKIN, 0.88), 36)
    _oval(layer, (335, 128), (48, 54), _HAIR)
    for side in (-1, 1):
        _oval(layer, (335 + side * 42, 146), (7, 12), _darker(_SKIN, 0.93))
    _oval(layer, (335, 143), (41, 55), _SKIN)
    _oval(layer, (335, 113), (42, 30), _HAIR, (180, 360))
    for side in (-1, 1):
        x = 335 + side * 17
        _oval(layer, (x, 137), (11, 7), _darker(_SKIN, 0.87))
        _oval(layer, (x, 138), (8, 4), (240, 236, 232))
        _oval(layer, (x, 138), (4, 4), (55, 38, 30))
        _line(layer, (x - side * 8, 127), (x + side * 10, 127), _HAIR, 3)
    _line(layer, (337, 142), (339, 157), _darker(_SKIN, 0.88), 3)
    _oval(layer, (335, 160), (8, 3), _darker(_SKIN, 0.76))
    _oval(layer, (335, 173), (15, 8), (165, 75, 75), (0, 180))
    _oval(layer, (335, 173), (12, 3), (245, 240, 235), (0, 180))


@cache
def _body() -> Picture:
    picture, layer = room().astype(np.float32), _blank()
    _shape(layer, [(274, 440), (396, 440), (402, 480), (268, 480)], (45, 60, 95))
    _shape(layer, [(262, 228), (315, 208), (355, 208), (408, 228), (396, 445), (274, 445)], _SHIRT)
    _line(layer, (426, 450), (426, 480), _SKIN, 30)
    _line(layer, (402, 245), (428, 355), _darker(_SHIRT, 0.93), 42)
    _line(layer, (428, 355), (426, 440), _darker(_SHIRT, 0.93), 36)
    _face(layer)
    _rounded(picture, layer, 9)
    return np.asarray(picture.clip(0, 255), np.uint8)


def _hand(wrist: Array, along: Array) -> Array:
    layer = _blank()
    across = np.array([-along[1], along[0]])

    def at(point: Point | Array) -> Array:
        return np.asarray(wrist + across * point[0] + along * point[1])

    _line(layer, at((0, -10)), at((0, 6)), _SKIN, 27)
    _shape(layer, [at(point) for point in _PALM], _SKIN)
    for root, tip, width in _FINGERS:
        _line(layer, at(root), at(tip), _SKIN, width)
        for share in (0.15, 0.45, 0.72):
            x, y = np.add(root, np.subtract(tip, root) * share)
            _line(layer, at((x - 4, y)), at((x + 4, y)), _darker(_SKIN, 0.88), 1)
    for a, b in (
        ((-19, 35), (10, 42)),
        ((-12, 25), (20, 37)),
        ((2, 6), (7, 24)),
        ((7, 24), (20, 35)),
    ):
        _line(layer, at(a), at(b), _darker(_SKIN, 0.86), 1)
    return layer


@lru_cache(maxsize=2)  # most frames repeat the one before, and drawing takes CPU from the model
def visitor(lift: float, swing: float) -> Picture:
    """Draw the visitor in the room.

    `lift` runs from 0 (arm down) to 1 (palm up); `swing` tilts the forearm, in radians.
    """

    def direction(angle: float) -> Array:  # 0 is down, and the arm opens outwards
        return np.array([-np.sin(angle), np.cos(angle)])

    forearm = 0.05 + lift * (np.pi - 0.2) + swing
    elbow = _SHOULDER + direction(0.2 + 0.5 * lift) * _UPPER_ARM
    wrist = elbow + direction(forearm) * _FOREARM
    picture, sleeve = _body().astype(np.float32), _blank()
    _line(sleeve, _SHOULDER, elbow, _darker(_SHIRT, 0.93), 42)
    _line(sleeve, elbow, wrist - direction(forearm) * 26, _SHIRT, 36)
    _rounded(picture, sleeve, 7)
    _rounded(picture, _hand(wrist, direction(forearm + 0.15 * lift + 0.5 * swing)), 3)
    drawn = np.asarray(cv2.GaussianBlur(picture, (0, 0), 0.8).clip(0, 255), np.uint8)
    drawn.flags.writeable = False
    return drawn
