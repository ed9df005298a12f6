"""Gives each candidate fact its chance of being the answer, by a small fitted network."""

from dataclasses import dataclass

import numpy as np

from edge_agent.arrays import Array
from edge_agent.understanding.encoder import FITTED
from edge_agent.understanding.retriever import Candidates

WEIGHTS = FITTED / "ranker.npz"


@dataclass(frozen=True)
class Match:
    """A fact that may answer a question."""

    fact: int
    chance: float
    words: float  # the share of the question's words that it has
    lacking: float  # the chance that it lacks the time, price or number that was asked for


def inputs_of(candidates: Candidates) -> Array:
    question = np.tile(candidates.question, (len(candidates.facts), 1))
    return np.hstack([candidates.features, question]).astype(np.float32)


class Ranker:
    """A softmax over the candidates and "none of them", whose logit is 0."""

    def __init__(self) -> None:
        with np.load(WEIGHTS) as file:
            self._weights = dict(file)

    def __call__(self, candidates: Candidates) -> list[Match]:
        """Return the candidates, likeliest first. What their chances leave is that of no answer."""
        x, w = inputs_of(candidates), self._weights
        hidden = np.tanh(np.einsum("cf,hf->ch", x, w["hidden"]) + w["hidden_bias"])
        logits = (x * w["direct"]).sum(axis=1) + (hidden * w["out"]).sum(axis=1) + w["bias"]
        chances = np.exp(logits - np.logaddexp.reduce(np.append(logits, 0)))
        rows = zip(candidates.facts, chances, candidates.words, candidates.lacking, strict=True)
        matches = [Match(int(fact), *map(float, rest)) for fact, *rest in rows]
        return sorted(matches, key=lambda match: -match.chance)
