import random

import numpy as np
import pytest

from edge_agent.models.context import Context, Kind


class Cache:
    """Keeps each position's label, and refuses what the real decoder refuses."""

    def __init__(self, capacity):
        self.capacity, self.labels = capacity, []

    @property
    def length(self):
        return len(self.labels)

    def evaluate(self, vectors, wanted, branches):
        assert self.length + len(vectors) <= self.capacity
        self.labels += vectors.tolist()

    def remove(self, start, stop):
        assert 0 <= start <= stop <= self.length
        del self.labels[start:stop]


def add(context, kind, label, length, after=0):
    context.begin(kind, after)
    context.extend(np.array([label - 1] * after + [label] * length))


@pytest.mark.parametrize("seed", range(5))
def test_spans_leave_whole_and_the_system_prompt_never_does(seed):
    chance, cache = random.Random(seed), Cache(1024)
    context, lengths = Context(cache, 1024), {0: 40}
    add(context, Kind.SYSTEM, 0, 40)
    for label in range(1, 300):
        after = chance.randint(0, 2) if label > 1 else 0
        lengths[label - 1] += after
        lengths[label] = chance.randint(1, 300)
        add(context, chance.choice([Kind.SCENE, Kind.TURN]), label, lengths[label], after)
        assert cache.labels == sorted(cache.labels) and cache.labels[-1] == label
        # A span that had to leave at once may leave its closing tokens at the head of the next.
        whole = {kept for kept in set(cache.labels) if cache.labels.count(kept) == lengths[kept]}
        assert {0, label} <= whole
        assert all(
            kept in whole or (cache.labels.count(kept) <= 2 and kept + 1 in whole)
            for kept in set(cache.labels)
        )
    context.clear()
    assert cache.labels == [0] * 40


def test_a_turn_outlasts_later_frames_but_not_for_ever():
    cache = Cache(1024)
    context = Context(cache, 1024)
    add(context, Kind.SYSTEM, 0, 40)
    add(context, Kind.TURN, 1, 100)
    for label in range(2, 200):
        add(context, Kind.SCENE, label, 65)
        if label == 100:
            assert 1 in cache.labels and 80 not in cache.labels
    assert 1 not in cache.labels
