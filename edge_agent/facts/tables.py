"""Finds a table's header, sections and rows among its titles, notes and gaps."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest

from edge_agent.config.hours import names_days
from edge_agent.config.sentences import finished, is_sentence, listed, tidy, unwrapped
from edge_agent.facts.columns import Column, Row, column, is_known
from edge_agent.facts.row_words import row_fact
from edge_agent.facts.sourced import SourcedFact, sourced
from edge_agent.facts.topics import is_general, under_topic

_HEADER_WITHIN = 12  # rows that hold anything
_NOTHING = re.compile(
    r"[-\u2013\u2014=_:.\s]*|n/a|#(?:N/A|REF!|VALUE!|NAME\?|DIV/0!)", re.IGNORECASE
)
_HTML_TAG = re.compile(r"</?(?:a|b|i|u|p|em|strong|span|div|font)(?: [^<>]*)?>", re.IGNORECASE)
_TOTAL = re.compile(r"(?:grand |sub-?)?totals?:?", re.IGNORECASE)
_UNIT = re.compile(r"[(\[]?(?:[£$€%]|GBP|USD|EUR|k?m|k?g|mins?|minutes|h|hh:mm)[)\]]?")
_A_VALUE = re.compile(
    r"\d|[.!]\s|@|^(?:yes|free|closed|ground|first|second|third|basement|upstairs|downstairs"
    r"|near|next|behind|beside|opposite|in|on|at|by|the)\b",
    re.IGNORECASE,
)
_A_PLACE = re.compile(
    r"\b(?:floor|level|wing|building|terminal|block|basement|zone)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class _Entry:
    """A row with its columns and its section. A note on a row of its own has no columns."""

    row: Row
    columns: tuple[Column, ...]
    section: str

    @property
    def is_a_day(self) -> bool:
        named = any(column.role == "subject" for column in self.columns[1:])
        return bool(self.columns) and not named and names_days(self.row.cells[0])


def table_facts(
    rows: Sequence[Row], origin: str, topic: str = "", headed: bool = False
) -> Iterator[SourcedFact]:
    """Yield a fact for each row, with `origin` and the row's number as its origin.

    `topic` is the sheet's name or the heading above. `headed` says that the first row is a header.
    """
    rows = _without_gaps(rows)
    start = 0 if headed else _header_index(rows)
    above = rows[:start] if start is not None else []
    titles = [row.cells[0] for row in above if len(_filled(row)) == 1]
    topic = next((name for name in (*titles[:1], topic) if not is_general(name)), "")
    header = rows[start].cells if start is not None and rows else []
    entries = list(_entries(rows if start is None else rows[start + 1 :], header))
    named = Counter(name for name, _ in {(entry.row.cells[0], entry.section) for entry in entries})
    for (is_a_day, section), run in groupby(entries, lambda entry: (entry.is_a_day, entry.section)):
        if is_a_day:
            yield from _timetable(list(run), origin, section or topic)
            continue
        for entry in run:
            text, keys = row_fact(entry.columns, entry.row.cells)
            subject = entry.row.cells[0]
            if _A_PLACE.search(section) and section.lower() not in text.lower():
                text = f"{text} {finished(section)}"
            elif section and (named[subject] > 1 or is_known(subject)):
                text, keys["label"] = under_topic(section, text), f"{section} {subject}"
            yield from sourced(f"{origin} {entry.row.number}", text, **keys)


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def _cell(text: str) -> str:
    text = _HTML_TAG.sub("", re.sub(r"(?i)<br ?/?>", "\n", text))
    text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)
    lines = text.splitlines()
    text = listed("", [line for _, line in unwrapped(lines)]) if len(lines) > 1 else tidy(text)
    return "" if _NOTHING.fullmatch(text) else text


def _without_gaps(rows: Sequence[Row]) -> list[Row]:
    """Tidy the cells, and drop empty rows, and empty columns at the left."""
    tidied = (
        Row(row.number, [_cell(cell) for cell in row.cells]) for row in rows if any(row.cells)
    )
    kept = [row for row in tidied if any(row.cells)]
    wide = [row for row in kept if len(_filled(row)) > 1]
    margin = min((row.cells.index(_filled(row)[0]) for row in wide), default=0)
    return [
        Row(
            row.number, row.cells[margin:] if wide and not any(row.cells[:margin]) else _filled(row)
        )
        for row in kept
    ]


def _is_plainly_a_header(row: Row) -> bool:
    cells = _filled(row)
    known = sum(map(is_known, cells))
    values = sum(bool(_A_VALUE.search(cell)) for cell in cells if not is_known(cell))
    dated = any(column(cell).role == "day" for cell in cells[:2]) and known < len(cells) - 1
    return known >= 2 and known > 2 * values and not dated


def _header_index(rows: Sequence[Row]) -> int | None:
    top = rows[:_HEADER_WITHIN]
    widths = [len(_filled(row)) for row in rows[:200]]
    if max(widths, default=0) <= 1:
        return next((n for n, row in enumerate(top[:4]) if is_known(row.cells[0])), None)
    plain = next((n for n, row in enumerate(top) if _is_plainly_a_header(row)), None)
    # Beneath rows as wide as itself, it heads a second table.
    if plain is not None and sum(width >= max(3, widths[plain]) for width in widths[:plain]) < 2:
        return plain
    wide = (n for n in range(len(top)) if widths[n] > 1 and widths[n] >= max(widths) - 1)
    index = next(wide, None)
    return index if index is not None and _could_head(rows[index], rows[index + 1 : 200]) else None


def _could_head(row: Row, below: Sequence[Row]) -> bool:
    """Say whether a row of unusual words is unlike the rows below it, as a header is."""
    cells = _filled(row)
    if not below or names_days(cells[0]) or any(map(_A_VALUE.search, cells)):
        return False
    if any(len(cell.split()) > 4 or cell.endswith(".") for cell in cells) or cells[0][-1] == "?":
        return False
    columns = zip_longest(row.cells, *(other.cells for other in below), fillvalue="")
    unlike = False
    for name, *values in columns:
        if name and (values := [value for value in values if value]):
            if name in values:
                return False
            valued = sum(bool(_A_VALUE.search(value)) or len(value) > 40 for value in values)
            unlike |= is_known(name) or valued > 0.7 * len(values)
    return unlike


def _entries(rows: Sequence[Row], header: list[str]) -> Iterator[_Entry]:
    columns = tuple(map(column, header))
    one_column = all(len(_filled(row)) == 1 for row in rows) and len(header) <= 1
    section = subject = ""
    for index, row in enumerate(rows):
        cells = _filled(row)
        after_gap = not index or rows[index - 1].number + 1 < row.number or not subject
        if cells == [name for name in header if name] or _TOTAL.fullmatch(cells[0]):
            continue
        if header and not index and all(map(_UNIT.fullmatch, cells)):
            units = zip_longest(header, row.cells, fillvalue="")
            names = [f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in units]
            columns = tuple(map(column, names))
        elif _is_plainly_a_header(row) and after_gap and (index or all(map(is_known, cells))):
            above = [] if index else header  # the second line of a header
            header = [name or old for name, old in zip_longest(row.cells, above, fillvalue="")]
            columns = tuple(map(column, header))
        elif len(cells) == 1 and (row.cells[0] or one_column):
            subject = ""
            if one_column or is_sentence(cells[0]) or len(cells[0].split()) > 6:
                yield _Entry(Row(row.number, cells), (), "" if one_column else section)
            else:
                section = cells[0].strip("-=*:# ")
        else:
            # An empty first cell, or a ditto mark, means the subject above.
            roles = [each.role for each in columns]
            named_later = "subject" in roles[1:] and roles[0] not in ("subject", "category", "days")
            if row.cells[0] not in ("", '"', "〃") or named_later or roles[:1] == ["index"]:
                subject = row.cells[0]
            yield _Entry(
                replace(row, cells=[subject, *row.cells[1:]]), columns or (Column(),), section
            )


def _timetable(entries: list[_Entry], origin: str, topic: str) -> Iterator[SourcedFact]:
    """Make a fact of rows that each give a day, or one for each column if those name places."""
    columns, origin = entries[0].columns, f"{origin} {entries[0].row.number}"
    places = [
        n for n, each in enumerate(columns) if n and not is_known(each.header) and each.header
    ]
    if len(places) > 1 and len(places) == len(columns) - 1:
        for n in places:
            given = [entry.row.cells for entry in entries if any(entry.row.cells[n : n + 1])]
            days = [f"{cells[0]} {cells[n]}" for cells in given]
            text = finished(listed(columns[n].header, days)) if days else ""
            yield from sourced(origin, text, label=columns[n].header)
        return
    days = [row_fact(entry.columns, entry.row.cells)[0].rstrip(".") for entry in entries]
    topic = topic or (columns[places[0]].header if places else "Opening hours")
    yield from sourced(origin, finished(listed(topic, days)), label=topic)
