"""Body, hand and head landmarks, and the measurements that gesture rules use.

Points are in picture heights, with x to the right and y down. Rules divide by the body's or the
hand's own size, so that distance and resolution do not matter.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge_agent.arrays import Array

SIDES = (0, 1)  # the person's own left and right
_VISIBLE = 0.5
_TORSO_IN_SHOULDERS = 1.7
_LONGEST_ARM = 2.8  # shoulder widths; a real one is under 2
_SMALLEST_BODY = 0.025  # shoulder width in picture heights
_TALKING_SIZE = 0.1
_UPRIGHT = math.tan(math.radians(40))


def distance(a: Array, b: Array) -> float:
    return math.dist(a, b)


@dataclass(frozen=True)
class Body:
    """One person's pose landmarks. `side` is 0 for their own left and 1 for their right."""

    points: Array  # MediaPipe's 33, each x, y and visibility
    # Whether the picture is changing round each hand. Landmarks jitter even where it is not.
    stirring: tuple[bool, bool] = (True, True)

    def _at(self, index: int) -> Array:
        return np.asarray(self.points[index, :2])

    def shoulder(self, side: int) -> Array:
        return self._at(11 + side)

    def elbow(self, side: int) -> Array:
        return self._at(13 + side)

    def wrist(self, side: int) -> Array:
        return self._at(15 + side)

    def hand(self, side: int) -> Array:
        return (self._at(17 + side) + self._at(19 + side)) / 2

    def sees_wrist(self, side: int) -> bool:
        return bool(self.points[15 + side, 2] > _VISIBLE)

    @property
    def nose(self) -> Array:
        return self._at(0)

    @property
    def mouth(self) -> Array:
        return (self._at(9) + self._at(10)) / 2

    @cached_property
    def neck(self) -> Array:
        return (self.shoulder(0) + self.shoulder(1)) / 2

    @cached_property
    def hips(self) -> Array:
        return (self._at(23) + self._at(24)) / 2

    @cached_property
    def size(self) -> float:
        """The shoulder width, or its estimate from the torso if the person is turned sideways."""
        width = distance(self.shoulder(0), self.shoulder(1))
        return max(width, distance(self.neck, self.hips) / _TORSO_IN_SHOULDERS, 1e-3)

    @property
    def plausible(self) -> bool:
        """Whether the proportions are human. MediaPipe also finds bodies in furniture."""
        arms = (
            distance(self.shoulder(side), self.elbow(side))
            + distance(self.elbow(side), self.wrist(side))
            for side in SIDES
            if self.sees_wrist(side)
        )
        return self.size > _SMALLEST_BODY and max(arms, default=0) < _LONGEST_ARM * self.size

    @property
    def upright(self) -> bool:
        """Whether the torso is within 40 degrees of vertical, with the shoulders on top."""
        across, down = self.hips - self.neck
        return bool(abs(across) < _UPRIGHT * down)

    @property
    def faces_us(self) -> bool:
        """Whether the person is within talking distance, with head and chest facing the camera."""
        right_ear, left_ear = self.points[[8, 7], 0]
        margin = 0.15 * (left_ear - right_ear)
        chest = self.shoulder(0)[0] - self.shoulder(1)[0]
        turned = right_ear + margin < self.nose[0] < left_ear - margin and chest > 0.6 * self.size
        return bool(turned and self.size > _TALKING_SIZE)

    def arm_up(self, side: int) -> bool:
        """Return True if that wrist is visible and the hand is at about chest height or above."""
        return self.sees_wrist(side) and self.height_of(self.hand(side)) > -0.8

    @property
    def arm_is_up(self) -> bool:
        return any(map(self.arm_up, SIDES))

    def owns(self, hand: "Hand") -> bool:
        """Return True if `hand` is at one of this body's wrists.

        A hidden wrist's position is only a rough guess, so the hand may be further from it.
        """
        return any(
            distance(hand.wrist, self.wrist(side))
            < (0.5 if self.sees_wrist(side) else 1) * self.size + hand.size
            for side in SIDES
            if not self.borrows(hand, side)
        )

    def borrows(self, hand: "Hand", side: int) -> bool:
        """Return True if the pose model has wrongly joined this arm to a neighbour's `hand`.

        The sign is an open palm, further out than the shoulder, whose handedness is not `side`.
        """
        outward = (hand.wrist - self.shoulder(side)) @ (self.shoulder(side) - self.neck)
        plain = all(hand.straight) and hand.facing > 0.8
        return bool(outward > 0 and plain and hand.right != bool(side))

    def height_of(self, point: Array) -> float:
        """Return the height of `point` above the shoulders, in shoulder widths."""
        return float(self.neck[1] - point[1]) / self.size


@dataclass(frozen=True)
class Hand:
    """One hand's landmarks."""

    points: Array  # MediaPipe's 21, each x, y and depth
    right: bool  # as it looks in the picture, so a mirror swaps it

    @property
    def wrist(self) -> Array:
        return np.asarray(self.points[0, :2])

    @cached_property
    def centre(self) -> Array:
        return np.asarray(self.points[[0, 5, 9, 13, 17], :2].mean(axis=0))

    @cached_property
    def tips(self) -> Array:
        """The mean position of the four fingertips, without the thumb."""
        return np.asarray(self.points[[8, 12, 16, 20], :2].mean(axis=0))

    @cached_property
    def size(self) -> float:
        """The distance from wrist to middle knuckle, corrected for foreshortening."""
        length, width = (distance(self.points[a], self.points[b]) for a, b in ((0, 9), (5, 17)))
        return max(length, 1.2 * width, 1e-3)

    @property
    def is_near(self) -> bool:
        """Whether the hand is large enough in the picture to tell small movements from jitter."""
        return self.size > 0.055

    def span(self, a: int, b: int) -> float:
        """Return the distance between landmarks `a` and `b`, in hand sizes."""
        return distance(self.points[a], self.points[b]) / self.size

    @cached_property
    def straight(self) -> tuple[bool, ...]:
        """Which of the index, middle, ring and little fingers are held out."""

        def held_out(root: int) -> bool:
            joints = self.points[root : root + 4]
            bones = float(np.linalg.norm(np.diff(joints, axis=0), axis=1).sum())
            reach = distance(self.points[0], joints[3]) / distance(self.points[0], joints[0])
            return distance(joints[0], joints[3]) > 0.88 * bones and reach > 1.45

        return tuple(held_out(root) for root in (5, 9, 13, 17))

    @cached_property
    def thumb_tucked(self) -> bool:
        """Whether the thumb is folded across the palm, as when showing four."""
        across = self.points[5, :2] - self.points[17, :2]
        return bool((self.points[4, :2] - self.points[17, :2]) @ across < 0.8 * (across @ across))

    @cached_property
    def tilt(self) -> float:
        """How far the hand points away from straight up, in degrees."""
        x, y = self.points[9, :2] - self.wrist
        return abs(math.degrees(math.atan2(x, -y)))

    @cached_property
    def facing(self) -> float:
        """About 1 when the palm faces the camera, 0 edge on, and -1 for the back of the hand."""
        index, little = self.points[5] - self.points[0], self.points[17] - self.points[0]
        normal = np.cross(index, little)
        towards = float(normal[2] / (np.linalg.norm(normal) + 1e-12))
        return -towards if self.right else towards


def distinct(hands: list[Hand]) -> list[Hand]:
    """Return `hands` without duplicates, keeping the larger of each pair.

    MediaPipe sometimes reports one hand twice, and the smaller has then lost a finger.
    """
    hands = sorted(hands, key=lambda hand: -np.ptp(hand.points[:, :2], axis=0).sum())
    return [
        hand
        for index, hand in enumerate(hands)
        if all(distance(hand.centre, other.centre) > 0.6 * hand.size for other in hands[:index])
    ]


@dataclass(frozen=True)
class Head:
    """A face's orientation, mouth position and width."""

    yaw: float  # degrees
    pitch: float
    mouth: Array
    size: float  # from cheek to cheek


@dataclass(frozen=True)
class Landmarks:
    """The body, hands and head found in the frame at `t` seconds."""

    t: float
    body: Body | None = None
    hands: tuple[Hand, ...] = ()
    head: Head | None = None

    @property
    def somebody(self) -> bool:
        return bool(self.body or self.hands or self.head)

    @property
    def facing(self) -> bool:
        """Whether the person faces the camera, judged by the body or, without one, the head."""
        return self.body.faces_us if self.body else bool(self.head and abs(self.head.yaw) < 30)

    def is_raised(self, hand: Hand, lowest: float = -0.6) -> bool:
        """Return True if `hand` is at chest height or above, or if no body is near it.

        `lowest` is the fingertips' least height above the shoulders, in shoulder widths.
        """
        body = self.body
        if body is None or distance(hand.wrist, body.neck) > 2.5 * body.size:
            return True
        return body.height_of(hand.tips) > lowest
