"""Reads `labels.json`, which lists a folder's clips and what happens in them (docs/clips.md)."""

import json
import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError, field_validator, model_validator

from edge_agent.errors import InputError
from edge_agent.yaml_file import explain, read_typed_text

LABELS = "labels.json"


def tidy(kind: str) -> str:
    """Normalise a label's kind, so that "Thumb up." becomes `thumb_up`."""
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFKC", kind).strip(" .\t\r\n").lower())


class _Named(BaseModel):
    @field_validator("kind", check_fields=False)
    @classmethod
    def _tidy(cls, kind: str | None) -> str | None:
        return kind and tidy(kind)


class Label(_Named):
    """One labelled event, with its start and end in seconds."""

    kind: str = Field(min_length=1)
    start: float = Field(ge=0, allow_inf_nan=False)
    end: float = Field(allow_inf_nan=False)

    @model_validator(mode="after")
    def _in_order(self) -> "Label":
        if self.end < self.start:
            raise ValueError("should not end before it starts")
        return self


class _Row(_Named):
    file: str = Field(min_length=1)
    events: list[Label] | None = None
    kind: str | None = None
    transcript: str | None = None


@dataclass(frozen=True)
class Item:
    """A clip, or a still picture, with its labelled events."""

    path: str
    labels: tuple[Label, ...]
    still: bool = False


def read_labels(folder: Path) -> list[Item]:
    """Return the clips and stills in the folder's `labels.json`, skipping speech recordings."""
    path = folder / LABELS
    try:
        rows = json.loads(read_typed_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON ({error}); correct it") from error
    if not isinstance(rows, list):
        raise InputError(f"{path}: should hold one list, with an entry for each clip")
    items = []
    for number, content in enumerate(rows, 1):
        where = f"{path}, entry {number}"
        if not isinstance(content, dict):
            raise InputError(f'{where}: should be an object with "file" and "events"')
        try:
            row = _Row.model_validate(content)
        except ValidationError as error:
            raise InputError(f"{where}: {explain(error, _Row)[1]}") from error
        file = os.path.normpath(row.file.strip().replace("\\", "/"))
        if os.path.isabs(file) or file.split("/")[0] == "..":
            raise InputError(f"{where}: file leaves the folder; give a path inside {folder}")
        if row.events is not None:
            items.append(Item(str(folder / file), tuple(row.events)))
        elif row.kind is not None:
            held = () if row.kind == "none" else (Label(kind=row.kind, start=0, end=1),)
            items.append(Item(str(folder / file), held, still=True))
        elif row.transcript is None:
            raise InputError(f'{where}: has no "events"; add them, or [] if nothing happens')
    if not items:
        raise InputError(f"{path}: lists no clips; add an entry for each")
    return items
