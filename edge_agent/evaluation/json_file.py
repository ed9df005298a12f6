"""Reads annotations and predictions, with errors that name the file, the row and the field."""

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from edge_agent.errors import InputError
from edge_agent.files import write_text
from edge_agent.yaml_file import explain, read_typed_text

LARGEST_FILE = 64_000_000  # bytes
DEEPEST = 32
_SEARCH_DEPTH = 3  # folders below DATA_DIR


def _inside(name: str) -> str:
    """Return `name`, or raise ValueError if it leaves the data folder.

    Links are not resolved, so that a folder of videos may be a link to another disk.
    """
    path = os.path.normpath(name.strip().replace("\\", "/"))
    if re.match(r"/|\.\.(/|$)|[A-Za-z]+:/", path):
        raise ValueError("leaves the data folder; give a path inside it")
    if path == "." or "\0" in path:
        raise ValueError("should name a file")
    return name


InsidePath = Annotated[str, AfterValidator(_inside)]
Seconds = Annotated[float, Field(ge=0, le=1e6)]


def spelling(name: str) -> str:
    """Return `name` without case, spaces or punctuation, for lenient comparison."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def one_of(names: Iterable[str]) -> AfterValidator:
    """Return a validator that accepts any `spelling` of one of `names`, and gives that name."""
    known = {spelling(name): name for name in names}

    def named(given: str) -> str:
        if spelling(given) not in known:
            raise ValueError(f"should be one of {', '.join(known.values())}")
        return known[spelling(given)]

    return AfterValidator(named)


def place(folder: Path, name: str) -> Path:
    """Return the full path of the `InsidePath` `name` in `folder`."""
    return folder / os.path.normpath(name.strip().replace("\\", "/"))


class Row(BaseModel):
    """The base of every annotation and prediction row. Unknown keys are ignored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


_Row = TypeVar("_Row", bound=BaseModel)


def _parse(text: str, where: object) -> Any:
    too_deep = InputError(f"{where}: has over {DEEPEST} levels; check that it is the right file")
    try:
        content = json.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"{where}: is not valid JSON ({error}); correct it") from error
    level: list[Any] = [[content]]
    for _ in range(DEEPEST + 1):
        members = (m for box in level for m in (box.values() if isinstance(box, dict) else box))
        if not (level := [member for member in members if isinstance(member, list | dict)]):
            return content
    raise too_deep


def read_json(path: Path) -> Any:
    return _parse(read_typed_text(path, LARGEST_FILE), path)


def read_lines(path: Path) -> Iterator[tuple[str, Any]]:
    """Yield (location, content) for each line of a JSON Lines file. The location is for errors."""
    for number, line in enumerate(re.split(r"\r\n?|\n", read_typed_text(path, LARGEST_FILE)), 1):
        if line.strip():
            yield f"{path}, line {number}", _parse(line, f"{path}, line {number}")


def listed(content: Any, where: object) -> Iterator[tuple[str, Any]]:
    """Yield (location, row) for each row of `content`. Raise InputError unless it is a list."""
    if not isinstance(content, list):
        raise InputError(f"{where}: should hold one list of rows; check that it is the right file")
    for number, row in enumerate(content):
        yield f"{where}, row {number}", row


def checked(kind: type[_Row], content: Any, where: str) -> _Row:
    """Validate `content` as a `kind`, or raise an InputError that names `where` and the field."""
    if not isinstance(content, dict):
        raise InputError(f"{where}: should be an object, in braces; correct it")
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        problem = explain(error, kind)[1].replace(
            "hold `key: value` lines; check the indentation", "be an object, in braces"
        )
        raise InputError(f"{where}: {problem}{'' if ';' in problem else '; correct it'}") from error


def read_rows(path: Path, kind: type[_Row]) -> list[_Row]:
    return [checked(kind, row, where) for where, row in listed(read_json(path), path)]


def find_file(folder: Path, *names: str) -> Path | None:
    """Return the first of `names` in or a little below `folder`, since downloads' layouts vary."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder; give the benchmark's folder")
    for name in names:
        for depth in range(_SEARCH_DEPTH + 1):
            if found := sorted(folder.glob("*/" * depth + name)):
                return found[0]
    return None


def json_files(folder: Path) -> Iterator[tuple[Path, Any]]:
    """Yield the path and content of each JSON file in `folder`, except our own results."""
    for path in sorted(folder.glob("[!.]*.json")):
        if not (isinstance(content := read_json(path), dict) and "benchmark" in content):
            yield path, content


def write_json(path: Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=1) + "\n")
