"""What an observer tells the agent about one frame."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from edge_agent.config import Watch
from edge_agent.messages import Frame


@dataclass(frozen=True)
class Finding:
    """A watch whose score has stayed above its threshold for long enough."""

    name: str
    watch: Watch
    episode: float  # when it was first found; constant for as long as one event lasts


@dataclass(frozen=True)
class Observation:
    """A frame's scores, the milliseconds of each stage, and the watches that fire."""

    scores: dict[str, float]
    ms: dict[str, float]
    alerts: tuple[Finding, ...] = ()  # each is reported once, on the frame that triggers it
    remarks: tuple[Finding, ...] = ()  # each is offered on every frame, while its score is high
    suspicious: bool = False  # a score is above its threshold, but not yet for `hold_s`
    rests_until: Mapping[str, float] = field(default_factory=dict)  # when each watch may next fire


class Observer(Protocol):
    """Scores frames. It is given no visit, so a conversation cannot change its scores."""

    def observe(self, frame: Frame, between: Callable[[], None] = ...) -> Observation:
        """Score `frame`. `between` is called between stages, and may raise to cancel the frame."""
