"""Wraps MediaPipe's pose, hand and face models, with landmarks in whole-picture coordinates."""

import math
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from edge_agent.arrays import Array, Picture
from edge_agent.landmarks import Body, Hand, Head, distinct
from edge_agent.sources import figure

Window = tuple[int, int, int, int]  # left, top, right and bottom, in pixels

_NOTHING = np.zeros((64, 64, 3), np.uint8)
_MOST_HANDS = 4  # so that bystanders' idle hands do not take every slot
_SMALLEST_FACE = 40  # pixels across; below that its angles are noise
# Indices of landmarks in the face mesh.
_CHEEKS, _FOREHEAD, _CHIN, _LIPS = (234, 454), 10, 152, 13


@contextmanager
def _muted() -> Iterator[None]:
    """Discard native stderr output. MediaPipe's start-up messages are noise, and have no switch."""
    sys.stderr.flush()
    saved = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


class _Crop:
    def __init__(self, picture: Picture, window: Window | None) -> None:
        height, width = picture.shape[:2]
        left, top, right, bottom = window or (0, 0, width, height)
        if left >= width or top >= height:  # the resolution has changed
            left = top = 0
        self.picture = np.ascontiguousarray(picture[top:bottom, left:right])
        self._scale = np.array(self.picture.shape)[[1, 0, 1]] / height
        self._origin = np.array([left, top, 0]) / height

    def points(self, landmarks: Any) -> Array:
        return np.asarray([(p.x, p.y, p.z) for p in landmarks] * self._scale + self._origin)


class Finders:
    """Runs MediaPipe's models, each of which tracks its subject from one call to the next."""

    def __init__(self) -> None:
        warnings.filterwarnings("ignore", "SymbolDatabase.GetPrototype")
        with _muted():
            from mediapipe.python.solutions import face_mesh, hands, pose  # slow to import

            # Smoothing would flatten a quick wave, and it assumes 30 frames a second.
            self._pose = pose.Pose(smooth_landmarks=False)
            self._static_pose = pose.Pose(static_image_mode=True)
            self._hands = hands.Hands(max_num_hands=_MOST_HANDS)
            self._face = face_mesh.FaceMesh()
            self._models = (self._pose, self._static_pose, self._hands, self._face)
            # A drawn visitor warms up every model, and an empty picture then resets their tracking.
            for picture in (figure.visitor(1, 0), _NOTHING):
                for model in self._models:
                    model.process(picture)

    def close(self) -> None:
        for model in self._models:
            model.close()

    def body(self, picture: Picture, *, afresh: bool = False) -> Body | None:
        """Find a body: the same person as last time while they are in view, unless `afresh`."""
        found = (self._static_pose if afresh else self._pose).process(picture).pose_landmarks
        if found is None:
            return None
        aspect = picture.shape[1] / picture.shape[0]
        return Body(np.array([(p.x * aspect, p.y, p.visibility) for p in found.landmark]))

    def release_body(self) -> None:
        """Reset the pose model's tracking, so that the next call to `body` searches again."""
        self._pose.process(_NOTHING)

    def hands(self, picture: Picture, window: Window | None) -> list[Hand]:
        """Return the hands inside `window`, or in the whole picture if it is None."""
        crop = _Crop(picture, window)
        result = self._hands.process(crop.picture)
        pairs = zip(result.multi_hand_landmarks or (), result.multi_handedness or (), strict=True)
        # MediaPipe names hands as if the picture were a mirror.
        return distinct(
            [
                Hand(crop.points(found.landmark), side.classification[0].label == "Left")
                for found, side in pairs
            ]
        )

    def head(self, picture: Picture, window: Window | None) -> Head | None:
        """Return the pose of a head inside `window`, or None if no face is large enough."""
        crop = _Crop(picture, window)
        faces = self._face.process(crop.picture).multi_face_landmarks
        if not faces:
            return None
        chosen = (faces[0].landmark[index] for index in (*_CHEEKS, _FOREHEAD, _CHIN, _LIPS))
        right, left, forehead, chin, lips = crop.points(chosen)
        across, down = left - right, chin - forehead
        if np.linalg.norm(across) * len(picture) < _SMALLEST_FACE:
            return None
        return Head(
            yaw=math.degrees(math.atan2(across[2], math.hypot(*across[:2]))),
            pitch=math.degrees(math.atan2(down[2], math.hypot(*down[:2]))),
            mouth=lips[:2],
            size=float(np.linalg.norm(across)),
        )
