"""Tells which kinds of answer a fact holds: a time, a price, a number to ring."""

import re

from edge_agent.config.site import Fact
from edge_agent.facts.hours import Hours, parse_hours

_MONEY = r"zł|kr|pence|cents?|pounds?|euros?|dollars?|rupees?|yuan|francs?|usd|eur|gbp|chf|pln|rs"
_PATTERNS = {
    "time": r"(?<![£$€\d.])\d{1,2}[:h]\d\d|\d ?[ap]\.?m\b|\b(from|at) \d|\d ?(-|to) ?\d|"
    r"\b(noon|midday|midnight|sunset|dusk|dawn|daily|hourly|every|always|never|24/7|until|clock|"
    r"(hour|minute|day|night|morning|evening|afternoon|week|weekday|weekend)s?|weekly|"
    r"(mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tue|wed|thu|fri|sat|summer|winter|"
    r"january|february|march|april|june|july|august|september|october|november|december|"
    r"any time|all times)\b",
    "price": rf"[£$€¥₹]|\d ?([pc]\b|%)|(\b|\d)({_MONEY})\b|(?<![\w-])free\b(?!-)|"
    r"\b(complimentary|included|(donation|charge|fee|cost|price)s?)\b",
    "phone": r"\b(ext|extension|tel|telephone|phone|call|ring|dial|text)\b\D{0,25}\d|\bx\d{2,}|"
    r"\d{3}[ -]?\d{3,}|\w@\w",
}
_COMPILED = {name: re.compile(pattern, re.I) for name, pattern in _PATTERNS.items()}
KINDS = ("hours", *_PATTERNS)


def hours_of(fact: Fact) -> Hours | None:
    return parse_hours(fact.hours or fact.text)


def contents_of(fact: Fact) -> tuple[str, ...]:
    """Return those of `KINDS` that `fact` holds."""
    held = [name for name, pattern in _COMPILED.items() if pattern.search(fact.text)]
    if (fact.hours or "time" in held) and hours_of(fact) is not None:
        return "hours", *held
    return tuple(held)
