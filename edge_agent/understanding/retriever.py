"""Finds the few facts that may answer a question, and describes how each fits it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from edge_agent.arrays import Array
from edge_agent.config.site import Fact
from edge_agent.messages import Embedding, Reading
from edge_agent.understanding.contents import KINDS, contents_of
from edge_agent.understanding.lexical import LexicalIndex, WordMatches, terms_of

_BY_MEANING, _BY_WORDS = 10, 5  # candidates from each search
# The score that the encoder was tuned for: the weights of the sentences' cosine, the tokens'
# coverage and the last subject, and the score of there being no answer.
SENTENCE, COVERAGE, SUBJECT = 14.0, 10.0, 8.0
NO_ANSWER, NO_ANSWER_FOLLOWING = 13.0, 9.0
# What a question asks for, and what a fact must then hold.
NEEDS = {"open": "hours", "when": "time", "price": "price", "phone": "phone"}


@dataclass(frozen=True)
class Candidates:
    facts: Array  # their places in the site's list
    features: Array  # a row for each
    question: Array  # features of the question alone
    words: Array  # the share of the question's words that each has
    lacking: Array  # the chance that each lacks the kind of answer that is asked for


def passages_of(fact: Fact) -> list[str]:
    """Return the texts by whose meaning `fact` is found."""
    named = [f"{alias}: {fact.text}" for alias in fact.aliases]
    if not terms_of(fact.label) <= terms_of(fact.text):
        named.append(f"{fact.label}: {fact.text}")
    return [fact.text, *named, *fact.questions, *fact.translations.values()]


def _best(scores: Array, count: int) -> Array:
    return np.argpartition(-scores, min(count, len(scores)) - 1)[:count]


def _lead(values: Array) -> Array:
    """Return by how much each value exceeds the best of the others."""
    best, second = np.sort(np.append(values, values.min()))[:-3:-1]
    return np.where(values < best, values - best, best - second)


class Retriever:
    """Searches by meaning and by words."""

    def __init__(
        self, facts: Sequence[Fact], embed: Callable[[Sequence[str]], Sequence[Embedding]]
    ) -> None:
        passages = [passages_of(fact) for fact in facts]
        self._passages = embed([text for own in passages for text in own])
        self._starts = np.cumsum([0, *map(len, passages)])
        self.sentences = np.array([each.sentence for each in self._passages], np.float32)
        self._subjects = np.array([self._passages[at].subject for at in self._starts[:-1]], "f")
        self._texts = [" ".join(own) for own in passages]
        self._index = LexicalIndex(self._texts)
        self._holds = np.array([[k in held for k in KINDS] for held in map(contents_of, facts)])

    def _coverage(self, reading: Reading, fact: int) -> tuple[float, float]:
        """Return how well the fact's tokens match the question's, and the weightiest miss."""
        own = self._passages[self._starts[fact] : self._starts[fact + 1]]
        tokens = np.concatenate([each.tokens for each in own], dtype=np.float32)
        matched = np.einsum("qd,td->qt", reading.embedding.tokens, tokens).max(axis=1)
        misses = reading.importance * (1 - matched)
        return 1 - float(misses.sum()), float(misses.max())

    def _word_features(self, matches: WordMatches, chosen: Array) -> list[Array]:
        found, scores = matches.found[:, chosen], matches.scores[chosen]
        known = matches.found.any(axis=1)
        missed = (found == 0) * matches.rarity[:, None]
        return [
            scores / max(matches.rarity.sum(), 0.1),
            scores / max(matches.rarity[known].sum(), 0.1),
            np.tanh(scores),
            np.tanh(_lead(scores)),
            np.tanh(missed[known].sum(axis=0)),
            np.tanh(missed[~known].sum(axis=0)) * (scores > 0),
            found[matches.numeric].max(axis=0, initial=0),
            missed[matches.numeric].max(axis=0, initial=0),
        ]

    def __call__(self, reading: Reading, last: int | None = None) -> Candidates:
        """Return the candidates for a question, which may follow up the fact `last`."""
        # Not matrix products: those would wake BLAS's threads, which spin against the model's.
        alike = np.einsum("pd,d->p", self.sentences, reading.embedding.sentence)
        alike = np.maximum.reduceat(alike, self._starts[:-1])
        follows = 0.0 if last is None else reading.follows
        subject = follows * (np.einsum("fd,d->f", self._subjects, self._subjects[last or 0]) - 1)
        matches = self._index.search(reading.text)
        rough = SENTENCE * alike + SUBJECT * subject
        shared = np.zeros_like(rough)
        if last is not None and follows > 0.05:
            shared = self._index.search(self._texts[last]).scores
            shared = follows * np.tanh(shared / 1.5)
        by_words = matches.scores + shared + rough / 20
        chosen = np.union1d(_best(rough, _BY_MEANING), _best(by_words, _BY_WORDS))
        coverage, worst = np.array([self._coverage(reading, fact) for fact in chosen]).T
        none = NO_ANSWER + follows * (NO_ANSWER_FOLLOWING - NO_ANSWER) + reading.unanswered
        score = rough[chosen] + COVERAGE * coverage - none
        asked = np.array([reading.aspects[aspect] for aspect in NEEDS])
        holds = self._holds[chosen][:, [KINDS.index(kind) for kind in NEEDS.values()]]
        words = self._word_features(matches, chosen)
        columns = [
            score / 4,
            np.tanh(_lead(score) / 3),
            alike[chosen],
            coverage,
            worst,
            subject[chosen],
            shared[chosen],
            follows * (chosen == last),
            follows * (np.abs(chosen - (last or 0)) <= 2),
            *words,
            *(asked * ~holds).T,
            *(asked * holds).T,
            *(holds[:, [0, 2]].T * (reading.aspects["where"] + reading.aspects["any"])),
        ]
        foreign, adrift = 1 - reading.languages["en"], reading.follows - follows
        question = [*reading.aspects.values(), follows, adrift, foreign, reading.unanswered / 4]
        lacking = (asked * ~holds)[:, 1:].sum(axis=1) + asked[0] * ~holds[:, :2].any(axis=1)
        return Candidates(chosen, np.array(columns).T, np.array(question), words[0], lacking)
