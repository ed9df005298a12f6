"""Tunes the encoder's adapters and heads on the sites and the intents together."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from edge_agent.understanding import retriever
from edge_agent.understanding.export import WIDTH
from edge_agent.understanding.labels import ASPECTS, INTENTS, LANGUAGES
from training.corpus import Query, Sentence, Site
from training.network import Encoded, Network

_QUERIES = 64  # in a step, all of one site
_WITHHELD = 0.15  # of a site's facts in a step, whose questions then have no answer
_HEAD_RATE = 1.5  # times the adapters'
_SHORTEST_SPOILT = 10  # characters


@dataclass(frozen=True)
class Stage:
    """One run of the optimiser over the sites and these sentences."""

    sentences: Sequence[Sentence]
    epochs: range  # each number seeds its epoch's shuffle
    rate: float
    spoil: Callable[[str, random.Random], str]
    spoilt: float  # the share of the turns
    query_weight: float  # of a site's turn in the intents' loss, where a sentence has 1


@dataclass(frozen=True)
class _Step:
    site: Site
    kept: list[int]
    queries: Sequence[Query]
    sentences: Sequence[Sentence]


def _spoilt(text: str, stage: Stage, chance: random.Random) -> str:
    kept = len(text) < _SHORTEST_SPOILT or not text.isascii() or chance.random() > stage.spoilt
    return text if kept else stage.spoil(text, chance)


def _steps(sites: Sequence[Site], sentences: Sequence[Sentence], seed: int) -> list[_Step]:
    chance = random.Random(seed)
    parts = []
    for site in sites:
        queries = chance.sample(site.queries, len(site.queries))
        count = max(1, round(len(queries) / _QUERIES))
        parts += [(site, queries[index::count]) for index in range(count)]
    chance.shuffle(parts)
    shuffled = chance.sample(sentences, len(sentences))
    return [
        _Step(
            site,
            [fact for fact in range(len(site.facts)) if chance.random() > _WITHHELD],
            queries,
            shuffled[index :: len(parts)],
        )
        for index, (site, queries) in enumerate(parts)
    ]


def _scores(network: Network, asked: Encoded, facts: Encoded, before: Sequence[int]) -> Tensor:
    """Return a score for each query and fact, and last one for no answer."""
    alike = torch.einsum("qid,fjd->qfij", asked.tokens, facts.tokens)
    matched = alike.masked_fill(~facts.mask[None, :, None], -1).amax(3)
    coverage = (matched * asked.importance[:, None]).sum(2)
    subject = facts.subject[list(before)] @ facts.subject.T - 1
    follows = network.heads["follows"](asked.pooled).sigmoid().detach()
    scores = retriever.SENTENCE * asked.sentence @ facts.sentence.T + retriever.COVERAGE * coverage
    none = retriever.NO_ANSWER + follows * (retriever.NO_ANSWER_FOLLOWING - retriever.NO_ANSWER)
    none = none + network.heads["unanswered"](asked.pooled)
    return torch.cat([scores + retriever.SUBJECT * follows * subject, none], 1)


def _loss(network: Network, step: _Step, stage: Stage, chance: random.Random) -> Tensor:
    kept, heads = step.kept, network.heads
    queries = [q for q in step.queries if not q.follows or q.before in kept]
    texts = [query.text for query in queries] + [sentence.text for sentence in step.sentences]
    texts = [_spoilt(text, stage, chance) for text in texts]
    facts, said = network([step.site.facts[fact] for fact in kept]), network(texts)
    asked = said[: len(queries)]
    before = [kept.index(q.before) if q.before in kept else 0 for q in queries]
    right = torch.tensor([[fact in query.facts for fact in kept] for query in queries])
    right = torch.cat([right, ~right.any(1, keepdim=True)], 1)
    chances = _scores(network, asked, facts, before).log_softmax(1)
    retrieval = -chances.masked_fill(~right, -1e9).logsumexp(1).mean()
    aspects = torch.tensor([ASPECTS.index(query.aspect) for query in queries])
    follows = torch.tensor([[float(query.follows)] for query in queries])
    intents = torch.tensor([0] * len(queries) + [INTENTS.index(s.intent) for s in step.sentences])
    weights = torch.tensor([stage.query_weight] * len(queries) + [1.0] * len(step.sentences))
    logits = heads["intent"](said.pooled)
    losses = functional.cross_entropy(logits, intents, reduction="none", label_smoothing=0.01)
    return (
        retrieval
        + 2 * (losses * weights).sum() / weights.sum()
        + functional.cross_entropy(heads["aspect"](asked.pooled), aspects) / 2
        + functional.binary_cross_entropy_with_logits(heads["follows"](asked.pooled), follows)
    )


def tune(network: Network, sites: Sequence[Site], stage: Stage) -> None:
    """Fit the adapters and heads of `network` in place."""
    steps = [step for epoch in stage.epochs for step in _steps(sites, stage.sentences, epoch)]
    groups = [{"params": part.parameters()} for part in (network.adapters, network.heads)]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [stage.rate, stage.rate * _HEAD_RATE],
        len(steps),
        pct_start=0.08,
        anneal_strategy="linear",
    )
    chance, recent = random.Random(0), []
    network.train()
    for number, step in enumerate(steps, 1):
        loss = _loss(network, step, stage, chance)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        recent.append(loss.item())
        if number % 10 == 0:
            print(f"step {number} of {len(steps)}: loss {sum(recent[-10:]) / 10:.2f}", flush=True)


def language_head(network: Network, texts: Sequence[Query | Sentence]) -> torch.nn.Linear:
    """Fit a logistic regression that tells the language from the mean of a text's word vectors."""
    given = torch.stack([network.words(each.text).mean(0) for each in texts])
    wanted = torch.tensor([LANGUAGES.index(each.language) for each in texts])
    head = torch.nn.Linear(WIDTH, len(LANGUAGES))
    optimiser = torch.optim.LBFGS(head.parameters(), max_iter=300, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = functional.cross_entropy(head(given), wanted) + 1e-6 * head.weight.square().sum()
        value.backward()
        return value

    optimiser.step(loss)
    return head
