"""The plain data that crosses layers: frames, the gate's results, speech, model output, events.

Times are in seconds since the source's first frame.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np

from edge_agent.arrays import Floats, Picture
from edge_agent.landmarks import Hand, Landmarks

_SMALLEST_REGION = 0.3  # of the picture's height
_CLEARANCE = 0.04  # past the fingertip, or the model describes the finger
_HALF_ANGLE = 0.6  # as a tangent: the region is as wide as this cone is at its middle

GESTURES = (
    *("wave", "stop_palm", "head_shake", "head_nod", "crossed_arms", "finger_wag", "shush"),
    *(f"count_{count}" for count in range(6)),
    *("victory", "ok", "thumb_up", "thumb_down", "finger_heart", "point", "push", "pull"),
    *("swipe_left", "swipe_right", "swipe_up", "swipe_down", "zoom_in", "zoom_out"),
)

Event = dict[str, Any]  # as docs/events.md defines them
Sink = Callable[[Event], None]


class Frame:
    """A timestamped picture. It is made on first use, because most frames are never looked at."""

    def __init__(self, t: float, make: Callable[[], Picture]) -> None:
        self.t = t
        self._make = make

    @cached_property
    def picture(self) -> Picture:
        return self._make()

    def at(self, t: float) -> "Frame":
        """Return the same picture with another timestamp."""
        return Frame(t, lambda: self.picture)

    def changed(self, change: Callable[[Picture], Picture]) -> "Frame":
        """Return a frame that applies `change` to this one's picture on first use."""
        return Frame(self.t, lambda: change(self.picture))


class Attention(Enum):
    """What the agent asks the gate to look for."""

    ASLEEP = auto()  # anybody's wave, and a fall
    AWAKE = auto()  # every gesture of the visitor
    EVERYTHING = auto()  # every gesture of anybody


@dataclass(frozen=True)
class Pointing:
    """A fingertip and a unit direction, in picture heights. At the camera there is no direction."""

    tip: tuple[float, float]
    direction: tuple[float, float] | None

    def region(self, picture: Picture) -> Picture:
        """Return the part of the picture that lies ahead of the finger, as far as the edge."""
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
    """A recognised gesture, and when it began."""

    kind: str
    began: float
    hand: Hand | None = None  # that made it, if its fingers were seen
    pointing: Pointing | None = None

    @property
    def details(self) -> dict[str, object]:
        """The further keys of this gesture's event."""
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
    person: int | None = None  # during a visit; it changes when somebody else takes their place


class Listening(Enum):
    """What the agent asks the turn detector to transcribe."""

    OFF = auto()  # nothing, since nobody is talking to the kiosk
    QUIET = auto()  # each turn, once it pauses
    OVER_VOICE = auto()  # each turn as it goes, since it may be an interruption


@dataclass(frozen=True)
class Speech:
    """A spoken turn so far. Its text is empty until it is transcribed, and if it held no words."""

    t: float
    began: float
    ended: float
    text: str = ""
    final: bool = False
    ms: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Embedding:
    """A text as unit vectors: its whole meaning, what it is about, and each of its tokens."""

    sentence: Floats
    subject: Floats
    tokens: Floats


@dataclass(frozen=True)
class Reading:
    """What the sentence encoder makes of a visitor's words. Each number is a probability."""

    text: str
    intents: dict[str, float]
    aspects: dict[str, float]  # what is asked for: a place, a time, a price…
    languages: dict[str, float]
    follows: float  # that it leans on the turn before
    unanswered: float  # a logit, for there being no fact for such a question
    embedding: Embedding
    importance: Floats  # of each token to the question; they add up to 1

    def chance(self, *intents: str) -> float:
        """Return the probability that the turn has one of these intents."""
        return sum(self.intents.get(intent, 0.0) for intent in intents)

    def likeliest(self, *intents: str) -> str:
        """Return the likeliest of these intents, or of all."""
        return max(intents or self.intents, key=lambda intent: self.intents.get(intent, 0.0))


@dataclass(frozen=True)
class FrameScores:
    """The model's scores for a frame, and the milliseconds that each stage took."""

    scores: dict[str, float]
    ms: dict[str, float]
    hidden: dict[str, Floats] = field(default_factory=dict)  # the state behind each score
    # How much has been encoded again, in pictures, since one was encoded whole. Above 0, parts of
    # earlier frames stood in, and `exact` would give other scores.
    drift: float = 0.0


@dataclass(frozen=True)
class ReplyStarted:
    """The model started a reply by itself, giving up any that it was writing."""

    task: str


@dataclass(frozen=True)
class Token:
    """One token of the reply. Its text is empty when it is only part of a character."""

    text: str
    ms: float | None = None  # what it took, if it had a step to itself


@dataclass(frozen=True)
class ReplyEnded:
    """The model has finished its reply."""


ModelOutput = FrameScores | ReplyStarted | Token | ReplyEnded
