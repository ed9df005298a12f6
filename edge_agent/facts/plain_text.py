"""Finds the headings, questions, paragraphs and lists in text that has no markup."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from edge_agent.config.sentences import BULLET, is_finished, is_sentence, tidy, unwrapped
from edge_agent.facts.blocks import (
    ANSWER,
    MINOR,
    QUESTION,
    Block,
    Bullets,
    Heading,
    Paragraph,
    heading,
)
from edge_agent.facts.topics import begins_with_days

_RULE = re.compile(r"\s*([-=_*~#])\1{2,}\s*")
_HASHED = re.compile(r"(#{1,6})\s+(.*?)[\s#]*")
_WRAP_WIDTH = 55  # characters: lines that all reach this may have been wrapped


def blocks(text: str) -> Iterator[Block]:
    """Yield the blocks of a plain text file."""
    numbered = enumerate(text.splitlines(), 1)
    runs = [list(run) for filled, run in groupby(numbered, lambda n: bool(n[1].strip())) if filled]
    topical = False
    for index, run in enumerate(runs):
        start, lines = run[0][0], [line for _, line in run]
        titled = False
        for offset, line in enumerate(lines):
            below = lines[offset + 1] if offset + 1 < len(lines) else ""
            if found := _heading(start + offset, line, below, not offset, index + 1 < len(runs)):
                yield from line_blocks(start, lines[:offset])
                yield found
                lines[: offset + 1], titled = [""] * (offset + 1), True
            elif _RULE.fullmatch(line):
                lines[offset] = ""
        if topical and not titled:
            yield Heading(start, "", MINOR - 1)
        # A title that touches its lines covers only those.
        topical = titled and any(lines)
        yield from line_blocks(start, lines)


def _heading(number: int, line: str, below: str, first: bool, more: bool) -> Heading | None:
    text = tidy(line)
    if not text or _RULE.fullmatch(line) or BULLET.match(line) or QUESTION.match(text):
        return None
    if hashed := _HASHED.fullmatch(text):
        return heading(number, hashed[2], len(hashed[1]))
    if is_finished(text) or len(text.split()) > 8:
        return None
    if _RULE.fullmatch(below):
        return heading(number, text, 1 if "=" in below else 2)
    bare = not is_sentence(text) and not re.search(r":\s|\d[:.-]\d", text) and text[0].isupper()
    if not (first and bare and (below or more)) or (text.endswith(":") and not text.isupper()):
        return None
    if text.isupper() or (not below and (number == 1 or len(text.split()) <= 3)):
        return heading(number, text.strip("=*[] "), 1 if number == 1 and not below else MINOR - 1)
    starts_anew = BULLET.match(below) or (below[:1].isupper() and is_sentence(below))
    starts_anew = starts_anew or (begins_with_days(below) and not begins_with_days(text))
    return heading(number, text, MINOR - 1) if starts_anew and len(text.split()) <= 3 else None


def line_blocks(start: int, lines: Sequence[str]) -> Iterator[Block]:
    """Yield the blocks in lines that have no gap or heading among them."""
    marked = [bool(QUESTION.match(line.strip()) or ANSWER.match(line.strip())) for line in lines]
    cuts = [0, *(index for index, mark in enumerate(marked) if mark and index), len(lines)]
    for first, after in pairwise(cuts):
        yield from _statements(start + first, lines[first:after])


def _statements(start: int, lines: Sequence[str]) -> Iterator[Block]:
    found = unwrapped(lines)
    firsts = {index for index, _ in found}
    was_wrapped = any(line.strip() and index not in firsts for index, line in enumerate(lines))
    pending: Paragraph | Bullets | None = None
    for index, text in found:
        line = start + index
        question, answer = _question_and_answer(text)
        if question:
            yield from filter(None, [pending])
            yield heading(line, question, MINOR)
            pending = Paragraph(line, answer) if answer else None
        elif BULLET.match(lines[index]):
            if not isinstance(pending, Bullets):
                yield from filter(None, [pending])
                pending = Bullets(line, [])
            pending.items.append(Paragraph(line, text))
        elif isinstance(pending, Paragraph) and was_wrapped and len(lines[index - 1]) > _WRAP_WIDTH:
            pending = Paragraph(pending.line, f"{pending.text} {text}")
        else:
            yield from filter(None, [pending])
            pending = Paragraph(line, answer)
    yield from filter(None, [pending])


def _question_and_answer(text: str) -> tuple[str, str]:
    """Split a statement that begins with a question. Either part may be empty."""
    bare = text[marked.end() :] if (marked := QUESTION.match(text)) else text
    asked = re.match(r"([^.!?]{3,150}\?)(?:\s+[-\u2013\u2014:]?\s*|$)", bare)
    if asked and not ANSWER.match(text):
        rest = bare[asked.end() :]
        return asked[1], rest[marked.end() :] if (marked := ANSWER.match(rest)) else rest
    if QUESTION.match(text):
        return text, ""
    return "", text[marked.end() :] if (marked := ANSWER.match(text)) else text
