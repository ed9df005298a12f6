"""Decides whether a fact needs its heading said before it."""

import re

from edge_agent.config.hours import names_days

_GENERAL = frozenset(
    re.findall(
        r"\w+",
        "a about an and answers around asked at common data desk details facilities fact facts faq"
        " faqs for frequently front general good guide help here in info information introduction"
        " key kiosk know list misc miscellaneous more notes of other our overview practical"
        " questions services sheet table the things tips to us useful visit visitor visitors"
        " welcome your amenities getting tabelle feuil hoja",
    )
)


def _stems(text: str) -> set[str]:
    words = re.findall(r"[^\W\d_]+", text.lower().replace("-", "").replace("é", "e"))
    return {re.sub(r"(?<=...)(?:ing|e?s|e)$", "", word) for word in words if word not in _GENERAL}


def is_general(heading: str) -> bool:
    """Say whether a heading, such as "Useful information", names no subject."""
    return not _stems(heading)


def names(text: str, topic: str) -> bool:
    """Say whether `text` has a word of `topic`."""
    return bool(_stems(text) & _stems(topic))


def begins_with_days(text: str) -> bool:
    """Say whether `text` is a line of a timetable, such as "Saturday: 10-2"."""
    return names_days(re.split(r"(?i):|\s(?:\d|from\b|closed\b)", text)[0].strip(" -"))


def under_topic(topic: str, text: str) -> str:
    """Return `text`, led by `topic` unless it names that already."""
    if is_general(topic) or names(text, topic):
        return text
    return f"{topic}{'.' if ': ' in text[:40] else ':'} {text}"
