"""The conversation holds what was really said, and no more."""

import numpy as np
import pytest

from edge_agent.config import ModelConfig
from edge_agent.errors import AgentError
from edge_agent.models.load import open_model
from edge_agent.models.stuck_encoder import StuckEncoderCheck
from tests.support import finish, noise, tiny_picture

A, B = noise(2)


def score(stream):
    """A number that depends on everything in the cache."""
    (saw,) = stream.see(B, cue=True, watches=[("wave", "Is the person waving?")])
    return saw.scores["wave"]


@pytest.mark.parametrize("ending", ["open", "finished", "frame after"])
def test_a_reply_cut_short_leaves_what_a_shorter_one_would_have(smol, ending):
    stream = open_model(smol(), ModelConfig(threads=1, max_reply_tokens=12)).stream

    def after(turn):
        stream.reset()
        list(stream.see(A, cue=True))
        turn()
        return score(stream)

    def cut():
        begun = stream.ask("Is the person waving?")
        if ending != "open":
            finish(stream, begun)
        if ending == "frame after":
            list(stream.see(B))
        stream.stop()
        stream.unsay("Yes")

    shorter = after(lambda: stream.told("Is the person waving?", "Yes"))
    assert after(cut) == pytest.approx(shorter, abs=1e-5)
    assert after(lambda: stream.told("Is the person waving?", "No")) != pytest.approx(shorter, 1e-4)


def test_vispeak_forgets_the_unsaid_words_and_answers_the_next_question(vispeak):
    stream, blue = open_model(vispeak("q4_k_m"), ModelConfig()).stream, tiny_picture("blue", 3)
    list(stream.see(blue))
    begun = list(stream.ask("Please list some words."))
    length = stream._context.length
    finish(stream, [*begun, *stream.see(blue)])
    stream.unsay("Sure: ace")
    assert length < stream._context.length < length + 8
    list(stream.see(blue))
    assert finish(stream, stream.ask("What color is the shape?")) == "Blue is what I see."


def test_an_encoder_that_gives_one_result_for_every_picture_is_noticed():
    pictures = [picture.astype(np.float32) for picture in noise(5)]
    check, same = StuckEncoderCheck(), np.arange(4, dtype=np.float32)
    for _ in range(9):
        check(pictures[0], same)  # a still scene is no fault
    with pytest.raises(AgentError, match="one result for every picture"):
        for picture in pictures:
            check(picture, same)
    with pytest.raises(AgentError, match="one result"):
        StuckEncoderCheck()(pictures[0], np.zeros(4, np.float32))
