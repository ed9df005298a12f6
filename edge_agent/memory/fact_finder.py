"""Finds the operator's fact that answers a question about the site.

A small model that is given the facts still makes up opening hours, so it is not asked. Sentence
similarity ranks the facts well, but is high for any two sentences about a "where". A fact must
therefore also contain a word for the thing that was asked about.
"""

import re
import unicodedata

import numpy as np

from edge_agent.config.kiosk import SiteConfig
from edge_agent.memory import english
from edge_agent.memory.embedder import Embedder

_MOST_WORDS = 12  # the most words of a question that are compared, since each is embedded
# Thresholds on cosine similarity.
_SAME_THING, _SAME_SUBJECT, _SAME_SENTENCE = 0.58, 0.1, 0.65
_FOR_THE_MODEL = 0.5


def _subjects(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text.lower().replace("\u2019", "'").replace("-", ""))
    words = re.findall(r"[^\W\d_]+(?:'\w+)?", re.sub("[\u0300-\u036f]", "", plain))
    words = [word.removesuffix("'s") for word in words if word not in english.STOP_WORDS]
    return list(dict.fromkeys([word for word in words if word not in english.PLACES] or words))


class FactFinder:
    """Matches a question to the site's facts, by sentence and word embeddings."""

    def __init__(self, site: SiteConfig) -> None:
        self._site, self._embed = site, Embedder()
        self._sentences = self._embed(site.facts)
        self._others = self._embed(english.NOT_ABOUT_THE_SITE)
        own = [{*_subjects(fact), *english.PLACES & {*fact.lower().split()}} for fact in site.facts]
        self._words = sorted(set().union(*own))
        self._vectors = self._embed(self._words)
        self._holds = np.array([[word in words for word in self._words] for words in own])

    def __call__(self, question: str) -> str | None:
        """Return a fact, `site.unknown`, or None for a question that is not about the site."""
        asked, subjects = self._embed([question])[0], _subjects(question)[:_MOST_WORDS]
        likeness = np.einsum("fw,w->f", self._sentences, asked)
        alike = np.einsum("sw,vw->sv", self._embed(subjects), self._vectors)
        for row, word in zip(alike, subjects, strict=True):
            same = set().union(*(group for group in english.SAME if word in group))
            row[[known in same for known in self._words]] = 1
        covered = (alike[:, None] * self._holds).max(axis=2, initial=0)  # subjects x facts
        named = (covered.max(axis=0, initial=0) >= _SAME_THING) & (likeness >= _SAME_SUBJECT)
        fitting = named | (likeness >= _SAME_SENTENCE)
        best = int(np.argmax(fitting + likeness + covered.sum(axis=0) / max(len(subjects), 1) / 2))
        other = float((self._others @ asked).max())
        if other >= _FOR_THE_MODEL and (other > likeness[best] or not fitting[best]):
            return None
        if not fitting[best]:
            return self._site.unknown
        return self._site.facts[best]
