from functools import partial

import numpy as np
import pytest

from edge_agent.config import ModelConfig
from edge_agent.errors import InputError
from edge_agent.export import patterns
from edge_agent.messages import Token
from edge_agent.models.load import open_model
from edge_agent.models.parts import Parts
from edge_agent.models.smolvlm.stream import SmolStream
from tests.support import finish, noise

A, B = noise(2)
WATCH = [("wave", "Is the person waving?")]


@pytest.fixture
def fresh(smol):
    def make(quant="f32", **keys):
        parts = Parts(smol(quant), ModelConfig(threads=1, max_reply_tokens=12, **keys))
        stream = SmolStream(parts)
        stream.batches, stream.decoder = [], parts.decoder

        def counted(decode, batch):
            stream.batches.append(batch.n_tokens)
            decode(batch)

        for session in (parts.decoder.session, parts.decoder.side.session):
            session._decode = partial(counted, session._decode)
        return stream

    return make


def score(stream, picture=A):
    """A number that depends on everything in the conversation."""
    (saw,) = stream.see(picture, cue=True, watches=WATCH, exact=True)
    return pytest.approx(saw.scores["wave"], abs=1e-5)


def watched(stream, picture=A, **options):
    (saw,) = stream.see(picture, watches=WATCH, **options)
    return pytest.approx(saw.scores["wave"], abs=1e-5)


def test_a_frame_is_one_batch_and_nothing_is_evaluated_twice(fresh):
    stream = fresh()
    for picture in (A, B):
        list(stream.see(picture, cue=True))
        finish(stream, stream.ask("Is the person waving?"))
    assert len([size for size in stream.batches if size >= 64]) == 2
    assert sum(stream.batches) + 1 == stream.decoder.length  # the start token came earlier


def test_a_new_frame_replaces_one_that_nobody_asked_about(fresh):
    stream = fresh()
    list(stream.see(B))
    assert watched(stream).expected == watched(fresh())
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
    assert not any(isinstance(what, Token) for what in busy.see(A))
    assert finish(busy, begun) == finish(calm, calm.ask("Hello")) != ""


def test_a_stopped_reply_writes_no_more(fresh):
    stream = fresh()
    list(stream.ask("Hello"))
    list(stream.see(A))
    stream.stop()
    assert list(stream.write()) == []


def test_a_long_conversation_stays_in_the_cache_and_survives_an_oversized_turn(fresh):
    stream = fresh(context=1024)
    for turn in range(40):
        list(stream.see((A, B)[turn % 2]))
        finish(stream, stream.ask("Is the person waving?"))
    assert sum(stream.batches) > 6 * 1024 > 3 * 1024 > 3 * stream.decoder.length
    assert watched(stream).expected == watched(fresh())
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


@pytest.mark.parametrize(("count", "words", "passes"), [(4, 1, 1), (17, 1, 2), (3, 200, 3)])
def test_watches_share_a_pass_and_score_as_each_would_alone(fresh, count, words, passes):
    watches = [(str(n), f"{n}{' waving' * words}?") for n in range(count)]
    stream, alone = fresh(context=1024 if words > 1 else 4096), fresh()
    (together,) = stream.see(A, watches=watches)
    assert len(stream.batches) == passes
    for name, question in watches:
        (saw,) = alone.see(A, watches=[(name, question)])
        assert together.scores[name] == pytest.approx(saw.scores[name], abs=1e-5)
    assert finish(stream, stream.ask("Hello")) == finish(alone, alone.ask("Hello"))


def test_a_question_too_long_for_the_watches_room_is_refused(fresh):
    with pytest.raises(InputError, match=r"shorten it, or raise model\.context"):
        list(fresh(context=1024).see(A, watches=[("long", "👋" * 200)]))


def test_an_unchanged_scene_costs_nothing_even_when_it_is_spoken_of(fresh):
    stream = fresh()
    first, again = (saw for _ in "12" for saw in stream.see(A.copy(), watches=WATCH))
    assert (again.scores, again.ms.keys()) == (first.scores, first.ms.keys())
    assert len(stream.batches) == 1
    for _ in range(3):
        finish(stream, stream.ask("Hello"))
    assert max(stream.batches[1:]) < 64


@pytest.mark.parametrize("reuse", [True, False])
@pytest.mark.parametrize("quant", ["f32", "q8_0"])
def test_a_watch_scores_exactly_the_same_in_any_conversation_and_in_mid_reply(fresh, quant, reuse):
    talking, silent = (fresh(quant, reuse_patches=reuse) for _ in "12")
    for picture in walking():
        assert watched(talking, picture).expected == watched(silent, picture).expected
        talking.stop()
        list(talking.ask("Hello"))


def test_a_frame_borrowed_from_the_watches_gives_the_words_of_one_shown_to_the_chat(fresh):
    borrowing, plain = fresh(), fresh(reuse_patches=False)
    for stream in (borrowing, plain):
        list(stream.see(A))
    begun = list(borrowing.ask(WATCH[0][1]))
    list(borrowing.see(B))  # the watches move on, and the chat keeps its frame
    assert finish(borrowing, begun) == finish(plain, plain.ask(WATCH[0][1]))
    assert borrowing.batches[1] < 64 < plain.batches[1]
    assert score(borrowing).expected == score(plain)


def test_after_a_frame_is_prepared_a_question_costs_only_its_own_tokens(fresh):
    early, late = fresh(), fresh()
    for stream in (early, late):
        finish(stream, stream.ask("Hello"))
    early.prepare(B)
    list(early.see(A))  # the visitor is still speaking
    list(late.see(B))
    early.batches.clear()
    assert finish(early, early.ask("Hello")) == finish(late, late.ask("Hello"))
    assert max(early.batches) < 64


def test_a_prepared_frame_that_nobody_asked_about_gives_way_to_the_newest(fresh):
    early, plain = fresh(), fresh()
    for stream in (early, plain):
        finish(stream, stream.ask("Hello"))
    early.prepare(B)
    for stream in (early, plain, early, early):
        list(stream.see(A))
    for stream in (early, plain):
        finish(stream, stream.ask("Hello"))
    assert score(early).expected == score(plain)


def test_a_frame_prepared_for_a_wave_outlasts_the_waking_and_not_the_visit(fresh):
    stream = fresh()
    stream.prepare(A)
    for keep_scene in (True, False):
        stream.forget(keep_scene=keep_scene)
        stream.batches.clear()
        (saw,) = stream.see(A, cue=True)
        assert bool(stream.batches) == bool(saw.ms["encoder"]) == (not keep_scene)


def walking():
    room = patterns.picture(0, 128, 128)
    for step in range(12):
        picture = room.copy()
        picture[48:80, 8 * step : 8 * step + 8] ^= 128
        yield picture


def test_a_stream_evaluates_few_tokens_and_an_exact_look_owes_nothing_to_it(fresh):
    stream, pictures = fresh(), list(walking())
    saws = [saw for picture in pictures for saw in stream.see(picture, watches=WATCH)]
    assert [saw.drift > 0 for saw in saws] == [False] + [True] * 11
    assert sum(stream.batches) < 0.6 * 12 * stream.batches[0]
    assert watched(stream, pictures[-1], exact=True).expected == watched(fresh(), pictures[-1])


@pytest.mark.parametrize("way", ["cue", "prepared", "seen"])
def test_a_frame_that_was_left_open_is_closed_once_by_whatever_follows_it(fresh, way):
    first, second, *_ = walking()
    stream, watching = fresh(), fresh()
    for each in (stream, watching):
        list(each.see(first))
    list(watching.see(second, watches=WATCH))
    if way == "prepared":
        stream.prepare(second)
    else:
        list(stream.see(second, cue=way == "cue"))
    for each in (stream, watching):
        finish(each, each.ask("Hello"))
    assert score(stream).expected == score(watching)


@pytest.mark.parametrize("passed", range(4))
def test_a_frame_can_be_given_up_between_stages_or_let_a_reply_go_on(fresh, passed):
    first, *later, third = walking()
    stream, calm, words = fresh(), fresh(), []

    def between():
        words.extend(stream.write())
        if len(words) > passed + 1:
            raise TimeoutError

    for each in (stream, calm):
        list(each.see(first))
    words.extend(stream.ask("Hello"))
    with pytest.raises(TimeoutError):
        for picture in later:
            list(stream.see(picture, watches=WATCH, between=between))
    assert finish(stream, words) == finish(calm, calm.ask("Hello"))
    assert watched(stream, first).expected == pytest.approx(watched(calm, first).expected, abs=0.02)
    assert watched(stream, third, exact=True).expected == watched(fresh(), third)


def test_the_persona_is_in_the_cache_for_every_answer_however_long_the_visit(smol):
    stream = open_model(smol(), ModelConfig(context=1024, max_reply_tokens=4, threads=1)).stream
    context, embed, extend = stream._context, stream._embed, stream._context.extend
    persona, holders = stream._vocabulary.encode("@")[0], []

    def extended(vectors, *more):
        if (vectors == embed([persona])).all(axis=1).any():
            holders.append(context._spans[-1])
        return extend(vectors, *more)

    context.extend = extended
    stream.set_persona("@ You are a guide.")
    for turn, picture in enumerate(noise(30)):
        list(stream.see(picture))
        finish(stream, stream.ask(f"Is the person waving {turn}?" * (1 + turn % 5)))
        assert sum(span in context._spans for span in holders) == 1
    assert 2 < len(holders) < 15
    stream.forget()
    finish(stream, stream.ask("Hello"))
    assert not any(span in context._spans for span in holders)
