"""Reads the visible sheets of an XLSX workbook, with each cell as the spreadsheet shows it."""

import re
import warnings
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from edge_agent.config.site import MOST_FACTS
from edge_agent.errors import InputError, brief
from edge_agent.facts.columns import Row

LARGEST_WORKBOOK = 30_000_000  # bytes of XML, unpacked
MOST_ROWS = 2 * MOST_FACTS  # that hold anything
MOST_COLUMNS = 100

_MERGED = re.compile(r'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_NEVER_CALCULATED = re.compile(
    r'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v\s?/>|<v></v>)?</c>'
)


def sheets(path: Path) -> list[tuple[str, list[Row]]]:
    """Return the name and rows of each visible sheet that holds anything."""
    try:
        with zipfile.ZipFile(path) as archive, path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions that are not read
            parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
            if sum(part.file_size for part in parts) > LARGEST_WORKBOOK:
                raise InputError(f"{path}: is too large; keep only the facts for visitors in it")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            found = [(sheet.title, _rows(sheet, archive, path)) for sheet in visible]
    except InputError:
        raise
    except Exception as error:  # openpyxl raises many kinds for a damaged file
        raise InputError(
            f"{path}: cannot be read as a workbook ({brief(error)}); "
            "save it again as .xlsx, without a password"
        ) from error
    return [(name, rows) for name, rows in found if rows]


def _rows(sheet: Any, archive: zipfile.ZipFile, path: Path) -> list[Row]:
    # A sheet that is read row by row does not tell of its merged cells or its formulas.
    xml = archive.read(sheet._worksheet_path).decode(errors="replace")
    if formula := _NEVER_CALCULATED.search(xml):
        raise InputError(
            f"{path}, sheet {sheet.title}, cell {formula[1]}: has a formula with no result; "
            "open the file in a spreadsheet program and save it"
        )
    sheet.reset_dimensions()
    grid: dict[int, list[str]] = {}
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = [_shown(cell) for cell in cells[:MOST_COLUMNS]]
        if any(texts):
            grid[number] = texts
        if len(grid) > MOST_ROWS:
            raise InputError(
                f"{path}: has over {MOST_ROWS:,} rows; a site may have {MOST_FACTS:,} facts, "
                "so keep those that visitors ask for"
            )
    for cells in _MERGED.findall(xml):
        _fill(grid, *(int(bound or 1) for bound in range_boundaries(cells)))
    return [Row(number, texts) for number, texts in grid.items()]


def _fill(grid: dict[int, list[str]], left: int, top: int, right: int, bottom: int) -> None:
    """Repeat a merged cell's value in the rows and columns that it covers."""
    first = grid.get(top, [])
    if len(first) < left or sum(map(bool, first)) == 1:
        return  # a title or a section's name
    right = min(right, MOST_COLUMNS) if any(first[: left - 1]) else left
    for number in range(top, min(bottom, top + MOST_ROWS) + 1):
        if cells := grid.get(number):
            cells += [""] * (right - len(cells))
            cells[left - 1 : right] = [first[left - 1]] * (right - left + 1)


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    if isinstance(value, timedelta):
        return "{:02}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
    if isinstance(value, time) or (isinstance(value, datetime) and value.year <= 1900):
        return _time(value, cell.number_format)
    if isinstance(value, date):
        timed = isinstance(value, datetime) and value.time() != time()
        at = f" at {_time(value, cell.number_format)}" if timed else ""
        return f"{value.day} {value:%B %Y}{at}"
    return str(value).replace("_x000D_", "").strip()


def _time(value: Any, form: str) -> str:
    hour, minute = divmod(value.hour * 60 + value.minute + (value.second >= 30), 60)
    if "AM/PM" in form.upper():
        return f"{hour % 12 or 12}:{minute:02} {'am' if hour % 24 < 12 else 'pm'}"
    return f"{hour:02}:{minute:02}"


def _number(value: float, form: str) -> str:
    """Apply a number format's currency, units, decimals, percent sign and leading zeros."""
    form = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r'"\1"', form.split(";")[0])
    form = re.sub(r"\[[^\]]*\]|[_*].", "", form)
    parts = re.fullmatch(r'((?:"[^"]*"|\\.|[^0#?])*)([0#?](?:[0#?,.\\ -]*[0#?])?)(.*)', form)
    if not parts or re.match(r"[Ee][+-]|/", parts[3]):
        return f"{value:.15g}"
    before, digits, after = (re.sub(r'["\\]', "", part) for part in parts.groups())
    whole, _, decimals = digits.partition(".")
    value *= 100 if "%" in after else 1
    if re.search(r"[ -]", whole):  # a telephone number
        figures = list(f"{value:0{whole.count('0')}.0f}")
        shaped = [(figures.pop() if figures else "") if c in "0#?" else c for c in whole[::-1]]
        return f"{before}{''.join(figures + shaped[::-1])}{after}".strip()
    grouping = "," if "," in whole else f"0{whole.count('0')}"
    text = f"{abs(value):{grouping}.{len(decimals)}f}"
    if decimals and "0" not in decimals:
        text = text.rstrip("0").rstrip(".")
    return f"{'-' if value < 0 else ''}{before}{text}{after}".strip()
