"""Finds pairs of facts that say nearly the same, or that contradict each other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

import numpy as np

from edge_agent.config.site import Fact
from edge_agent.messages import Embedding
from edge_agent.understanding.contents import contents_of, hours_of
from edge_agent.understanding.lexical import terms_of, words_of
from edge_agent.understanding.names import subject_of

_NEIGHBOURS, _RELATED, _SAME = 3, 0.7, 0.9  # the last two are cosines
_MOSTLY = 0.6  # of two facts' terms
_ROWS = 500  # of the similarity matrix at a time
_A_WEEK = [datetime(2024, 1, 1) + timedelta(minutes=15 * step) for step in range(7 * 96)]
_DAYS = re.compile(r"\b(?:mon|tue|wed|thu|fri|sat|sun|weekend|weekday)", re.I)
_NEGATION = re.compile(r"\b(not?|never|cannot|\w+n['\u2019]t|forbidden|prohibited|banned)\b", re.I)
_VALUE = re.compile(
    r"\w*\d(?:[\w:.]*\w)?|\b(?:ground|first|second|third|fourth|fifth|top|basement|left|right|"
    r"upstairs|downstairs|north|south|east|west|(?<![\w-])free(?!-)|one|two|three|four|five|six|"
    r"seven|eight|nine|ten)\b",
    re.I,
)
_PLACE = re.compile(r"\b(?:is|are) (?:in|on|at|by|beside|behind|next to|near|opposite) ", re.I)


@dataclass(frozen=True)
class Conflict:
    kind: Literal["duplicate", "contradiction"]
    first: int
    second: int


def _values(fact: Fact) -> set[str]:
    return {value.lower().removesuffix(".00") for value in _VALUE.findall(fact.text)}


def _contradict(one: Fact, other: Fact) -> bool:
    """Return True if two facts about one subject cannot both hold."""
    hours, others = hours_of(one), hours_of(other)
    if hours and others:
        days = [{day.lower() for day in _DAYS.findall(fact.text)} for fact in (one, other)]
        apart = all(days) and not days[0] & days[1]  # "on weekdays…" and "on Sunday…"
        return not apart and any(hours.is_open(t) != others.is_open(t) for t in _A_WEEK)
    terms = [terms_of(_NEGATION.sub("", _VALUE.sub("", fact.text))) for fact in (one, other)]
    overlap = len(terms[0] & terms[1]) / max(1, min(map(len, terms)))
    if bool(_NEGATION.search(one.text)) != bool(_NEGATION.search(other.text)):
        return overlap >= _MOSTLY and len(terms[0] ^ terms[1]) <= 2
    if _values(one) - _values(other) and _values(other) - _values(one):
        same_kind = ("price" in contents_of(one)) == ("price" in contents_of(other))
        return same_kind and (terms[0] <= terms[1] or terms[1] <= terms[0] or _placed(one, other))
    return _placed(one, other) and overlap < _MOSTLY


def _placed(*facts: Fact) -> bool:
    return all(_PLACE.search(fact.text) for fact in facts)


def _judge(one: Fact, other: Fact, cosine: float) -> Literal["duplicate", "contradiction"] | None:
    if words_of(one.text) == words_of(other.text):
        return "duplicate"
    subjects = terms_of(subject_of(one)), terms_of(subject_of(other))
    if subjects[0] == subjects[1] and _contradict(one, other):
        return "contradiction"
    terms = terms_of(one.text), terms_of(other.text)
    shared = subjects[0] <= terms[1] and subjects[1] <= terms[0]
    agree = _values(one) <= _values(other) or _values(other) <= _values(one)
    alike = cosine >= _SAME or len(terms[0] & terms[1]) >= _MOSTLY * len(terms[0] | terms[1])
    return "duplicate" if shared and agree and alike else None


def conflicts(facts: Sequence[Fact], embeddings: Sequence[Embedding]) -> list[Conflict]:
    """Compare each fact with its nearest neighbours by meaning."""
    vectors = np.array([each.sentence for each in embeddings], np.float32)
    pairs: dict[tuple[int, int], float] = {}
    for start in range(0, len(facts), _ROWS):
        for index, row in enumerate(vectors[start : start + _ROWS] @ vectors.T, start):
            for other in map(int, np.argsort(-row)[: _NEIGHBOURS + 1]):
                if other != index and row[other] >= _RELATED:
                    pairs[min(index, other), max(index, other)] = float(row[other])
    judged = (
        (_judge(facts[a], facts[b], cosine), a, b) for (a, b), cosine in sorted(pairs.items())
    )
    return [Conflict(kind, first, second) for kind, first, second in judged if kind]
