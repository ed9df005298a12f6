"""Loads a language's word lists and fixed phrases from languages/CODE.yaml."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import yaml

_FOLDER = Path(__file__).with_name("languages")
_DEFAULT = "en"
_LONGEST_PHRASE = 60  # characters; a longer turn is more than a phrase
# These count in every language, since one word is too little to tell the visitor's by.
_UNIVERSAL = ("stop", "goodbye", "says_yes", "says_no", "says_neither", "call_for_help")
_NOT_PATTERNS = ("words", "phrases", "numbers", "options", "weekdays", "months", "voice")
_LETTER = r"[^\W\u4e00-\u9fff]"  # Chinese has no spaces, so a word may end at any of its signs


def words(text: str) -> list[str]:
    """Split `text` into lower-case words, without punctuation."""
    return re.findall(r"[^\W_]+(?:'[^\W_]+)?", text.lower().replace("\u2019", "'"))


def split_clauses(text: str) -> list[str]:
    return re.split(r"[.!?;:,\u3002\uff01\uff0c\uff1f]", text)


@cache
def _files() -> dict[str, dict[str, Any]]:
    paths = sorted(_FOLDER.glob("*.yaml"))
    return {path.stem: yaml.safe_load(path.read_text(encoding="utf-8")) for path in paths}


def language_codes() -> list[str]:
    return list(_files())


def _expanded(code: str, name: str) -> list[str]:
    """Return one language's patterns of that name, with its groups of words written out."""
    groups = _files()[code].get("words", {})

    def expand(pattern: str) -> str:
        return re.sub(r"<(\w+)>", lambda use: expand(f"(?:{'|'.join(groups[use[1]])})"), pattern)

    return [expand(pattern) for pattern in _files()[code].get(name, ())]


class Language:
    """Matches text against the named patterns of one language, and those of English."""

    def __init__(self, code: str) -> None:
        content = _files()[code]
        self.code = code
        self.voice: str = content["voice"]
        self.phrases: dict[str, str] = content["phrases"]
        self.numbers: list[str] = content["numbers"]
        self.options: list[list[str]] = content["options"]
        self.weekdays: list[str] = content["weekdays"]
        self.months: list[str] = content["months"]
        self.patterns: dict[str, re.Pattern[str]] = {}
        for name in _files()[_DEFAULT].keys() - _NOT_PATTERNS:
            codes = language_codes() if name in _UNIVERSAL else dict.fromkeys((code, _DEFAULT))
            either = "|".join(pattern for each in codes for pattern in _expanded(each, name))
            edge = f"(?:(?<!{_LETTER})|(?!{_LETTER}))"
            self.patterns[name] = re.compile(f"{edge}(?:{either}){edge}", re.I)

    def is_phrase(self, name: str, text: str) -> bool:
        """Return True if `text` is short, and the pattern `name` matches all of it."""
        plain = " ".join(words(text))
        return len(plain) < _LONGEST_PHRASE and bool(self.patterns[name].fullmatch(plain))

    def has_clause(self, name: str, text: str) -> bool:
        """Return True if the pattern `name` matches a whole clause of `text`."""
        clauses = [text, *split_clauses(text)]
        return any(self.patterns[name].fullmatch(" ".join(words(part))) for part in clauses)

    def contains(self, name: str, text: str) -> bool:
        """Return True if the pattern `name` matches some words of `text`."""
        return bool(self.patterns[name].search(" ".join(words(text))))

    def without(self, name: str, text: str) -> str:
        """Return the words of `text` that the pattern `name` does not match."""
        return self.patterns[name].sub(" ", " ".join(words(text)))


@cache
def load_language(code: str = _DEFAULT) -> Language:
    """Return the language of that code, or English if there is no file for it."""
    code = re.split("[-_]", code.lower())[0]
    return Language(code if code in _files() else _DEFAULT)
