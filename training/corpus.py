"""Reads the sites and sentences of this folder, and splits them. README.md has their formats."""

import re
import zlib
from dataclasses import dataclass
from pathlib import Path

_FOLDER = Path(__file__).parent
_RANKER_SHARE = 5  # one site in so many is kept from the encoder, to fit the ranker on
_CHECK_SHARE = 12  # one sentence in so many is kept from the encoder, to report on


@dataclass(frozen=True)
class Query:
    text: str
    facts: tuple[int, ...]  # any of which answers it; none if the site has no answer
    aspect: str
    language: str
    follows: bool
    before: int | None  # the fact that answered the turn before


@dataclass(frozen=True)
class Site:
    name: str
    facts: tuple[str, ...]
    queries: tuple[Query, ...]


@dataclass(frozen=True)
class Sentence:
    text: str
    intent: str
    language: str


def _read_site(path: Path) -> Site:
    facts: list[str] = []
    queries: list[Query] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if fact := re.match(r"\d+\. (.*)", line):
            facts.append(fact[1])
        elif line.strip() and not line.startswith("#"):
            answers, aspect, language, text = line.split("|", 3)
            numbers = tuple(int(number) - 1 for number in re.findall(r"\d+", answers))
            before = queries[-1].facts[0] if queries and queries[-1].facts else None
            queries.append(Query(text, numbers, aspect, language, line.startswith("+"), before))
    return Site(path.stem, tuple(facts), tuple(queries))


def sites() -> tuple[list[Site], list[Site]]:
    """Return the sites for the encoder, and those for the ranker."""
    every = [_read_site(path) for path in sorted((_FOLDER / "sites").glob("*.txt"))]
    kept = every[::_RANKER_SHARE]
    return [site for site in every if site not in kept], kept


def sentences(folder: str = "intents") -> tuple[list[Sentence], list[Sentence]]:
    """Return the sentences to fit the intents on, and those to check them on."""
    parts: tuple[list[Sentence], list[Sentence]] = [], []
    for path in sorted((_FOLDER / folder).glob("*.txt")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            language, text = line.split("|", 1)
            kept = zlib.crc32(text.encode()) % _CHECK_SHARE == 0
            parts[kept].append(Sentence(text, path.stem, language))
    return parts
