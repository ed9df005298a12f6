"""Reads YAML that a person typed into a pydantic model, with errors that name the line."""

import codecs
import difflib
from pathlib import Path
from typing import Any, TypeVar, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from edge_agent.errors import InputError, brief

LARGEST_FILE = 1_000_000  # bytes
MOST_VALUES = 10_000  # counted after aliases are expanded
DEEPEST = 20
_SECRET = ("token", "camera.source", "webhook", "api_key", "chooser.url")

_Place = tuple[str | int, ...]


class Section(BaseModel):
    """A frozen, typed mapping that rejects unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


_Model = TypeVar("_Model", bound=BaseModel)


def read_typed_text(path: Path, largest: int = LARGEST_FILE) -> str:
    """Read a text file of at most `largest` bytes, saved as UTF-8, UTF-16 or Windows-1252."""
    try:
        with path.open("rb") as file:
            raw = file.read(largest + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({brief(error)}); check the path") from error
    if len(raw) > largest:
        raise InputError(f"{path}: is over {largest:,} bytes; check that it is the right file")
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if wide else ("utf-8-sig", "cp1252"):
        try:
            return raw.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path}: is not a text file; save it as UTF-8")


class _Document:
    """Converts YAML nodes to plain data, and records the line of each value.

    Scalars stay text until the model types them, so `no`, `010` and `1:30` are not misread.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._count = 0
        self.lines: dict[_Place, int] = {}

    def refuse(self, line: int | None, problem: str) -> InputError:
        return InputError(f"{self._path}{f', line {line}' if line else ''}: {problem}")

    def plain(self, node: yaml.Node, place: _Place = ()) -> Any:
        self._count += 1
        if self._count > MOST_VALUES or len(place) > DEEPEST:
            raise self.refuse(
                None, f"holds over {MOST_VALUES:,} values or {DEEPEST} levels; simplify it"
            )
        self.lines.setdefault(place, node.start_mark.line + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self.plain(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        mapping = {}
        for key, value in node.value:
            name, line = str(key.value).strip(), key.start_mark.line + 1
            if name in mapping:
                raise self.refuse(line, f"{name!r} is given twice; keep one")
            self.lines[(*place, name)] = line
            mapping[name] = self.plain(value, (*place, name))
        # A key with nothing after it, such as a section that is all commented out, is unset.
        return {name: value for name, value in mapping.items() if value is not None}


def _keys(model: type[BaseModel], prefix: str = "") -> list[str]:
    keys = []
    for name, field in model.model_fields.items():
        keys.append(prefix + name)
        for kind in (field.annotation, *getattr(field.annotation, "__args__", ())):
            if isinstance(kind, type) and not hasattr(kind, "__args__"):
                step = "NAME." if get_origin(field.annotation) is dict else ""
                keys += _keys(kind, f"{prefix}{name}.{step}") if issubclass(kind, BaseModel) else []
    return keys


def _nearest(place: _Place, model: type[BaseModel]) -> str:
    typed = ".".join(part for part in place if isinstance(part, str)).lower()

    def likeness(key: str) -> float:
        # The last part counts most, so a right key in the wrong section is found.
        pairs = ((typed.split(".")[-1], key.split(".")[-1], 2), (typed, key, 1))
        return sum(difflib.SequenceMatcher(None, a, b).ratio() * weight for a, b, weight in pairs)

    return max(_keys(model), key=likeness)


def explain(error: ValidationError, model: type[BaseModel]) -> tuple[_Place, str]:
    """Return the key path of the first problem in `error`, and a message that says what to do."""
    problems = error.errors()
    first = next((item for item in problems if item["type"] == "extra_forbidden"), problems[0])
    place = first["loc"]
    key = ".".join(map(str, place))
    if first["type"] == "extra_forbidden":
        return place, f"unknown key {key!r}; the nearest known one is {_nearest(place, model)!r}"
    if first["type"] == "missing":
        return place, f"{key} is missing; add it"
    if first["type"] == "model_type":
        return place, f"{key or 'the file'} should hold `key: value` lines; check the indentation"
    value = first["input"]
    # An error reaches the journal, where a token or a camera's password must not.
    shown = isinstance(value, str | int | float) and not key.endswith(_SECRET)
    given = f" is {value!r:.60}, but" if shown else ""
    rule = first["msg"].removeprefix("Input ").removeprefix("Value error, ")
    return place, f"{key}{given} {rule[0].lower()}{rule[1:].split(', unable')[0]}".strip()


def read_yaml(path: Path, model: type[_Model]) -> _Model:
    """Read the YAML file at `path` as a `model`. Raise InputError, with the line, if invalid."""
    document = _Document(path)
    try:
        root = yaml.compose(read_typed_text(path).replace("\xa0", " "), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        remedy = "check the indentation and quotes"
        if "'\\t'" in str(error.problem):
            remedy = "use spaces, not tabs"
        raise document.refuse(line, f"not valid YAML ({error.problem}); {remedy}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise document.refuse(None, f"not valid YAML ({brief(error)}); check the file") from error
    content = None if root is None else document.plain(root)
    try:
        return model.model_validate({} if content is None else content)
    except ValidationError as error:
        place, problem = explain(error, model)
        raise document.refuse(document.lines.get(place), problem) from error
