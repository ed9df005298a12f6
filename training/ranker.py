"""Fits the ranker, on sites that the encoder was not tuned on, through the product's own search."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from edge_agent.arrays import Array
from edge_agent.config import usable_cores
from edge_agent.config.site import Fact
from edge_agent.understanding.encoder import SentenceEncoder
from edge_agent.understanding.ranker import inputs_of
from edge_agent.understanding.retriever import Retriever
from training.corpus import Site
from training.directory import directory

# Each site is also seen with only a share of its facts; this gives that view's weight.
_VIEWS = {1.0: 1.0, 0.85: 0.3, 0.3: 0.05}
_DIRECTORIES = (60, 200, 500)  # entries, added to a site each
_HIDDEN, _DECAY, _DIRECT_DECAY = 12, 1.5e-3, 1e-4


@dataclass(frozen=True)
class Example:
    inputs: Array
    right: Array  # for each candidate
    weight: float


def _with_directory(site: Site, entries: int) -> Site:
    facts, queries = directory(entries, 120, seed=entries)
    moved = [replace(q, facts=tuple(len(site.facts) + f for f in q.facts)) for q in queries]
    return Site(site.name, (*site.facts, *facts), (*site.queries[:60], *moved))


def examples(sites: Sequence[Site]) -> list[Example]:
    read, chance = cache(SentenceEncoder(usable_cores())), random.Random(0)

    def view(site: Site, share: float, weight: float) -> Iterator[Example]:
        kept = sorted(chance.sample(range(len(site.facts)), round(share * len(site.facts))))
        facts = [Fact(text=site.facts[fact]) for fact in kept]
        retrieve = Retriever(facts, lambda texts: [read(text).embedding for text in texts])
        for query in site.queries:
            last = kept.index(query.before) if query.before in kept else None
            if last is not None or not query.follows:
                found = retrieve(
                    read(query.text), last if query.follows else chance.choice((last, None))
                )
                right = np.array([kept[fact] in query.facts for fact in found.facts])
                yield Example(inputs_of(found), right, weight)

    views = [(site, share, weight) for site in sites for share, weight in _VIEWS.items()]
    views += [(_with_directory(s, n), 1.0, 0.7) for s, n in zip(sites, _DIRECTORIES, strict=False)]
    return [example for each in views for example in view(*each)]


def fit(given: Sequence[Example]) -> dict[str, Array]:
    """Return the weights that make the right fact, or "none of them", the likeliest."""

    def padded(rows: list[Array]) -> Tensor:
        return pad_sequence([torch.from_numpy(row) for row in rows], batch_first=True)

    x, right = padded([e.inputs for e in given]), padded([e.right for e in given])
    real = padded([np.ones(len(e.right), bool) for e in given])
    right = torch.cat([right, ~right.any(1, keepdim=True)], 1)
    weight, width = torch.tensor([e.weight for e in given]), x.shape[2]
    shapes = {"hidden": (_HIDDEN, width), "hidden_bias": (_HIDDEN,), "out": (_HIDDEN,)}
    shapes |= {"direct": (width,), "bias": (1,)}
    w = {name: (torch.randn(shape) / 10).requires_grad_() for name, shape in shapes.items()}
    optimiser = torch.optim.LBFGS(w.values(), max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        hidden = (x @ w["hidden"].T + w["hidden_bias"]).tanh()
        logits = (x @ w["direct"] + hidden @ w["out"] + w["bias"]).masked_fill(~real, -1e9)
        chances = torch.cat([logits, torch.zeros(len(x), 1)], 1).log_softmax(1)
        value = -(chances.masked_fill(~right, -1e9).logsumexp(1) * weight).sum() / weight.sum()
        value = value + _DECAY * (w["hidden"].square().sum() + w["out"].square().sum())
        value = value + _DIRECT_DECAY * w["direct"].square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return {name: value.detach().numpy() for name, value in w.items()}
