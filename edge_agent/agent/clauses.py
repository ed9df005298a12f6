"""Splits text into clauses, so that speech can start while the rest is still being generated."""

import re
from collections.abc import Iterator

_MOST_WORDS, _MOST_CHARACTERS = 10, 120
_FEWEST_BEFORE_COMMA = 3
_MARK = re.compile(r"[.!?;:,][\"')]*(?=\s)|[\u3002\uff01\uff1f\uff0c]|(?<=\S)(?=\n)")
_SHORTENED = re.compile(r"(\b(mr|mrs|ms|dr|st|no|vs|\d{1,2}|[b-z])|[ap]\.m)\.$", re.I)
_JOINT = re.compile(r"(and|but|or|so|with|which|that|who|because|while|in|on|at|from|to|for)$")


def first_clause(text: str, *, complete: bool) -> int:
    """Return the length in characters of the first clause, or 0 if its end is not yet known.

    More text may follow unless `complete` is True.
    """
    words = list(re.finditer(r"\S+", text))
    for mark in _MARK.finditer(text[:_MOST_CHARACTERS]):
        before = text[: mark.end()]
        if (count := len(before.split())) > _MOST_WORDS + 1:
            break
        if not (_SHORTENED.search(before) or (mark[0] == "," and count < _FEWEST_BEFORE_COMMA)):
            return mark.end()
    if len(words) > _MOST_WORDS + 1:
        joints = [index for index in range(4, _MOST_WORDS) if _JOINT.match(words[index][0])]
        return min(words[max(joints, default=_MOST_WORDS) - 1].end(), _MOST_CHARACTERS)
    return min(len(text), _MOST_CHARACTERS) if complete or len(text) > _MOST_CHARACTERS else 0


def clauses(text: str) -> Iterator[str]:
    while length := first_clause(text, complete=True):
        yield text[:length]
        text = text[length:]
