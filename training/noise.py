"""Spoils English text as typing and speech recognition do."""

import random
from collections import defaultdict
from collections.abc import Iterable

from edge_agent.understanding.lexical import sound_of, words_of


def misspelt(text: str, chance: random.Random) -> str:
    """Return `text` with one letter dropped or changed, or one word split."""
    at = chance.randrange(1, len(text) - 1)
    return text[:at] + chance.choice(("", " " + text[at], *"aeiou")) + text[at + 1 :]


class Mishearing:
    """Swaps a word for another with its consonants, as a recogniser does; or misspells one."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._alike = defaultdict[str, list[str]](list)
        for word in sorted({word for text in texts for word in words_of(text)}):
            self._alike[sound_of(word)].append(word)

    def __call__(self, text: str, chance: random.Random) -> str:
        words = text.split()
        at = chance.randrange(len(words))
        alike = [w for w in self._alike[sound_of(words[at])] if abs(len(w) - len(words[at])) < 2]
        if len(alike) < 2 or chance.random() < 0.4:
            return misspelt(text, chance)
        return " ".join([*words[:at], chance.choice(alike), *words[at + 1 :]])
