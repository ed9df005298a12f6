"""Tells sentences from fragments and wrapped lines, and joins fragments to be said aloud."""

import re
from collections.abc import Sequence

from edge_agent.config.text import LONGEST_TEXT

BULLET = re.compile(
    r"\s*(?:[•◦▪▫●○■□‣⁃·►▶➤→✓✔\uf0b7\uf0a7]\s*|[-*+\u2013\u2014]\s+|o\t|-(?=[A-Z])"  # noqa: RUF001
    r"|\(?\d{1,4}[.)](?:\s+(?![ap]m\b)|(?=[A-Z][a-z]))|\(?[a-z]\)\s+)"
)
_VERB = re.compile(
    r"\b(?:is|are|was|were|has|have|can|cannot|may|must|will|should|do|does|costs?|opens|closes"
    r"|runs?|leaves?|sells?|serves?|takes?|starts?|stops|needs?|offers?|accepts?|go|goes|stands"
    r"|please|we|you|\w+n't)\b",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"(?:[,&/(\u2013-]|\b(?:a|an|and|are|at|by|for|from|in|is|of|on|or|our|the|to|with|your|between"
    r"|until|but|than|near|behind|beside|ext\.|Dr\.|Mrs?\.|Ms\.|St\.|e\.g\.))$"
)
_STARTER = re.compile(r"(?:The|A|An|We|Our|There|You|Please|For|If|All|No)\b")
_PAIR = re.compile(r"[^\W\d][\w '/&-]{0,30}:\s")
_WRAPPED_FROM = 40  # characters: a shorter line was ended on purpose


def tidy(text: str) -> str:
    """Return `text` on one line, without invisible characters."""
    return " ".join(re.sub(r"[\u200b\u2060\ufeff\xad\x00-\x08]", "", text).split())


def unbulleted(line: str) -> str:
    return tidy(line[bullet.end() :] if (bullet := BULLET.match(line)) else line)


def is_finished(text: str) -> bool:
    """Say whether `text` ends as a sentence does."""
    ended = text.rstrip("\"')\u201d\u2019").endswith((".", "!", "?", "…", "。"))
    return ended and not _UNFINISHED.search(text[-12:])


def finished(text: str) -> str:
    """Return `text` with a full stop, unless it has one."""
    return text if not text or is_finished(text) else text.rstrip(",;:. ") + "."


def is_sentence(text: str) -> bool:
    """Say whether `text` seems to have a verb, so that it can stand alone."""
    return bool(_VERB.search(text))


def leans_back(text: str) -> bool:
    """Say whether `text` needs the sentence before it, as "It is free." does."""
    return bool(re.match(r"(?:It|Its|They|Their|Both|Otherwise|However)\b", text))


def listed(lead: str, items: Sequence[str]) -> str:
    """Join a list, and the words that lead to it, into one text."""
    text = lead if not lead or is_finished(lead) or lead.endswith(":") else f"{lead}:"
    for number, item in enumerate(items):
        runs_on = not number or is_finished(text) or text.endswith((",", ";", ":", " and", " or"))
        text += f" {item}" if runs_on else f"; {item}"
    return text.strip()


def unwrapped(lines: Sequence[str]) -> list[tuple[int, str]]:
    """Return the statements in `lines`, each with the index of its first line.

    A bullet, an empty line or a new sentence begins a statement, and a wrapped line continues one.
    """
    texts = [unbulleted(line) for line in lines]
    # Whether a full stop comes before the next bullet or empty line.
    stop_ahead = [False] * (len(lines) + 1)
    for index in reversed(range(len(lines))):
        carried = stop_ahead[index + 1] and not BULLET.match(lines[index + 1])
        stop_ahead[index] = bool(texts[index]) and (is_finished(texts[index]) or carried)
    found: list[tuple[int, str]] = []
    for index, (line, text) in enumerate(zip(lines, texts, strict=True)):
        if not text:
            continue
        if index and texts[index - 1] and not BULLET.match(line):
            first, so_far = found[-1]
            hangs = BULLET.match(lines[first]) and _indent(line) > _indent(lines[first])
            wraps = _wraps(so_far, texts[index - 1], text, stop_ahead[index])
            if (hangs or wraps) and len(so_far) + len(text) < LONGEST_TEXT:
                found[-1] = (first, f"{so_far} {text}")
                continue
        found.append((index, text))
    return found


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _wraps(so_far: str, above: str, line: str, stop_ahead: bool) -> bool:
    if is_finished(above):
        return leans_back(line) or (line[0].islower() and above.endswith((".m.", "etc.")))
    if _UNFINISHED.search(above[-12:]):
        return True
    if above.endswith(":") or _PAIR.match(line):
        return False
    if line[0].islower():
        return stop_ahead or not so_far[0].islower()
    long = len(above) >= _WRAPPED_FROM or (is_sentence(so_far) and not is_sentence(line))
    stands_alone = is_sentence(so_far) and is_sentence(line.split(". ")[0])
    return stop_ahead and long and not stands_alone and not _STARTER.match(line)


def with_their_lists(statements: Sequence[tuple[int, str]]) -> list[tuple[int, str]]:
    """Join each statement that ends in a colon to the fragments that follow it."""
    found: list[tuple[int, str]] = []
    collecting = False
    for place, text in statements:
        lead = found[-1][1] if found else ""
        # A lead of a word or two before a whole sentence is a heading.
        first = lead.endswith(":") and (len(lead.split()) > 2 or leans_back(text))
        belongs = first or (collecting and not is_sentence(text))
        if belongs and not text.endswith(":") and len(lead) + len(text) + 2 < LONGEST_TEXT:
            found[-1] = (found[-1][0], listed("", [lead, text]))
            collecting = not is_finished(text)
        else:
            found.append((place, text))
            collecting = text.endswith(":")
    return found
