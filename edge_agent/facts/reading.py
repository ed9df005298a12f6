"""Gathers a site's facts from its configuration and its files."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from edge_agent.config.sentences import finished
from edge_agent.config.site import MOST_FACTS, Fact, SiteConfig
from edge_agent.errors import InputError
from edge_agent.facts import delimited, markdown, plain_text
from edge_agent.facts.prose import prose_facts
from edge_agent.facts.sourced import SourcedFact
from edge_agent.facts.tables import table_facts
from edge_agent.yaml_file import read_typed_text

__all__ = ["SourcedFact", "read_facts"]

LARGEST_TEXT = 5_000_000  # bytes
LONGEST_LINE = 50_000  # characters
MOST_LINES = 10 * MOST_FACTS  # that hold anything


def read_facts(site: SiteConfig) -> list[SourcedFact]:
    """Return the typed facts, then the site's hours, then each file's facts.

    Raise InputError if a file cannot be used, or if there are too many facts.
    """
    facts = [SourcedFact(fact, f"site.facts, item {n}") for n, fact in enumerate(site.facts, 1)]
    if site.hours:
        facts.append(SourcedFact(_hours_fact(site.hours), "site.hours"))
    _check_count(facts, "site.facts")
    for name in site.files:
        found = list(islice(_file_facts(Path(name)), MOST_FACTS + 1))
        if not found:
            raise InputError(f"{name}: holds no facts; add some, or take it out of `site.files`")
        facts += found
        _check_count(facts, name)
    return facts


def _check_count(facts: list[SourcedFact], source: str) -> None:
    if len(facts) > MOST_FACTS:
        raise InputError(
            f"{source}: brings the site to over {MOST_FACTS:,} facts; "
            "keep those that visitors ask for"
        )


def _hours_fact(hours: str) -> Fact:
    if re.match(r"(?:we|the|our)\b", hours, re.IGNORECASE):
        text = hours
    elif re.match(r"(?:open|closed|always)\b", hours, re.IGNORECASE):
        text = f"We are {hours[0].lower()}{hours[1:]}"
    else:
        text = f"We are open {hours}"
    return Fact(text=finished(text), label="our opening hours", hours=hours)


def _text(path: Path) -> str:
    text = read_typed_text(path, LARGEST_TEXT)
    lengths = [len(line.strip(" \t,;|")) for line in text.splitlines()]
    if (longest := max(lengths, default=0)) > LONGEST_LINE:
        raise InputError(
            f"{path}, line {lengths.index(longest) + 1}: has over {LONGEST_LINE:,} characters; "
            "check that it is the right file"
        )
    if sum(map(bool, lengths)) > MOST_LINES:
        raise InputError(
            f"{path}: has over {MOST_LINES:,} lines; a site may have {MOST_FACTS:,} facts, "
            "so keep those that visitors ask for"
        )
    return text


def _from_csv(path: Path) -> Iterator[SourcedFact]:
    return table_facts(delimited.rows(_text(path), path), f"{path.name}, row")


def _from_workbook(path: Path) -> Iterator[SourcedFact]:
    # openpyxl is slow to import, and most sites have no workbook.
    from edge_agent.facts.workbook import sheets

    found = sheets(path)
    for name, rows in found:
        sheet = f", sheet {name}" if len(found) > 1 else ""
        yield from table_facts(rows, f"{path.name}{sheet}, row", topic=name)


def _from_markdown(path: Path) -> Iterator[SourcedFact]:
    return prose_facts(markdown.blocks(_text(path)), path.name)


def _from_plain_text(path: Path) -> Iterator[SourcedFact]:
    text = _text(path)
    if delimited.is_table(text):
        return table_facts(delimited.rows(text, path), f"{path.name}, row")
    return prose_facts(plain_text.blocks(text), path.name)


_READERS: dict[str, Callable[[Path], Iterable[SourcedFact]]] = {
    ".csv": _from_csv,
    ".tsv": _from_csv,
    ".xlsx": _from_workbook,
    ".xlsm": _from_workbook,
    ".md": _from_markdown,
    ".markdown": _from_markdown,
    ".txt": _from_plain_text,
    ".text": _from_plain_text,
    "": _from_plain_text,
}


def _file_facts(path: Path) -> Iterable[SourcedFact]:
    try:
        is_file = path.is_file()
    except (OSError, ValueError):
        is_file = False
    if not is_file:
        raise InputError(
            f"{path}: is not a file that can be read; name each file in `site.files`, "
            "relative to the configuration file"
        )
    if (reader := _READERS.get(path.suffix.lower())) is None:
        raise InputError(
            f"{path}: `site.files` cannot read {path.suffix} files; "
            "save it as .xlsx, .csv, .md or .txt"
        )
    return reader(path)
