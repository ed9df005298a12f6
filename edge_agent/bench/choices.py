"""Multiple choice: putting the question, and reading a reply as a person would."""

import re
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

__all__ = ["LETTERS", "chosen", "question_with"]

_ASK_FOR_LETTER = "Give only the letter of the right option."
_ALONE = r"(?<![\w'-])({})(?![\w'-])"


def question_with(question: str, lines: Sequence[str], between: str = "\n") -> str:
    """`lines` are the options, each with its letter."""
    return f"{question.strip()}\n{between.join(lines)}\n{_ASK_FOR_LETTER}"


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))


def chosen(reply: str | None, options: Sequence[str]) -> str | None:
    """The letter that a reply gives or whose text it repeats. None if it has none, or several."""
    text, letters = (reply or "").strip(), f"[{LETTERS[: len(options)]}]"
    if not (text and options):
        return None
    same = [LETTERS[n] for n, option in enumerate(options) if _plain(option) == _plain(text)]
    labelled = re.match(rf"\W*({letters})(?:\W*$|[.):]\s)", text, re.I)
    if same and not labelled:
        return same[0]
    # "A" may be an article, so it counts only where no lower-case word follows it.
    named = set(re.findall(_ALONE.format(f"(?!A (?!or |and |is )[a-z]){letters}"), text))
    if labelled and (
        len(named) < 2 or not re.search(r"\b(or|and)\s+\W?[A-Z]\b|\n\W?[A-Z]\W", text)
    ):
        return labelled[1].upper()
    if named:
        return str(named.pop()) if len(named) == 1 else None
    quoted = [
        n for n, o in enumerate(options) if _plain(o) and f" {_plain(o)} " in f" {_plain(text)} "
    ]
    longest = max(quoted, key=lambda n: len(options[n]), default=None)
    if longest is None or any(_plain(options[n]) not in _plain(options[longest]) for n in quoted):
        return None
    return LETTERS[longest]
