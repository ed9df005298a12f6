"""Reads YAML that a person typed into a pydantic model, with errors that name the line."""

import codecs
import difflib
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from edge_agent.errors import InputError, brief

LARGEST_FILE = 1_000_000  # bytes
LARGEST_YAML = 5_000_000  # bytes, with room for a directory of facts
MOST_VALUES = 200_000  # counted after aliases are expanded
DEEPEST = 20
_SECRET = ("token", "camera.source", "webhook", "api_key", "chooser.url")

_Place = tuple[str | int, ...]
# Reads a list in its own way, and returns each item with its line.
ListReader = Callable[["Document", yaml.Node], list[tuple[int, Any]]]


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


class Document:
    """Converts YAML nodes to plain data, and records the line of each value.

    Scalars stay text until the model types them, so `no`, `010` and `1:30` are not misread.
    """

    def __init__(self, path: Path, text: str, readers: Mapping[_Place, ListReader]) -> None:
        self._path = path
        self._readers = readers
        self.source = re.split(r"\r\n|[\r\n\x85\u2028\u2029]", text)
        self.lines: dict[_Place, int] = {}

    def refuse(self, line: int | None, problem: str) -> InputError:
        return InputError(f"{self._path}{f', line {line}' if line else ''}: {problem}")

    def line_of(self, place: _Place) -> int | None:
        """Return the line of the value at `place`, or else of the nearest one that holds it."""
        holders = (place[:length] for length in range(len(place), 0, -1))
        return next(filter(None, map(self.lines.get, holders)), self.lines.get(place))

    def check_size(self, root: yaml.Node) -> None:
        """Refuse a document that is too large or too deep once its aliases are expanded."""
        waiting, count = [(root, 0)], 1
        while waiting:
            node, depth = waiting.pop()
            if isinstance(node, yaml.CollectionNode):
                count += len(node.value)
                paired = isinstance(node, yaml.MappingNode)
                children = [part for pair in node.value for part in pair] if paired else node.value
                waiting += [(child, depth + 1) for child in children]
            if count > MOST_VALUES or depth > DEEPEST:
                raise self.refuse(
                    None, f"holds over {MOST_VALUES:,} values or {DEEPEST} levels; simplify it"
                )

    def plain(self, node: yaml.Node, place: _Place = ()) -> Any:
        self.lines.setdefault(place, node.start_mark.line + 1)
        if place in self._readers:
            items = self._readers[place](self, node)
            self.lines |= {(*place, index): line for index, (line, _) in enumerate(items)}
            return [item for _, item in items] or None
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


def _compose(text: str) -> yaml.Node | None:
    """Parse with libyaml where it is installed, and leave the errors to PyYAML's clearer words."""
    if yaml.__with_libyaml__:
        # libyaml's own composer recurses in C, where deep nesting would crash the process.
        class Loader(yaml.composer.Composer, yaml.CSafeLoader):
            def __init__(self, stream: str) -> None:
                yaml.CSafeLoader.__init__(self, stream)
                yaml.composer.Composer.__init__(self)

        with suppress(yaml.YAMLError):
            return Loader(text).get_single_node()
    return yaml.SafeLoader(text).get_single_node()


def _remedy(error: yaml.MarkedYAMLError, source: list[str]) -> str:
    if "'\\t'" in str(error.problem):
        return "use spaces, not tabs"
    line = error.problem_mark.line if error.problem_mark else 0
    near = "\n".join(source[max(0, line - 1) : line + 1])
    if re.search(r"^\s*[*•]", near, re.MULTILINE):
        return "begin each item with `- `, and quote any that holds `: ` or ` #`"
    if "mapping values" in str(error.problem) or re.search(r"\w #\w", near):
        return "check the indentation, and quote any text that holds `: ` or ` #`"
    return "check the indentation and quotes"


def read_yaml(
    path: Path, model: type[_Model], readers: Mapping[_Place, ListReader] | None = None
) -> _Model:
    """Read the YAML file at `path` as a `model`. Raise InputError, with the line, if invalid.

    `readers` take over the lists at their key paths.
    """
    text = read_typed_text(path, LARGEST_YAML).replace("\xa0", " ")
    document = Document(path, text, readers or {})
    try:
        root = _compose(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        remedy = _remedy(error, document.source)
        raise document.refuse(line, f"not valid YAML ({error.problem}); {remedy}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise document.refuse(None, f"not valid YAML ({brief(error)}); check the file") from error
    content = None
    if root is not None:
        document.check_size(root)
        content = document.plain(root)
    try:
        return model.model_validate({} if content is None else content)
    except ValidationError as error:
        place, problem = explain(error, model)
        raise document.refuse(document.line_of(place), problem) from error
