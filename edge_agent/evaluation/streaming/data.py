"""Reads StreamingBench's question files, and result files, which add replies to them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from edge_agent.errors import InputError
from edge_agent.evaluation.case import Case
from edge_agent.evaluation.choices import LETTERS
from edge_agent.evaluation.json_file import (
    InsidePath,
    Row,
    checked,
    find_file,
    listed,
    one_of,
    place,
    read_json,
)

GROUPS = {
    "Real-time": {
        "Object Recognition": "OP",
        "Causal Reasoning": "CR",
        "Clips Summarize": "CS",
        "Attribute Recognition": "ATP",
        "Event Understanding": "EU",
        "Text-Rich Understanding": "TR",
        "Prospective Reasoning": "PR",
        "Spatial Understanding": "SU",
        "Action Recognition": "ACP",
        "Counting": "CT",
    },
    "Omni-source": {
        "Emotion Recognition": "ER",
        "Scene Understanding": "SCU",
        "Source Discrimination": "SD",
        "Multimodal Alignment": "MA",
    },
    "Contextual": {
        "Anomaly Context Understanding": "ACU",
        "Misleading Context Understanding": "MCU",
        "Sequential Question Answering": "SQA",
        "Proactive Output": "PO",
    },
}
CODES = {task: code for tasks in GROUPS.values() for task, code in tasks.items()}
# Each file, and how its videos' names end in upstream's copy and in ViSpeak's.
_FILES = {
    "real": ("real", "Real-Time_Visual_Understanding"),
    "omni": (),
    "sqa": ("sqa", "Sequential_Question_Answering"),
    "proactive": ("proactive", "Proactive_Output"),
}
_SHOWN = 4  # the most options that are shown; upstream leaves out any more


def seconds(stamp: str) -> int:
    """Convert a time stamp such as 00:02:05 to seconds."""
    return reduce(lambda total, part: total * 60 + int(part), stamp.split(":"), 0)


def _stamp(stamp: str) -> str:
    if not re.fullmatch(r"\s*[0-9]{1,6}(:[0-9]{1,6}){0,2}\s*", stamp):
        raise ValueError("should be a time such as 00:02:05")
    return stamp.strip()


Stamp = Annotated[str, AfterValidator(_stamp)]


class Asked(Row):
    """The fields that every question has."""

    task_type: Annotated[str, one_of(CODES)]
    question: str
    time_stamp: Stamp

    @property
    def at(self) -> int:
        return seconds(self.time_stamp)


class Choice(Asked):
    """A multiple-choice question."""

    options: list[str] = Field(min_length=2)
    answer: Annotated[str, one_of(LETTERS[:_SHOWN])]

    @property
    def lines(self) -> list[str]:
        if self.options[0].startswith("A."):
            return self.options[:_SHOWN]
        return [f"{LETTERS[n]}. {option}" for n, option in enumerate(self.options[:_SHOWN])]


class Proactive(Asked):
    """An instruction to give an output when a later moment comes."""

    ground_truth_time_stamp: Stamp
    ground_truth_output: str

    @property
    def due(self) -> int:
        return seconds(self.ground_truth_time_stamp)


class _Entry(Row):
    video_path: InsidePath
    questions: list[Any]


@dataclass(frozen=True)
class Item:
    """A question, with its video and its place in the question files."""

    asked: Choice | Proactive
    video: str
    file: str  # real, omni, sqa or proactive
    earlier: tuple[Choice, ...]  # the preceding questions, in a sequence of them
    raw: dict[str, Any] = field(repr=False)  # the question as it stands in its file

    @property
    def identity(self) -> tuple[object, ...]:
        """A key that is the same in every copy of the benchmark, and in a result file."""
        sample = re.search(r"sample_\d+", self.video)
        options = self.asked.options if isinstance(self.asked, Choice) else []
        told = (self.asked.task_type, self.asked.at, self.asked.question, *options)
        return sample[0] if sample else self.video, *told


def items_in(content: Any, path: Path, file: str) -> Iterator[tuple[str, Item]]:
    """Yield (location, item) for each question in a file's `content`."""
    for row, entries in listed(content, path):
        earlier: list[Choice] = []
        nested = isinstance(entries, list)
        for number, raw_entry in enumerate(entries if nested else [entries]):
            at = f"{row}, entry {number}" if nested else row
            entry = checked(_Entry, raw_entry, at)
            for index, raw in enumerate(entry.questions):
                where = f"{at}, question {index}"
                code = CODES[checked(Asked, raw, where).task_type]
                asked = (
                    checked(Proactive, raw, where) if code == "PO" else checked(Choice, raw, where)
                )
                yield where, Item(asked, entry.video_path, file, tuple(earlier), raw)
                earlier += [asked] if code == "SQA" and isinstance(asked, Choice) else []


def _video(item: Item, roots: list[Path]) -> Path:
    names = [item.video]
    for ours, theirs in (_FILES[item.file], _FILES[item.file][::-1]) if _FILES[item.file] else ():
        names.append(item.video.replace(f"_{ours}.", f"_{theirs}."))
    paths = [place(root, name) for root in roots for name in names]
    return next((path for path in paths if path.exists()), paths[0])


def read_files(folder: Path) -> tuple[dict[str, Any], list[Case[Item]]]:
    """Return the content of each question file by its short name, and the cases of them all."""
    contents, cases = {}, list[Case[Item]]()
    for file in _FILES:
        names = (f"questions_{file}{variant}.json" for variant in ("", "_stream", "_50"))
        if (path := find_file(folder, *names)) is None:
            continue
        contents[file] = read_json(path)
        for number, (_, item) in enumerate(items_in(contents[file], path, file)):
            task, asked = item.asked.task_type, item.asked
            moment = asked.due if isinstance(asked, Proactive) else asked.at
            video = _video(item, [path.parent, folder])
            cases.append(Case(f"{file}/{number}", task, CODES[task], video, item, moment))
    if not cases:
        raise InputError(
            f"{folder}: has no rows in questions_real.json or the other three; "
            "give StreamingBench's data folder"
        )
    return contents, cases
