"""Puts a table's row into short sentences that keep each cell's words."""

import re
from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import Any

from edge_agent.config.hours import names_days
from edge_agent.config.sentences import finished, is_sentence, listed
from edge_agent.facts.columns import Column, is_known
from edge_agent.facts.topics import names

_Cell = tuple[Column, str]
_STOREY = re.compile(
    r"(?:(?:lower|upper) )?ground|first|second|third|fourth|fifth|sixth|top|\d+(?:st|nd|rd|th)",
    re.IGNORECASE,
)
_MAYBE_PLURAL = re.compile(
    r"[^s]s\b|\b(?:and|people|children|men|women|staff|police)\b|[&/,(:]|\s-"
)
_CODE = re.compile(r"[A-Z]{0,2}[-.]?\d[\w.]*|[A-Z]{1,2}")


def row_fact(columns: Sequence[Column], values: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """Return a row's text, and the other keys of its Fact."""
    cells = _cells(columns, values)
    keys: dict[str, Any] = {
        "aliases": "\n".join(_take(cells, "aliases")),
        "questions": "\n".join(_take(cells, "questions")),
        "translations": {
            role.split()[1]: " ".join(_take(cells, role))
            for role in dict.fromkeys(column.role for column, _ in cells)
            if role.startswith("language ")
        },
    }
    label = " ".join(_take(cells, "label"))
    if len(cells) > 1 and cells[0][1].endswith("?") and not keys["questions"]:
        keys["questions"] = cells.pop(0)[1]
    if not cells:
        return "", keys
    whole = cells[0][0].role == "text" or (len(cells) == 1 and cells[0][0].role != "subject")
    if whole or (keys["questions"] and cells[0][0].role == "notes"):
        text = " ".join(finished(part) for part in _parts(cells))
        return f"{label}: {text}" if label and not names(text, label) else text, keys | {
            "label": label
        }
    subject = _subject(cells)
    return _about(subject, cells), keys | {"label": label or subject}


def _cells(columns: Sequence[Column], values: Sequence[str]) -> list[_Cell]:
    if len(values) > len(columns) > 1:
        # The last cell had commas and no quotes.
        last = len(columns) - 1
        values = [*values[:last], ", ".join(filter(None, values[last:]))]
    cells: list[_Cell] = []
    for number, (column, value) in enumerate(zip_longest(columns, values)):
        column = column or Column()
        row_number = column.role == "index" and not number and value.rstrip(".").isdecimal()
        merged = cells and cells[-1] == (column, value)
        if value and not row_number and not merged:
            cells.append((column, value))
    return cells


def _take(cells: list[_Cell], role: str) -> list[str]:
    taken = [value for column, value in cells if column.role == role]
    cells[:] = [cell for cell in cells if cell[0].role != role]
    return taken


def _subject(cells: list[_Cell]) -> str:
    """Take from `cells` the words that name the row."""
    roles = [column.role for column, _ in cells]
    if roles[0] in ("first name", "last name"):
        return " ".join(_take(cells, "first name") + _take(cells, "last name"))
    # A first column such as "Floor" or "Phone" gives way to one such as "Name".
    filed_under = is_known(cells[0][0].header) and "subject" in roles
    column, value = cells.pop(roles.index("subject") if filed_under else 0)
    is_code = column.role != "subject" and column.header and _CODE.fullmatch(value)
    return f"{column.header} {value}" if is_code else value


def _about(subject: str, cells: list[_Cell]) -> str:
    if names_days(subject):
        times = [value if column.role == "hours" else "" for column, value in cells]
        parts = [time for time in times if time] + _parts(
            [c for c in cells if c[0].role != "hours"]
        )
        return finished(f"{subject} {', '.join(part.removeprefix('Open ') for part in parts)}")
    first, *rest = [finished(part) for part in _parts(cells)] or [""]
    if not first:
        return finished(subject)
    if cells[0][0].role == "floor" and first.startswith("On "):
        # A colon suits any subject, where a verb would have to agree with it.
        lead = f"{subject}{':' if _MAYBE_PLURAL.search(subject) else ' is'} on {first[3:]}"
    elif is_sentence(first) and subject.lower() in first.lower():
        lead = first
    elif ": " in first or is_sentence(subject):
        lead = f"{finished(subject)} {first}"
    else:
        lead = f"{subject.rstrip(':')}: {first}"
    return " ".join([lead, *rest])


def _parts(cells: list[_Cell]) -> list[str]:
    """Return a phrase for each cell, or for the cells that make up hours together."""
    parts: list[str] = []
    timing = {"days": "times", "opens": "times", "closes": "times", "hours": "times", "day": "day"}
    for kind, group in groupby(cells, lambda cell: timing.get(cell[0].role)):
        run = list(group)
        if kind == "day":
            parts.append(_week(run))
        elif kind == "times":
            parts.append(_times(run))
        else:
            parts += [_phrase(column, value) for column, value in run]
    return parts


def _week(cells: list[_Cell]) -> str:
    days = []
    for value, group in groupby(cells, lambda cell: cell[1]):
        headers = [column.header for column, _ in group]
        order = "".join(header[:2].lower() for header in headers)
        in_a_row = len(headers) > 2 and order in "motuwethfrsasumotuwethfrsa"
        days.append(f"{headers[0]} to {headers[-1]}" if in_a_row else " and ".join(headers))
        days[-1] += f" {value}"
    return listed("", days)


def _times(cells: list[_Cell]) -> str:
    roles = [column.role for column, _ in cells]
    if len(cells) == 1 or not any(re.search(r"\d", value) for _, value in cells):
        values = dict.fromkeys(value for _, value in cells)
        if [value.lower() for value in values] == ["closed"]:
            return cells[0][1]
        return ". ".join(_phrase(column, value) for column, value in cells)
    if ("opens" in roles) != ("closes" in roles):
        return ". ".join(_phrase(column, value) for column, value in cells)
    words = [f"to {value}" if column.role == "closes" else value for column, value in cells]
    opens = any(column.header.lower().startswith("open") for column, _ in cells)
    return f"{'Open' if opens else 'Times:'} {' '.join(words)}"


def _phrase(column: Column, value: str) -> str:
    header = column.header.replace("_", " ")
    header = header[:1].upper() + header[1:]
    if column.role in ("notes", "text"):
        return value
    if column.role == "floor":
        storey = re.sub(r"(?i) floor$", "", value)
        if _STOREY.fullmatch(storey):
            return f"On the {storey.lower()} floor"
        if re.fullmatch(r"(?i)(?:level|floor) \S+", value):
            return f"On {value}"
        if header.isalpha() and _CODE.fullmatch(value):
            return f"On {header.lower()} {value}"
    if value.lower().startswith(header.lower().rstrip(".")) and len(header) > 2:
        return value
    if column.role == "place" and _CODE.fullmatch(value):
        return f"{header} {value}"
    return f"{header} {value}" if header.endswith("?") else f"{header}: {value}"
