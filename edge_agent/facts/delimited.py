"""Reads the rows of a CSV file, whichever separator it has."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

from edge_agent.config.sentences import is_finished
from edge_agent.errors import InputError, brief
from edge_agent.facts.columns import Row, is_known

_SEPARATORS = "\t;|,"
_NONE = "\x1f"  # the separator for a file of one column
_MARKED = re.compile(r"(?:\W|o|\d+[.)]|[QA]\d*[:.])\t")  # a tab that only follows a bullet
_SAMPLE = 200  # rows


def rows(text: str, path: Path) -> list[Row]:
    """Return the rows of `text`, numbered as a spreadsheet shows them."""
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?:\r\n?|\n)', text, re.IGNORECASE):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text)
    found: list[Row] = []
    try:
        for cells in csv.reader(_lines(text), delimiter=separator, skipinitialspace=True):
            found.append(Row(len(found) + 1, cells))
    except (csv.Error, ValueError) as error:
        raise InputError(
            f"{path}, row {len(found) + 1}: is not valid CSV ({brief(error)}); check its quotes"
        ) from error
    for row in found:
        if any(_swallows_rows(cell, separator, len(row.cells)) for cell in row.cells):
            _check_quotes(text, separator, path)
            break
    return found


def is_table(text: str) -> bool:
    """Say whether a text file is a table with tabs or bars between its cells."""
    lines = [line.strip() for line in text.splitlines()[:_SAMPLE] if line.strip()]
    celled = [line for line in lines if re.search(r"[\t|]", line) and not _MARKED.match(line)]
    return len(celled) > max(1, 0.7 * len(lines))


def _lines(text: str) -> io.StringIO:
    return io.StringIO(text, newline="")


def _swallows_rows(cell: str, separator: str, width: int) -> bool:
    lines = cell.splitlines()
    return len(lines) > 1 and (width == 1 or separator in lines[1])


def _check_quotes(text: str, separator: str, path: Path) -> None:
    """Refuse a quotation mark that is never closed, and so takes in the rows below it."""
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True)
    done = 0
    try:
        for _ in reader:
            done = reader.line_num
    except csv.Error as error:
        if reader.line_num > done + 1:
            raise InputError(
                f"{path}, line {done + 1}: has a quotation mark that is not closed; close it"
            ) from error


def _separator(text: str) -> str:
    # csv.Sniffer is misled by title rows, and by the commas in sentences.
    scores = {separator: _score(text, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else _NONE


def _score(text: str, separator: str) -> float:
    """Return how well `separator` cuts the first rows into columns."""
    sample: list[list[str]] = []
    with suppress(csv.Error):
        sample += islice(filter(None, csv.reader(_lines(text), delimiter=separator)), _SAMPLE)
    cut = [cells for cells in sample if len(cells) > 1]
    if not cut:
        return 0
    width, count = Counter(map(len, cut)).most_common(1)[0]
    if any(sum(map(is_known, cells)) > 1 for cells in cut[:10]):
        return count + _SAMPLE
    spaced = sum(all(cell.startswith(" ") for cell in cells[1:]) for cells in cut) / len(cut)
    sentences = sum(is_finished(cells[-1].strip()) for cells in cut) / len(cut)
    is_prose = spaced > 0.5 and (sentences > 0.5 or count < 0.7 * len(sample))
    if (separator in ",;" and is_prose) or len(cut) < 0.3 * len(sample):
        return 0
    return count * (1 - spaced / 2) + min(width, 9) / 100
