"""A fact with its place in the operator's files."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from edge_agent.config.site import Fact
from edge_agent.config.text import LONGEST_TEXT


@dataclass(frozen=True)
class SourcedFact:
    """A fact, and where an operator finds it, such as "facts.csv, row 7"."""

    fact: Fact
    origin: str


def sourced(origin: str, text: str, **keys: Any) -> Iterator[SourcedFact]:
    """Yield a fact with these keys, or several, cut between sentences, if `text` is too long."""
    parts = [text] if text else []
    if len(text) > LONGEST_TEXT:
        parts = [""]
        for sentence in re.split(r"(?<=[.!?;])\s+(?=[^\da-z])", text):
            for piece in textwrap.wrap(sentence, LONGEST_TEXT):
                if len(parts[-1]) + len(piece) >= LONGEST_TEXT:
                    parts.append("")
                parts[-1] = f"{parts[-1]} {piece}".lstrip()
    for part in filter(None, parts):
        yield SourcedFact(Fact(text=part, **keys), origin)
        keys = {"label": keys.get("label", "")}
