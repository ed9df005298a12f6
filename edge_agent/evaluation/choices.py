"""Multiple choice: builds the prompt, and parses the chosen option from a free-text reply."""

import re
import string
from collections.abc import Sequence

LETTERS = string.ascii_uppercase
_ASK_FOR_LETTER = "Give only the letter of the right option."


def question_with(question: str, lines: Sequence[str], between: str = "\n") -> str:
    """Return the prompt for `question`. `lines` are the options, each with its letter."""
    return f"{question.strip()}\n{between.join(lines)}\n{_ASK_FOR_LETTER}"


def _words(text: str) -> str:
    """Return the case-folded words of `text`, with a space at each end to match whole words."""
    return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])


def _by_text(text: str, options: Sequence[str]) -> str | None:
    """Return the letter of the one option whose text the reply quotes, or None.

    Of "blue" and "dark blue", a reply that has both means the longer.
    """
    quoted = [_words(option) for option in options if _words(option) in _words(text)]
    quoted = [words for words in quoted if words.strip()]
    longest = max(quoted, key=len, default=None)
    if longest is None or any(words not in longest for words in quoted):
        return None
    return LETTERS[[*map(_words, options)].index(longest)]


def chosen(reply: str | None, options: Sequence[str]) -> str | None:
    """Return the option letter that a reply gives or quotes. Return None for none or several."""
    text, letter = (reply or "").strip(), f"[{LETTERS[: len(options)]}]"
    if not (text and options):
        return None
    if opening := re.match(rf"\W*({letter})(?:\W*$|[.):]\s(.*))", text, re.I | re.S):
        first, rest = opening[1].upper(), opening[2] or ""
        own = _words(rest) == _words(options[LETTERS.index(first)])
        another = re.search(rf"(^|\n|\bor |\band )\W*{letter}([.):]|\W*$)", rest)
        return first if own or not another else None
    if _words(text) in map(_words, options):
        return _by_text(text, options)
    # "A" is an article where a lower-case word follows it.
    named = set(re.findall(rf"(?<![\w'-])(?!A (?!or |and |is )[a-z]){letter}(?![\w'-])", text))
    if named:
        return str(named.pop()) if len(named) == 1 else None
    return _by_text(text, options)
