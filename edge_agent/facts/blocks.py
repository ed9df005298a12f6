"""The parts of a Markdown or plain text file."""

import re
from dataclasses import dataclass

from edge_agent.facts.columns import Row

MINOR = 7  # the level of a heading that is only a line in bold, or a question
QUESTION = re.compile(r"(?:Q|Question)\s?\d*\s?[:.)]\s*", re.IGNORECASE)
ANSWER = re.compile(r"(?:A\s?\d*\s?[:)]|A\d*\.\s|Ans(?:wer)?\s?\d*\s?[:.])\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Heading:
    line: int
    text: str
    level: int
    asks: bool = False


@dataclass(frozen=True)
class Paragraph:
    line: int
    text: str


@dataclass(frozen=True)
class Bullets:
    line: int
    items: list[Paragraph]


@dataclass(frozen=True)
class Table:
    line: int
    rows: list[Row]


Block = Heading | Paragraph | Bullets | Table


def heading(line: int, text: str, level: int) -> Heading:
    """Return a heading without its number, its "Q:" or its colon."""
    text = re.sub(r"^\d+(?:\.\d+)*[.)]\s+", "", text)
    marked = QUESTION.match(text)
    text = text[marked.end() :] if marked else text
    worded = re.match(r"(?i)(?:how|what|where|when|who|why|which) (?:do|does|can|is|are) ", text)
    return Heading(line, text.rstrip(": "), level, bool(marked or worded) or text.endswith("?"))
