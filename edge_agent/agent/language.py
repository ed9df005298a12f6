"""Loads a language's word lists and fixed phrases from languages/CODE.yaml."""

import re
from functools import cache
from pathlib import Path

import yaml

_FOLDER = Path(__file__).with_name("languages")
_DEFAULT = "en"
_LONGEST_PHRASE = 60  # characters; a longer turn is more than a phrase


def words(text: str) -> list[str]:
    """Split `text` into lower-case words, without punctuation."""
    return re.findall(r"[^\W_]+(?:'[^\W_]+)?", text.lower().replace("\u2019", "'"))


class Language:
    """Matches text against the named patterns of one language."""

    def __init__(self, path: Path) -> None:
        content = yaml.safe_load(path.read_text(encoding="utf-8"))
        self.code = path.stem
        self.phrases: dict[str, str] = content.pop("phrases")
        self.numbers: list[str] = content.pop("numbers")
        groups = {name: f"(?:{'|'.join(group)})" for name, group in content.pop("words").items()}
        self._patterns = {
            name: re.compile(
                re.sub(r"<(\w+)>", lambda use: groups[use[1]], rf"\b(?:{'|'.join(patterns)})(?!\w)")
            )
            for name, patterns in content.items()
        }

    def is_phrase(self, name: str, text: str) -> bool:
        """Return True if `text` is short, and the pattern `name` matches all of it."""
        plain = " ".join(words(text))
        return len(plain) < _LONGEST_PHRASE and bool(self._patterns[name].fullmatch(plain))

    def has_clause(self, name: str, text: str) -> bool:
        """Return True if the pattern `name` matches a whole clause of `text`."""
        clauses = [text, *re.split(r"[.!?;:,]", text)]
        return any(self._patterns[name].fullmatch(" ".join(words(part))) for part in clauses)

    def contains(self, name: str, text: str) -> bool:
        """Return True if the pattern `name` matches some words of `text`."""
        return bool(self._patterns[name].search(" ".join(words(text))))

    def without(self, name: str, text: str) -> str:
        """Return the words of `text` that the pattern `name` does not match."""
        return self._patterns[name].sub(" ", " ".join(words(text)))


@cache
def load_language(code: str = _DEFAULT) -> Language:
    """Return the language of that code, or English if there is no file for it."""
    files = {path.stem: path for path in _FOLDER.glob("*.yaml")}
    return Language(files.get(code.lower(), files[_DEFAULT]))
