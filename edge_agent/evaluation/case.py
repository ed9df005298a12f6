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
    """One thing to be played to the model, and scored."""

    key: str
    subtask: str
    code: str  # the subtask's short name
    video: Path
    row: _Row
    moment: float | None  # worth a thumbnail; None is the middle of the video

    @property
    def digest(self) -> str:
        """So that a row which was edited since a run is played again."""
        return hashlib.sha256(repr(self.row).encode(errors="replace")).hexdigest()[:16]


@dataclass(frozen=True)
class Answer:
    text: str | None = None  # None is silence
    time: float | None = None  # in the video
    delay_s: float | None = None  # from then until this device had its first token


class Record(BaseModel):
    """What became of one case."""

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
    case: Case[Any]
    right: bool | None  # None where nothing here can tell
    outcome: str  # a word or two
    said: str | None = None
    expected: str = ""
    asked: str = ""
    time: float | None = None
    window: tuple[float, float] | None = None  # in which a reply is in time
    cue: tuple[float, float] | None = None
    speech: Sequence[tuple[float, float]] = ()
    remark: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    ours: Sequence[Sequence[str]]
    others: Sequence[Sequence[str]] = ()  # baselines and published rows
    note: str = ""


@dataclass(frozen=True)
class Scores:
    figures: dict[str, Any]  # for results.json
    tables: Sequence[Table]
    headline: Mapping[str, float | None]  # what two runs are compared by
    verdicts: Sequence[Verdict]
    notes: Sequence[str] = ()
    files: Mapping[str, object] = field(default_factory=dict)  # more JSON, by its place in a run


@dataclass(frozen=True)
class Scoring:
    folder: Path  # of the predictions
    records: Records  # empty for predictions that were made elsewhere
    official: bool = False
    judge: Judge | None = None


def relay(events: Events, offset: float, event: Event) -> None:
    """Passes on an event of the agent's, whose time began `offset` into the case's video."""
    if event["type"] != "start":
        keys = {key: value for key, value in event.items() if key not in ("type", "source", "t")}
        events(event["type"], event["t"] + offset, **keys)


def number(value: float | None, places: int = 2) -> str:
    return "-" if value is None else f"{value:.{places}f}"


def hundredths(share: float | None) -> float | None:
    return None if share is None else 100 * share


def percent(share: float | None, places: int = 1) -> str:
    return number(hundredths(share), places)


def span(interval: Interval | None, scale: float = 100, places: int = 0) -> str:
    return "-".join(number(scale * end, places) for end in interval) if interval else "-"


def by_subtask(cases: Sequence[Case[_Row]]) -> dict[str, list[Case[_Row]]]:
    groups: dict[str, list[Case[_Row]]] = {}
    for case in cases:
        groups.setdefault(case.subtask, []).append(case)
    return groups
