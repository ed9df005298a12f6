"""What a table's columns hold, judged by their headers."""

import re
from dataclasses import dataclass
from functools import lru_cache

from edge_agent.config.hours import names_days
from edge_agent.facts.languages import language_of


@dataclass(frozen=True)
class Row:
    """A table's row, and its number in the file."""

    number: int
    cells: list[str]


@dataclass(frozen=True)
class Column:
    """A header as typed, and the role that it gives the cells below."""

    header: str = ""
    role: str = "notes"


_ROLES = {
    "index": r"#|no|nr|id|ref|s/?n|row|item no",
    "questions": r"(?:(?:sample|example|common|visitor) )?(?:questions?|faqs?)|q|frage",
    "aliases": (
        r"alias(?:es)?|also (?:known as|called)|aka|synonyms?|(?:other|alternative) names?"
        r"|key ?words?|tags|search terms"
    ),
    "label": r"label|short name",
    "text": r"answers?|a|facts?|text|response|reply|antwort",
    "first name": r"(?:first|given) ?name|forename",
    "last name": r"(?:last|family) ?name|surname",
    "subject": (
        r"(?:\w+ )?name|department|dept|service|facility|amenity|topic|subject|item|what|place|shop"
        r"|store|tenant|company|exhibit|attraction|venue|title|key|clinic|event|activity|abteilung"
    ),
    "category": r"category|type|section|group",
    "floor": r"floor|level|storey",
    "place": r"room|platform|gate|stand|bay|desk|aisle|unit|zone|building|wing|terminal|area|ward",
    "opens": r"opens?(?: at| from)?|opening(?: time)?|from|starts?(?: time)?",
    "closes": r"closes?(?: at)?|closing(?: time)?|to|until|ends?(?: time)?",
    "hours": r"(?:(?:opening|open|business|office|visiting) )?(?:hours|times?)|when",
    "days": r"days?(?: of (?:the )?week| open)?|weekday|open days",
    "notes": (
        r"(?:(?:other|more|additional|extra) )?(?:notes?|comments?|remarks?|details?|description"
        r"|info(?:rmation)?)|value|directions|where|location|other"
    ),
    "detail": (
        r"(?:tele)?phone(?: number| no)?|tel|ext(?:ension|n)?|e-?mail|contact|website|address"
        r"|prices?|costs?|fees?|charges?|role|job title|position|status|access(?:ibility)?|telefon"
    ),
}
_ROLE = re.compile("|".join(f"({pattern})" for pattern in _ROLES.values()))


@lru_cache(maxsize=1024)
def _role(header: str) -> str | None:
    if len(header) > 40:
        return None
    if (language := language_of(header)) and header != "Fr":
        return "text" if language == "en" else f"language {language}"
    words = re.sub(r"\(.*?\)|[.:*?]", "", header.lower().replace("_", " ")).strip()
    for name in (words, re.split(r"\s*(?:/|&| or | and )", words)[0]):
        if match := _ROLE.fullmatch(name):
            return list(_ROLES)[(match.lastindex or 1) - 1]
    short_day = header in ("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su")
    return "day" if short_day or names_days(re.sub(r" (?:hours|times)$", "", words)) else None


def is_known(header: str) -> bool:
    """Say whether `header` is a usual name for a column."""
    return _role(header.strip()) is not None


def column(header: str) -> Column:
    """Return the column under `header`. One with an unusual name holds a detail."""
    return Column(header.rstrip(":* "), (_role(header) or "detail") if header else "notes")
