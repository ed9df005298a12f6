"""Reads OVO-Bench's annotations, as one query for each question or probe."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, model_validator

from edge_agent.errors import InputError
from edge_agent.evaluation.case import Case
from edge_agent.evaluation.choices import LETTERS, question_with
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

GROUPS = {
    "backward": ("EPM", "ASI", "HLD"),
    "realtime": ("OCR", "ACR", "ATR", "STU", "FPD", "OJR"),
    "forward": ("REC", "SSR", "CRR"),
}
GROUP_OF = {task: group for group, tasks in GROUPS.items() for task in tasks}
_YES_OR_NO = "Answer Yes or No."


class _Any(Row):
    id: int
    task: Annotated[str, one_of(GROUP_OF)]
    video: InsidePath


class _Choice(Row):
    realtime: Seconds
    question: str
    options: list[str] = Field(min_length=2, max_length=len(LETTERS))
    gt: int = Field(ge=0)  # `answer` is often worded otherwise, and sometimes wrong

    @model_validator(mode="after")
    def _among_them(self) -> "_Choice":
        if self.gt >= len(self.options):
            raise ValueError(f"gt should be below {len(self.options)}, the number of options")
        return self


class _Probe(Row):
    realtime: Seconds


class _Count(_Probe):
    count: int = Field(ge=0)


class _Whether(_Probe):
    type: int = Field(ge=0, le=1)


class _Step(_Whether):
    step: str


class _Repetitions(Row):
    activity: str
    test_info: list[_Count]


class _Steps(Row):
    test_info: list[_Step]


class _Clues(Row):
    question: str
    test_info: list[_Whether]


@dataclass(frozen=True)
class Query:
    """One question, asked `at` seconds into the video. A forward task has one for each `probe`."""

    id: int
    probe: int | None
    at: float
    prompt: str
    expected: str  # a letter, a count, Yes or No
    options: tuple[str, ...]
    raw: dict[str, Any] = field(repr=False)  # the annotation row that it came from


def key_of(number: int, probe: int | None) -> str:
    """Return a query's key, which is also the name of upstream's pre-cut clip."""
    return str(number) if probe is None else f"{number}_{probe}"


def _probes(task: str, raw: Any, where: str) -> list[tuple[float, str, str]]:
    if task == "REC":
        row = checked(_Repetitions, raw, where)
        prompt = f"How many times has this been done so far: {row.activity}? Give only the number."
        return [(probe.realtime, prompt, str(probe.count)) for probe in row.test_info]
    if task == "SSR":
        return [
            (
                p.realtime,
                f"Is this being done right now: {p.step}? {_YES_OR_NO}",
                ("No", "Yes")[p.type],
            )
            for p in checked(_Steps, raw, where).test_info
        ]
    clues = checked(_Clues, raw, where)
    prompt = f"{clues.question}\nDo the latest frames show enough to answer that? {_YES_OR_NO}"
    return [(probe.realtime, prompt, ("No", "Yes")[probe.type]) for probe in clues.test_info]


def _queries(head: _Any, raw: Any, where: str) -> list[Query]:
    if GROUP_OF[head.task] == "forward":
        probes = enumerate(_probes(head.task, raw, where))
        return [Query(head.id, index, *probe, (), raw) for index, probe in probes]
    row = checked(_Choice, raw, where)
    lines = [f"{LETTERS[index]}. {option};" for index, option in enumerate(row.options)]
    prompt = question_with(row.question, lines, between=" ")
    return [Query(head.id, None, row.realtime, prompt, LETTERS[row.gt], tuple(row.options), raw)]


def read_cases(folder: Path) -> list[Case[Query]]:
    path = find_file(folder, "ovo_bench_new.json", "ovo_bench.json")
    cases, seen = [], set()
    for where, raw in listed(read_json(path), path) if path else ():
        head = checked(_Any, raw, where)
        if head.id in seen:
            raise InputError(f"{where}: id {head.id} is given twice; keep one row")
        seen.add(head.id)
        roots = (folder, path.parent if path else folder)
        whole = [place(root / sub, head.video) for root in roots for sub in ("", "src_videos")]
        for query in _queries(head, raw, where):
            key = key_of(query.id, query.probe)
            paths = [*whole, *(root / "chunked_videos" / f"{key}.mp4" for root in roots)]
            video = next((path for path in paths if path.exists()), paths[0])
            cases.append(Case(key, head.task, head.task, video, query, query.at))
    if not cases:
        raise InputError(
            f"{folder}: has no rows in ovo_bench_new.json; give OVO-Bench's data folder"
        )
    return cases
