"""What the gate tells the agent."""

from dataclasses import dataclass, field

import numpy as np

from edge_agent.arrays import Picture
from edge_agent.landmarks import Hand, Landmarks

_SMALLEST_REGION = 0.3  # of the picture's height
_CLEARANCE = 0.04  # past the fingertip, or the model describes the finger
_HALF_ANGLE = 0.6  # as a tangent: the region is as wide as this cone is at its middle


@dataclass(frozen=True)
class Pointing:
    """A fingertip and a unit direction, in picture heights. At the camera there is no direction."""

    tip: tuple[float, float]
    direction: tuple[float, float] | None

    def region(self, picture: Picture) -> Picture:
        """The part of the picture that lies ahead of the finger, as far as the edge."""
        if self.direction is None:
            return picture
        size = np.array(picture.shape[1::-1]) / len(picture)
        direction = np.array(self.direction)
        tip = np.clip(self.tip + _CLEARANCE * direction, 0, size)
        reach = float((np.where(direction > 0, size - tip, tip) / (np.abs(direction) + 1e-9)).min())
        across = np.abs(direction[::-1]) * _HALF_ANGLE
        half = np.maximum(
            reach / 2 * np.maximum(np.abs(direction), 2 * across), _SMALLEST_REGION / 2
        )
        centre = tip + direction * reach / 2
        left, top = (np.maximum(centre - half, 0) * len(picture)).astype(int)
        right, bottom = ((centre + half) * len(picture)).astype(int) + 1
        return np.ascontiguousarray(picture[top:bottom, left:right])


@dataclass(frozen=True)
class Gesture:
    kind: str
    began: float
    hand: Hand | None = None  # that made it, if its fingers were seen
    pointing: Pointing | None = None

    @property
    def details(self) -> dict[str, object]:
        """Further keys of its event."""
        if self.pointing is None:
            return {}
        tip, direction = self.pointing.tip, self.pointing.direction
        return {
            "tip": [round(value, 3) for value in tip],
            "direction": direction and [round(value, 3) for value in direction],
        }


@dataclass(frozen=True)
class GateResult:
    """What the gate made of one frame."""

    somebody: bool
    gestures: tuple[Gesture, ...] = ()
    moving: bool = False
    dropped: bool = False  # a body has just gone down suddenly
    sank: bool = False  # so has something whose pose is not known
    stooping: bool = False  # the tracked body is not upright
    hand_up: bool = False  # where it could wave
    pointing: Pointing | None = None
    landmarks: Landmarks | None = field(default=None, compare=False)
