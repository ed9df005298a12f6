"""Lexical search, the names of options, the cache of embeddings, and the training data's form."""

import random

import numpy as np
import pytest

from edge_agent.config.site import Fact
from edge_agent.understanding.contents import contents_of
from edge_agent.understanding.embedding_cache import embeddings_of
from edge_agent.understanding.labels import ASPECTS, INTENTS, LANGUAGES
from edge_agent.understanding.lexical import LexicalIndex
from edge_agent.understanding.names import names_of, subject_of
from training import corpus

TEXTS = ["Dr Szymanski is in G42.", "Trains to Northaven.", "Check-out is at 11.", "Dr Philips"]


@pytest.mark.parametrize(
    ("question", "index"),
    [
        ("doctor shimanski", 0),
        ("room g 42", 0),
        ("north haven", 1),
        ("checkout", 2),
        ("fillips", 3),
    ],
)
def test_misheard_split_and_joined_words_are_found(question, index):
    scores = LexicalIndex(TEXTS).search(question).scores
    assert list(np.flatnonzero(scores)) == [index]


def test_a_number_matches_only_itself():
    assert not LexicalIndex(TEXTS).search("where is G43").scores.any()


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Entry is free.", {"price"}),
        ("Step-free access is by the ramp.", set()),
        ("A ticket is €9.30; ring extension 12.", {"price", "phone"}),
        ("Check-in starts at 15:10.", {"time"}),
        ("The shop is open daily 9am-5pm.", {"hours", "time"}),
    ],
)
def test_what_a_fact_holds(text, kinds):
    assert set(contents_of(Fact(text=text))) == kinds


def test_a_fact_is_named_by_its_subject():
    assert subject_of(Fact(text="The eye clinic is on level 5.")) == "the eye clinic"
    assert subject_of(Fact(text="Dr. Okafor: room 4")) == "Dr. Okafor"
    assert subject_of(Fact(text="For extra towels, call 678.")) == "extra towels"


def test_options_always_have_different_names():
    chance, qualifiers = random.Random(0), {k: k for k in ("place", "hours", "time", "price")}
    for site in corpus.sites()[1]:
        for start in chance.sample(range(len(site.facts) - 3), 10):
            facts = [Fact(text=text) for text in site.facts[start : start + 3]]
            assert len(set(filter(None, names_of(facts, qualifiers)))) == 3


def test_embeddings_are_kept_and_a_damaged_cache_is_made_again(encoder, tmp_path):
    path, encoded = tmp_path / "cache.sqlite", []

    def embed(texts, path=path):
        encoded.clear()
        found = embeddings_of(texts, lambda text: encoded.append(text) or encoder(text), path)
        return [each.tokens.tolist() for each in found]

    first = embed(TEXTS[:3])
    assert embed(TEXTS)[:3] == first and encoded == TEXTS[3:]
    path.write_bytes(b"not a database" * 100)
    assert embed(TEXTS[:3]) == embed(TEXTS[:3]) == embed(TEXTS[:3]) == first and not encoded
    assert embed(TEXTS[:3], path / "under-a-file") == first


def test_the_training_data_is_well_formed_and_its_parts_are_apart():
    (tuning, ranking), (fitting, checking) = corpus.sites(), corpus.sentences()
    fitting += corpus.sentences("hard-cases")[0]
    assert not {site.name for site in tuning} & {site.name for site in ranking}
    assert not {each.text for each in fitting} & {each.text for each in checking}
    assert {each.intent for each in fitting} == set(INTENTS)
    for site in (*tuning, *ranking):
        for query in site.queries:
            assert query.aspect in ASPECTS and query.language in LANGUAGES
            assert all(0 <= fact < len(site.facts) for fact in query.facts)
            assert query.before is not None or not query.follows
