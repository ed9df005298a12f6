"""Reads ViSpeak-Bench's annotations and prediction files."""

import os
import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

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
)

# In the order of the paper's Table 6.
CODES = {
    "Anomaly_Warning": "AW",
    "Visual_Interruption": "VI",
    "Humor_Reaction": "HR",
    "Visual_Wake-Up": "VW",
    "Visual_Termination": "VT",
    "Gesture_Understanding": "GU",
    "Visual_Reference": "VR",
}
REFERENCE = "Visual_Reference"
MARGIN_S = 2.0  # how long after a cue's end a reply is still in time


class Turn(Row):
    speaker: Annotated[str, one_of(["human", "gpt"])] = Field(alias="from")
    value: str
    time: Seconds
    timespan: tuple[float, Seconds] | None = None

    @field_validator("timespan")
    @classmethod
    def _in_order(cls, span: tuple[float, float] | None) -> tuple[float, float] | None:
        if span and span[1] < span[0]:
            raise ValueError("should not end before it starts")
        return span


class _Clip(Row):
    video: InsidePath
    video_start_time: Seconds | None = None
    video_end_time: Seconds | None = None

    @property
    def start(self) -> float:
        return self.video_start_time or 0.0

    @model_validator(mode="after")
    def _in_order(self) -> "_Clip":
        if self.video_end_time is not None and self.video_end_time < self.start:
            raise ValueError("video_end_time should not be before video_start_time")
        return self


class Timed(_Clip):
    """A row of one of the six subtasks in which the reply must come at the right time."""

    conversations: list[Turn] = Field(min_length=1)
    gesture: str = ""

    @property
    def last(self) -> Turn:
        return self.conversations[-1]

    @property
    def cue(self) -> tuple[float, float]:
        """The start and end of the visual cue, in seconds."""
        start, end = self.last.timespan or (self.last.time, self.last.time)
        return max(0.0, start), end

    @property
    def window(self) -> tuple[float, float]:
        """The first and last times at which a reply is in time, in seconds."""
        return self.cue[0], self.cue[1] + MARGIN_S

    @property
    def questions(self) -> list[Turn]:
        return [turn for turn in self.conversations[:-1] if turn.speaker == "human"]

    @property
    def scripted(self) -> str | None:
        """The answer that the agent is made to give before the cue."""
        return next((turn.value for turn in self.conversations[:-1] if turn.speaker == "gpt"), None)


class Pointed(_Clip):
    """A row of Visual_Reference: a multiple-choice question about something that is pointed at."""

    questions: str = Field(min_length=1)
    ans: Annotated[str, one_of(LETTERS)]
    ans_full: str = ""

    @property
    def options(self) -> list[str]:
        """The four options inside the question's text, or an empty list if it has none."""
        text = re.split(r"\r?\n\s*\n", self.questions)[0]
        found = re.search(r"\sA\. (.*)\sB\. (.*)\sC\. (.*)\sD\. (.*)", text, re.S)
        return [option.strip() for option in found.groups()] if found else []


class Prediction(Row):
    video: str
    text: str | None = None
    time: float | None = None


def key_of(subtask: str, video: str) -> str:
    """Return a case's key. It includes the subtask, since two subtasks share their videos."""
    name = os.path.normpath(unicodedata.normalize("NFC", video).strip().replace("\\", "/"))
    return f"{CODES[subtask]}/{name}"


def _stems(subtask: str) -> list[str]:
    return [subtask, f"{subtask}_v3"] if CODES[subtask] == "GU" else [subtask]


def read_cases(folder: Path) -> list[Case[Any]]:
    cases: dict[str, Case[Any]] = {}
    for subtask, code in CODES.items():
        if (path := find_file(folder, *(f"{stem}.json" for stem in _stems(subtask)))) is None:
            continue
        beside = path.parent.name == "annotations" and path.parent != folder
        root = path.parent.parent if beside else folder
        for where, content in listed(read_json(path), path):
            row = (
                checked(Pointed, content, where) if code == "VR" else checked(Timed, content, where)
            )
            if (key := key_of(subtask, row.video)) in cases:
                raise InputError(f"{where}: video {row.video!r:.80} is given twice; keep one row")
            moment = sum(row.cue) / 2 if isinstance(row, Timed) else row.video_end_time
            cases[key] = Case(key, subtask, code, place(root, row.video), row, moment)
    if not cases:
        raise InputError(
            f"{folder}: has no rows in annotations/Anomaly_Warning.json or the other six; "
            "give ViSpeak-Bench's folder"
        )
    return list(cases.values())


def read_predictions(folder: Path, subtask: str) -> list[Prediction] | None:
    """Return the predictions for `subtask` in `folder`, or None if it has no file."""
    paths = (folder / f"{stem}_output.json" for stem in _stems(subtask))
    if (path := next((path for path in paths if path.exists()), None)) is None:
        return None
    predictions = []
    for where, content in listed(read_json(path), path):
        entries = list(content.items()) if isinstance(content, dict) else []
        fewest = 1 if subtask == REFERENCE else 2
        if len(entries) != 1 or not isinstance(entries[0][1], list) or len(entries[0][1]) < fewest:
            raise InputError(f'{where}: should be {{"VIDEO": [text, time]}}; correct it')
        video, values = entries[0]
        given = dict(zip(("text", "time"), values[:fewest], strict=False))
        predictions.append(checked(Prediction, {"video": video, **given}, where))
    return predictions
