import numpy as np
import pytest

from edge_agent.config import ModelConfig
from edge_agent.errors import InputError
from edge_agent.models.parts import Parts
from edge_agent.models.smolvlm.stream import SmolStream
from edge_agent.models.stream import Wrote
from tests.support import finish, noise

A, B = noise(2)
WATCH = [("wave", "Is the person waving?")]


@pytest.fixture
def fresh(smol):
    def make(context=4096):
        parts = Parts(smol(), ModelConfig(threads=1, max_reply_tokens=12, context=context))
        stream, decode = SmolStream(parts), parts.decoder._decode
        stream.batches, stream.decoder = [], parts.decoder

        def counted(batch):
            stream.batches.append(batch.n_tokens)
            decode(batch)

        parts.decoder._decode = counted
        return stream

    return make


def score(stream, picture=A):
    """A number that depends on everything in the cache."""
    (saw,) = stream.see(picture, watches=WATCH)
    return pytest.approx(saw.scores["wave"], abs=1e-5)


def test_a_frame_is_one_batch_and_nothing_is_evaluated_twice(fresh):
    stream = fresh()
    for picture in (A, B):
        list(stream.see(picture))
        finish(stream, stream.ask("Is the person waving?"))
    assert len([size for size in stream.batches if size >= 64]) == 2
    assert sum(stream.batches) + 1 == stream.decoder.length  # the start token came earlier


def test_a_new_frame_replaces_one_that_nobody_asked_about(fresh):
    stream = fresh()
    list(stream.see(B))
    assert score(stream).expected == score(fresh())
    assert len(stream.batches) == 2


def test_a_conversation_is_remembered_until_reset(fresh):
    stream, alone = fresh(), score(fresh())
    list(stream.see(B))
    finish(stream, stream.ask("Hello"))
    assert score(stream).expected != alone
    stream.reset()
    assert score(stream).expected == alone


def test_the_head_is_the_chance_of_yes_against_no(fresh):
    stream = fresh()
    chance, template = score(stream), stream._template
    question = stream._vocabulary.encode(WATCH[0][1]) + template.after_question
    (logits,) = stream.decoder.evaluate(stream._embed(question)).logits
    assert 1 / (1 + np.exp(logits[template.no] - logits[template.yes])) == chance


def test_a_frame_in_mid_reply_changes_no_word_of_it(fresh):
    calm, busy = fresh(), fresh()
    begun = list(busy.ask("Hello"))
    assert not any(isinstance(what, Wrote) for what in busy.see(A))
    assert finish(busy, begun) == finish(calm, calm.ask("Hello")) != ""


def test_a_stopped_reply_writes_no_more(fresh):
    stream = fresh()
    list(stream.ask("Hello"))
    list(stream.see(A))
    stream.stop()
    assert list(stream.write()) == []


def test_a_long_conversation_stays_in_the_cache_and_survives_an_oversized_turn(fresh):
    stream = fresh(context=1024)
    for _ in range(40):
        list(stream.see(A))
        finish(stream, stream.ask("Is the person waving?"))
    assert sum(stream.batches) > 3 * 1024 > 3 * stream.decoder.length
    with pytest.raises(InputError, match="too many"):
        stream.ask("👋" * 500)
    assert finish(stream, stream.ask("Hello"))


@pytest.mark.parametrize("cut_short", [False, True])
def test_an_aside_leaves_no_trace_on_later_scores(fresh, cut_short):
    stream, plain = fresh(), fresh()
    for each in (stream, plain):
        finish(each, each.ask("Hello"))
        list(each.see(B))
    begun = list(stream.react("What happened?", "I see", aside=True))
    if cut_short:
        stream.stop()
    else:
        assert finish(stream, begun).startswith("I see")
    assert score(stream).expected == score(plain)


@pytest.mark.parametrize(("count", "words", "passes"), [(4, 1, 1), (17, 1, 2), (3, 130, 3)])
def test_watches_share_a_pass_and_score_as_each_would_alone(fresh, count, words, passes):
    watches = [(str(n), f"{n}{' waving' * words}?") for n in range(count)]
    stream, alone = fresh(context=1024 if words > 1 else 4096), fresh()
    (together,) = stream.see(A, watches=watches)
    assert len(stream.batches) == passes
    for name, question in watches:
        (saw,) = alone.see(A, watches=[(name, question)])
        assert together.scores[name] == pytest.approx(saw.scores[name], abs=1e-5)
    assert finish(stream, stream.ask("Hello")) == finish(alone, alone.ask("Hello"))


def test_an_unchanged_scene_costs_nothing_until_its_frame_is_spoken_of(fresh):
    stream = fresh()
    first, again = (saw for _ in "12" for saw in stream.see(A, watches=WATCH))
    assert (again.scores, again.ms.keys()) == (first.scores, first.ms.keys())
    assert len(stream.batches) == 1
    finish(stream, stream.ask("Hello"))
    assert score(stream).expected != pytest.approx(first.scores["wave"], abs=1e-5)
