"""Chooses the kiosk's fixed words: the operator's if there are any, in the visitor's language."""

import difflib
import re
from collections.abc import Collection

from edge_agent.agent.language import Language, language_codes, load_language
from edge_agent.agent.visit import Answer
from edge_agent.config import Config
from edge_agent.config.site import SiteConfig
from edge_agent.errors import InputError

_STAFF_KEYS = ("emergency", "staff", "calling", "told", "seen", "unreached")


def _require_known(key: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        nearest = difflib.get_close_matches(name, known, 1, 0)[0]
        raise InputError(f"{key} has {name!r:.60}, which is unknown; the nearest is {nearest!r}")


def _operators_phrases(config: Config, main: str) -> dict[str, dict[str, str]]:
    for code, phrases in config.site.phrases.items():
        _require_known("site.phrases", code, language_codes())
        for name in phrases:
            _require_known(f"site.phrases.{code}", name, load_language().phrases)
    own = {name: text for name in _STAFF_KEYS if (text := getattr(config.staff, f"say_{name}"))}
    if config.site.unknown != SiteConfig().unknown:
        own["unknown"] = config.site.unknown
    if "staff" in own:
        own["staff_unreached"] = own["staff"]
    return config.site.phrases | {main: own | config.site.phrases.get(main, {})}


class Phrases:
    def __init__(self, config: Config, voiced: Collection[str] | None = None) -> None:
        """`voiced` are the other languages that have a voice. With no voice at all, pass None."""
        self.main = load_language(config.hearing.language)
        self._voiced, self._own = voiced, _operators_phrases(config, self.main.code)

    def code_for(self, language: Language, *names: str) -> str:
        """Return the code of `language` if these phrases can be said in it, and otherwise "".

        A phrase that the operator has reworded is never replaced by a shipped translation.
        """
        code, reworded = language.code, self._own[self.main.code]
        voiced = self._voiced is None or code in self._voiced
        kept = all(name not in reworded or name in self._own.get(code, {}) for name in names)
        return code if voiced and kept and code != self.main.code else ""

    def text(self, name: str, code: str = "", **values: object) -> str:
        """Return a phrase in the language `code`, with its {placeholders} filled in."""
        code = code or self.main.code
        text = self._own.get(code, {}).get(name, load_language(code).phrases[name])
        return re.sub(r"{(\w+)}", lambda place: str(values.get(place[1], place[0])), text)

    def answer(self, basis: str, language: Language, *names: str) -> Answer:
        """Return these phrases as one answer, in `language` if that can be done."""
        code = self.code_for(language, *names)
        return Answer(" ".join(filter(None, (self.text(n, code) for n in names))), basis, code)
