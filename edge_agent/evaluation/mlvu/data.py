"""Reads MLVU's dev and test sets."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field, model_validator

from edge_agent.errors import InputError
from edge_agent.evaluation.case import Case
from edge_agent.evaluation.choices import LETTERS
from edge_agent.evaluation.json_file import (
    InsidePath,
    Row,
    Seconds,
    checked,
    find_file,
    listed,
    one_of,
    place,
    read_json,
    read_rows,
)

_DEV = (
    "1_plotQA",
    "2_needle",
    "3_ego",
    "4_count",
    "5_order",
    "6_anomaly_reco",
    "7_topic_reasoning",
    "8_sub_scene",
    "9_summary",
)
_TEST = (("test_multi_choice_tasks.json", "test_question.json"), ("test_generation_tasks.json",))
CODES = {
    "plotQA": "PQA",
    "findNeedle": "NQA",
    "needleQA": "NQA",
    "ego": "ER",
    "count": "AC",
    "order": "AO",
    "anomaly_reco": "AR",
    "topic_reasoning": "TR",
    "tutorialQA": "TQA",
    "sportsQA": "SQA",
    "subPlot": "SSC",
    "sub_scene": "SSC",
    "summary": "VS",
}
GENERATED = ("SSC", "VS")


class _Key(Row):
    """A row of the test set's answer key, which was published separately from the questions."""

    question_id: str | None = None
    video: str = ""
    question: str = ""
    answer: str | None = None
    scoring_points: list[str] = Field(default_factory=list)


class Asked(_Key):
    """One MLVU question."""

    video: InsidePath
    duration: Seconds
    question: str  # one in the dev set is empty
    question_type: Annotated[str, one_of(CODES)]
    candidates: list[str] = Field(default_factory=list, max_length=len(LETTERS))

    @model_validator(mode="after")
    def _complete(self) -> "Asked":
        if CODES[self.question_type] not in GENERATED and len(self.candidates) < 2:
            raise ValueError("candidates should list the options")
        return self

    @property
    def right_letters(self) -> list[str]:
        """The letters of the right options. The answer may be among them twice, or not at all."""
        answer, options = (self.answer or "").strip(), [text.strip() for text in self.candidates]
        found = [LETTERS[index] for index, option in enumerate(options) if option == answer]
        return found or [letter for letter in LETTERS[: len(options)] if letter == answer]


@dataclass(frozen=True)
class Dataset:
    split: str
    cases: list[Case[Asked]]


def _files(folder: Path, split: str) -> list[Path]:
    names = [(f"{stem}.json",) for stem in _DEV] if split == "dev" else _TEST
    return [path for either in names if (path := find_file(folder, *either))]


def _videos(folder: Path) -> dict[str, list[Path]]:
    """Index the files under `folder` by name: rows give no folder, and downloads' layouts vary."""
    found = defaultdict(list)
    for depth in range(1, 5):
        for path in sorted(folder.glob("/".join("*" * depth))):
            found[path.name].append(path)
    return found


def _video(row: Asked, file: Path, folder: Path, videos: dict[str, list[Path]]) -> Path:
    """Return the path of a row's video, preferring the task's own folder.

    Different tasks use one name for different cuts of a film.
    """
    own = {file.stem, file.stem.partition("_")[2], row.question_type}
    others = {name for stem in _DEV for name in (stem, stem.partition("_")[2])} | CODES.keys()
    named = place(folder, row.video)
    paths = [named] if os.sep in row.video else videos.get(named.name, [])
    mine = [path for path in paths if path.parent.name in own]
    return [*mine, *(path for path in paths if path.parent.name not in others), named][0]


def _with_answers(rows: list[Asked], folder: Path) -> Iterator[Asked]:
    place_of_keys = find_file(folder, "test-ground-truth")
    paths = sorted(place_of_keys.glob("*.json")) if place_of_keys else []
    keys = [key for path in paths for key in read_rows(path, _Key) if key.answer is not None]
    by_id = {key.question_id: key for key in keys if key.question_id}
    by_text = {(key.video, key.question): key for key in keys}
    for row in rows:
        key = by_id.get(row.question_id or "") or by_text.get((row.video, row.question))
        given = key.model_dump(include={"answer", "scoring_points"}) if key else {}
        yield row.model_copy(update=given)


def read_dataset(folder: Path, split: str | None) -> Dataset:
    """Read `split` from `folder`. By default that is dev, unless only the test set is there."""
    split = split or ("test" if _files(folder, "test") and not _files(folder, "dev") else "dev")
    videos, cases = _videos(folder), dict[str, Case[Asked]]()
    for path in _files(folder, split):
        places = dict(listed(read_json(path), path))
        rows = [checked(Asked, raw, where) for where, raw in places.items()]
        rows = rows if split == "dev" else list(_with_answers(rows, folder))
        for number, (where, row) in enumerate(zip(places, rows, strict=True)):
            code = CODES[row.question_type]
            needed = "answer" if split == "dev" else "" if code in GENERATED else "question_id"
            if needed and getattr(row, needed) is None:
                raise InputError(f"{where}: {needed} is missing; add it")
            key = row.question_id if split == "test" and row.question_id else f"{code}_{number}"
            if key in cases:
                raise InputError(f"{where}: question_id {key!r:.60} is given twice; keep one row")
            video = _video(row, path, folder, videos)
            cases[key] = Case(key, row.question_type, code, video, row, None)
    if not cases:
        first = f"{_DEV[0]}.json" if split == "dev" else _TEST[0][0]
        raise InputError(
            f"{folder}: has no rows in {first} or the like; give MLVU's {split} folder"
        )
    return Dataset(split, list(cases.values()))
