"""Writes a video with the gate's landmarks and gestures drawn on it."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from edge_agent.arrays import Array, Picture
from edge_agent.files import new_file
from edge_agent.landmarks import Landmarks
from edge_agent.messages import Frame, GateResult, Pointing

_HEIGHT = 540  # pixels; fixed, so that the drawing is legible whatever the clip's size
_CAPTION_S = 1.2
_BODY = ((15, 13, 11, 12, 14, 16), (11, 23, 24, 12))
_HAND = (
    (0, 1, 2, 3, 4),
    (0, 5, 6, 7, 8),
    (9, 10, 11, 12),
    (13, 14, 15, 16),
    (0, 17, 18, 19, 20),
    (5, 9, 13, 17),
)
_GREEN, _YELLOW, _BLUE, _WHITE = (60, 220, 120), (255, 210, 40), (70, 170, 255), (255, 255, 255)


def _pixels(points: Array) -> Array:
    return np.asarray(np.clip(points[..., :2], -10, 10) * _HEIGHT, np.int32)


def _draw_landmarks(canvas: Picture, seen: Landmarks, pointing: Pointing | None) -> None:
    if seen.body is not None:
        lines = [_pixels(seen.body.points[list(chain)]) for chain in _BODY]
        cv2.polylines(canvas, lines, False, _GREEN, 2, cv2.LINE_AA)
    for hand in seen.hands:
        lines = [_pixels(hand.points[list(chain)]) for chain in _HAND]
        cv2.polylines(canvas, lines, False, _YELLOW, 2, cv2.LINE_AA)
    if seen.head is not None:
        turn = np.sin(np.radians([seen.head.yaw, seen.head.pitch])) * seen.head.size
        ends = _pixels(np.array([seen.head.mouth, seen.head.mouth + turn])).tolist()
        cv2.circle(canvas, ends[0], 4, _BLUE, -1, cv2.LINE_AA)
        cv2.line(canvas, ends[0], ends[1], _BLUE, 2, cv2.LINE_AA)
    if pointing is not None and pointing.direction is not None:
        ends = _pixels(
            np.array([pointing.tip, np.add(pointing.tip, np.multiply(pointing.direction, 0.3))])
        ).tolist()
        cv2.arrowedLine(canvas, ends[0], ends[1], _WHITE, 2, cv2.LINE_AA)


def _caption(canvas: Picture, line: int, text: str, colour: tuple[int, int, int]) -> None:
    font, y = cv2.FONT_HERSHEY_SIMPLEX, 32 + 38 * line
    (width, _), _ = cv2.getTextSize(text, font, 0.8, 2)
    canvas[y - 26 : y + 10, 6 : 22 + width] //= 4
    cv2.putText(canvas, text, (14, y), font, 0.8, colour, 2, cv2.LINE_AA)


def write_overlay(path: Path, looks: Iterable[tuple[Frame, GateResult | None]]) -> None:
    """Write an annotated video of the frames that the gate processed, at the clip's own times."""
    captions: list[tuple[float, str]] = []
    form = {".mkv": "matroska", ".mov": "mov"}.get(path.suffix.lower(), "mp4")
    with new_file(path) as draft, draft.open("wb") as file, av.open(file, "w", form) as container:
        stream = container.add_stream("libx264", options={"preset": "veryfast"})
        stream.codec_context.time_base = Fraction(1, 1000)
        for frame, result in looks:
            if result is None:
                continue
            if frame.t == 0:
                height, width = frame.picture.shape[:2]
                stream.width, stream.height = (
                    max(2, 2 * round(width / height * _HEIGHT / 2)),
                    _HEIGHT,
                )
            canvas = np.asarray(cv2.resize(frame.picture, (stream.width, _HEIGHT)), np.uint8)
            if result.landmarks is not None:
                _draw_landmarks(canvas, result.landmarks, result.pointing)
            captions = [(t, kind) for t, kind in captions if frame.t - t < _CAPTION_S]
            captions += [(frame.t, gesture.kind) for gesture in result.gestures]
            _caption(canvas, 0, f"{frame.t:.2f} s", _WHITE)
            for line, (_, kind) in enumerate(captions, 1):
                _caption(canvas, line, kind, _YELLOW)
            picture = av.VideoFrame.from_ndarray(canvas, format="rgb24")
            picture.pts = round(frame.t * 1000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
