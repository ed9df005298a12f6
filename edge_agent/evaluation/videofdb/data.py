"""Reads OpenVideoFDB's manifests, and says how each conversational dynamic is scored."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field, field_validator, model_validator

from edge_agent.errors import InputError
from edge_agent.evaluation.case import Case
from edge_agent.evaluation.journal import FOLDER
from edge_agent.evaluation.json_file import (
    InsidePath,
    Row,
    Seconds,
    checked,
    find_file,
    one_of,
    place,
    read_lines,
)

FLOW, GROUNDING = "conversational_flow", "semantic_grounding"


@dataclass(frozen=True)
class Dynamic:
    """How a dynamic is scored: its timing rule, the agent's expected role, and the judged axes."""

    timing: str | None = None
    role: str = "EXCHANGING"
    axes: tuple[str, ...] = ()  # the perception judge's axes, besides fluency


DYNAMICS = {
    ("Pause Handling", "perception"): Dynamic("stay-silent", "SILENT", (FLOW,)),
    ("Gaze Avoidance with Pause", "perception"): Dynamic("stay-silent", "SILENT", (FLOW,)),
    ("Adaptor Handling", "perception"): Dynamic("continue-speaking", "SPEAKER", (GROUNDING,)),
    ("Nonverbal Backchanneling", "perception"): Dynamic("continue-speaking", "SPEAKER", (FLOW,)),
    ("Nonverbal Interruption", "perception"): Dynamic(
        "yield-required", "YIELDING", (FLOW, GROUNDING)
    ),
    ("Face Emotion Display", "perception"): Dynamic(axes=(GROUNDING,)),
    ("Laughter", "perception"): Dynamic(axes=(GROUNDING,)),
    ("Nonverbal Backchanneling", "generation"): Dynamic(),
    ("Face Emotion Display", "generation"): Dynamic(),
    ("Laughter", "generation"): Dynamic(),
    ("Emotion Matching", "generation"): Dynamic(),
    ("Verbal Interruption", "generation"): Dynamic("yield-required", "YIELDING"),
    ("Turn-taking", "generation"): Dynamic("smooth-handoff"),
    ("Verbal Backchanneling", "generation"): Dynamic("backchannel-produced"),
}


class Word(Row):
    text: str
    start: float
    end: float


class Sample(Row):
    """One row of a manifest."""

    clip_id: str
    conversation_id: str
    bucket: Annotated[str, one_of(["perception", "generation"])]
    dynamic_type: Annotated[str, one_of(name for name, _ in DYNAMICS)]
    dynamic_start_s: Seconds
    dynamic_end_s: Seconds
    duration_s: float = Field(gt=0, le=3600)
    user_audio_path: InsidePath
    user_video_path: InsidePath
    system_prompt: str = ""
    agent_speaks_first: bool = False
    av_caption: str = ""
    user_words: list[Word] = Field(default_factory=list)
    partner_audio_path: InsidePath | None = None

    @property
    def dynamic(self) -> Dynamic:
        return DYNAMICS[self.dynamic_type, self.bucket]

    @field_validator("clip_id")
    @classmethod
    def _a_folder_name(cls, name: str) -> str:
        plain = name.isprintable() and not set(name) & set("/\\") and 0 < len(name.encode()) <= 200
        if not plain or name.startswith(".") or name == FOLDER:
            raise ValueError("should be a plain name, since it names a folder of the run")
        return name

    @model_validator(mode="after")
    def _sound(self) -> "Sample":
        if (self.dynamic_type, self.bucket) not in DYNAMICS:
            known = ", ".join(name for name, bucket in DYNAMICS if bucket == self.bucket)
            raise ValueError(f"dynamic_type should be one of these in its bucket: {known}")
        if self.dynamic_end_s < self.dynamic_start_s:
            raise ValueError("dynamic_end_s should not be before dynamic_start_s")
        return self


@dataclass(frozen=True)
class Manifest:
    path: Path
    root: Path  # the folder that its media paths are relative to
    cases: list[Case[Sample]]
    folders: dict[str, str]  # each case's folder in a run, by the case's key


def read_manifest(data: Path) -> Manifest:
    """Read the manifest at `data`, which is a file or a folder that holds one."""
    names = ("manifest.jsonl", "ovfdb_v1_reviewed.jsonl", "*.jsonl")
    path = data if data.is_file() else find_file(data, *names)
    if path is None:
        raise InputError(f"{data}: has no manifest; give OpenVideoFDB's folder, or a .jsonl file")
    rows: dict[str, Sample] = {}
    for where, raw in read_lines(path):
        row = checked(Sample, raw, where)
        if rows.setdefault(f"{row.clip_id}/{row.bucket}", row) is not row:
            raise InputError(f"{where}: clip_id is given twice in its bucket; keep one row")
    if not rows:
        raise InputError(f"{path}: has no rows; check that it is the right file")
    roots = [data] if data.is_dir() else [path.parent, path.parent / "..", Path()]
    held = (
        r for r in roots if any(place(r, row.user_audio_path).exists() for row in rows.values())
    )
    root, voices = next(held, roots[0]), defaultdict(set)
    cases, folders = [], {}
    for row in rows.values():
        voices[row.clip_id].add(row.user_audio_path)
    for key, row in rows.items():
        video, name = place(root, row.user_video_path), row.dynamic_type
        cases.append(
            Case(key, name, name, video, row, (row.dynamic_start_s + row.dynamic_end_s) / 2)
        )
        folders[key] = key.replace("/", "__") if len(voices[row.clip_id]) > 1 else row.clip_id
    return Manifest(path, root, cases, folders)
