"""A benchmark's cases, the model's answers to them, and their scores."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from edge_agent.agent.events import Events
from edge_agent.evaluation.judge import Judge
from edge_agent.evaluation.stats import Interval
from edge_agent.messages import Event

_Row = TypeVar("_Row")


@dataclass(frozen=True, eq=False)
class Case(Generic[_Row]):
    """One benchmark row, to be played to the model and scored."""

    key: str
    subtask: str
    code: str  # the subtask's short name
    video: Path
    row: _Row
    moment: float | None  # the time of the thumbnail, in seconds; None is the middle of the video

    @property
    def digest(self) -> str:
        """A hash of the row, so that one which was edited since a run is played again."""
        return hashlib.sha256(repr(self.row).encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class Answer:
    """The model's response to one case."""

    text: str | None = None  # None is silence
    time: float | None = None  # seconds into the video
    delay_s: float | None = None  # seconds from `time` until this device had its first token


class Record(BaseModel):
    """The stored outcome of playing one case."""

    key: str
    digest: str
    answer: Answer = Answer()
    error: str | None = None  # why it could not be played
    seconds: float = 0
    events: list[Event] = []
    thumbnail: str = ""  # a JPEG, in base 64


Records = Mapping[str, Record]


@dataclass(frozen=True)
class Verdict:
    """How one case was scored, with what the report shows of it."""

    case: Case[Any]
    right: bool | None  # None if it cannot be scored as right or wrong
    outcome: str  # a word or two
    said: str | None = None
    expected: str = ""
    asked: str = ""
    time: float | None = None
    # The span of video seconds in which a reply is in time.
    window: tuple[float, float] | None = None
    cue: tuple[float, float] | None = None
    speech: Sequence[tuple[float, float]] = ()
    remark: str = ""


@dataclass(frozen=True)
class Table:
    """A table of results, with this run's rows in `ours`."""

    title: str
    header: Sequence[str]
    ours: Sequence[Sequence[str]]
    others: Sequence[Sequence[str]] = ()  # baselines and published rows
    note: str = ""


@dataclass(frozen=True)
class Scores:
    """Everything that a benchmark's scorer returns."""

    figures: dict[str, Any]  # for results.json
    tables: Sequence[Table]
    headline: Mapping[str, float | None]  # the figures by which two runs are compared
    verdicts: Sequence[Verdict]
    notes: Sequence[str] = ()
    # More JSON files, by their paths in the run's folder.
    files: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Scoring:
    """The inputs and options of a benchmark's scorer."""

    folder: Path  # where the predictions are
    records: Records  # empty for predictions that were made elsewhere
    official: bool = False
    judge: Judge | None = None


def relay(events: Events, offset: float, event: Event) -> None:
    """Re-emit an agent's event, shifted by `offset` seconds into the case's video time."""
    if event["type"] != "start":
        keys = {key: value for key, value in event.items() if key not in ("type", "source", "t")}
        events(event["type"], event["t"] + offset, **keys)


def number(value: float | None, places: int = 2) -> str:
    """Format `value`, or return "-" for None."""
    return "-" if value is None else f"{value:.{places}f}"


def hundredths(share: float | None) -> float | None:
    """Convert a share from 0 to 1 to a percentage, and keep None."""
    return None if share is None else 100 * share


def percent(share: float | None, places: int = 1) -> str:
    return number(hundredths(share), places)


def span(interval: Interval | None, scale: float = 100, places: int = 0) -> str:
    """Format an interval as "low-high", multiplied by `scale`, or return "-" for None."""
    return "-".join(number(scale * end, places) for end in interval) if interval else "-"


def by_subtask(cases: Sequence[Case[_Row]]) -> dict[str, list[Case[_Row]]]:
    groups: dict[str, list[Case[_Row]]] = {}
    for case in cases:
        groups.setdefault(case.subtask, []).append(case)
    return groups
