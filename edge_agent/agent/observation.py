"""What an observer tells the agent about one frame."""

from dataclasses import dataclass

from edge_agent.config import Watch


@dataclass(frozen=True)
class Finding:
    """A watch whose score has stayed above its threshold for long enough."""

    name: str
    watch: Watch
    episode: float  # when it was first found; the same for as long as one event lasts


@dataclass(frozen=True)
class Observation:
    scores: dict[str, float]
    ms: dict[str, float]
    alerts: tuple[Finding, ...] = ()  # each is reported once, on the frame that sets it off
    remarks: tuple[Finding, ...] = ()  # each is offered on every frame, while its score is high
    suspicious: bool = False  # a score is high, and has yet to hold
