"""Searches texts by their words, for what embeddings blur: names, numbers and misheard words."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import snowballstemmer
from rapidfuzz import fuzz, process

from edge_agent.arrays import Array

_MOST_WORDS = 24  # of a question
_SHORTEST_FUZZY, _LEAST_LIKENESS = 5, 80  # letters, and per cent
_JOINED_LIKENESS = 88
_SOUNDS_ALIKE = 0.7
# English function words. Those of other languages match nothing, and so do no harm.
_STOP_WORDS = frozenset(
    """a about all also am an and any anything anywhere are around at be been but by can could did
    do does er erm excuse find for from get go going got had has have he hello her here hi him his
    how i if in is it its just know like ll looking m many may me much my need no not now of ok on
    one or our please re s she should so some somewhere sorry t tell thanks that the their them
    then there these they this to um up us ve want was we were what whats when where wheres which
    who why will with would you your d don""".split()  # noqa: SIM905
)
_SOUNDS = (
    ("ph", "f"),
    ("c(?=[eiy])|z", "s"),
    ("[cq]", "k"),
    ("x", "ks"),
    (r"(?<=.)[aeiouyhw]", ""),
)
_stem = snowballstemmer.stemmer("english").stemWord


def words_of(text: str) -> list[str]:
    """Return the words of `text` in lower case, without accents."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))
    return re.findall(r"[^\W_]+", plain)


def terms_of(text: str) -> set[str]:
    """Return the stems of the content words of `text`."""
    return {_stem(word) for word in words_of(text) if word not in _STOP_WORDS}


def sound_of(word: str) -> str:
    """Return the consonants of `word`, which a recogniser gets right more often than the vowels."""
    for pattern, sound in _SOUNDS:
        word = re.sub(pattern, sound, word)
    return re.sub(r"(.)\1+", r"\1", word)


@dataclass(frozen=True)
class WordMatches:
    """How the content words of one question occur in each text."""

    found: Array  # words x texts: 1 for the word itself, and less for one like it
    rarity: Array  # of each word among the texts, from 0 to 1; 1 if none has it
    numeric: Array  # whether each word holds a digit

    @property
    def scores(self) -> Array:
        return np.asarray(np.einsum("w,wt->t", self.rarity, self.found))


class LexicalIndex:
    """An inverted index of stems, which also finds words that are misspelt, split or joined."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._count = len(texts)
        holders, stems = defaultdict[str, set[int]](set), dict[str, str]()
        for index, text in enumerate(texts):
            words = words_of(text)
            joined = [a + b for a, b in re.findall(r"(\w+)-(?=(\w+))", text.lower())]
            for word in (*words, *joined):
                if word not in _STOP_WORDS:
                    stems[word] = stems.get(word) or _stem(word)
                    holders[stems[word]].add(index)
        self._holders = {term: np.array(sorted(held)) for term, held in holders.items()}
        self._stems = stems
        self._spellings = [word for word in stems if word.isalpha()]
        self._by_sound = defaultdict[str, list[str]](list)
        for word in self._spellings:
            self._by_sound[sound_of(word)].append(word)

    def _like(self, word: str) -> dict[str, float]:
        """Return the index's terms for `word`, with how well each matches."""
        if (stem := _stem(word)) in self._holders:
            return {stem: 1.0}
        if len(word) < _SHORTEST_FUZZY or not word.isalpha():
            return {}
        alike = dict.fromkeys(self._by_sound.get(sound_of(word), ()), _SOUNDS_ALIKE)
        alike = {other: fit for other, fit in alike.items() if fuzz.ratio(word, other) >= 60}
        near = process.extract(
            word, self._spellings, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS, limit=3
        )
        alike |= {other: likeness / 100 for other, likeness, _ in near}
        return {self._stems[other]: fit for other, fit in alike.items()}

    def _joined(self, first: str, second: str) -> str | None:
        """Return the index's word that was heard or typed as these two, if there is one."""
        if _stem(whole := first + second) in self._holders:
            return whole
        if len(whole) < _SHORTEST_FUZZY or not whole.isalpha() or {first, second} <= _STOP_WORDS:
            return None
        alike = self._by_sound.get(sound_of(whole), ())
        near = (word for word in alike if fuzz.ratio(whole, word) >= _JOINED_LIKENESS)
        return next((word for word in near if len(word) > max(len(first), len(second)) + 1), None)

    def search(self, question: str) -> WordMatches:
        words = words_of(question)[:_MOST_WORDS]
        for at, pair in reversed(list(enumerate(pairwise(words)))):
            if (whole := self._joined(*pair)) and words[at + 1] == pair[1]:
                apart = all(_stem(word) in self._holders for word in pair)
                words[at : at + 2] = [*pair, whole] if apart else [whole]
        words = [word for word in dict.fromkeys(words) if word not in _STOP_WORDS]
        found = np.zeros((len(words), self._count), np.float32)
        for row, word in zip(found, words, strict=True):
            for term, fit in self._like(word).items():
                row[self._holders[term]] = np.maximum(row[self._holders[term]], fit)
        held = np.maximum(np.count_nonzero(found, axis=1), 1)
        rarity = np.log((self._count + 1) / held) / math.log(self._count + 1)
        return WordMatches(found, rarity, np.array([not word.isalpha() for word in words], bool))
