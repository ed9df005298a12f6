import pytest

from edge_agent.config import ModelConfig
from edge_agent.config.memory import MemoryConfig
from edge_agent.memory.frame_recall import FrameRecall
from edge_agent.models.load import open_model
from tests.support import finish, tiny_picture

PICTURES = {
    "plain": tiny_picture("plain", 0),
    "red": tiny_picture("red", 4.5),
    "green": tiny_picture("green", 3.5),
}


class Watched:
    """A real stream, and what reached it."""

    def __init__(self, stream):
        self.stream, self.log = stream, []

    def __getattr__(self, name):
        return getattr(self.stream, name)

    def see(self, picture, **keys):
        self.log.append(
            min(PICTURES, key=lambda name: abs(picture.astype(int) - PICTURES[name]).mean())
        )
        return self.stream.see(picture, **keys)

    def ask(self, text):
        self.log.append(text)
        return self.stream.ask(text)


@pytest.fixture
def visit(smol):
    def begin(*shown, **config):
        inner = Watched(open_model(smol(), ModelConfig(max_reply_tokens=3)).stream)
        stream = FrameRecall(inner, MemoryConfig(**config))
        for step in shown:
            list(stream.see(PICTURES[step])) if step in PICTURES else stream.told(step, "Fine.")

        def ask(question):
            inner.log.clear()
            finish(stream, stream.ask(question))
            return inner.log

        return stream, ask

    return begin


@pytest.mark.parametrize(
    ("question", "recalled"),
    [
        ("What was I holding earlier?", ["red", "green"]),
        ("What did I show you at first?", ["red"]),
        ("What colour was the ticket that I showed you?", ["green"]),
        ("What am I holding?", []),
        ("When was this museum built?", []),
        ("Is it open before noon?", []),
    ],
)
def test_only_a_question_about_the_past_brings_frames_back(visit, question, recalled):
    _, ask = visit("red", "red", "green", "Here is my ticket.", "plain", "plain")
    assert ask(question) == [*recalled, question]


def test_a_turn_that_may_have_left_the_context_is_quoted(visit):
    _, ask = visit("plain", "My locker is number 41.", *[f"Question {n}?" for n in range(9)])
    assert "My locker is number 41." in ask("Do you remember my locker?")[0]


def test_nothing_outlives_the_visit_or_is_kept_when_it_is_off(visit):
    stream, ask = visit("red", "My ticket.", *[f"Question {n}?" for n in range(9)], "plain")
    stream.forget()
    list(stream.see(PICTURES["plain"]))
    assert ask("What ticket was I holding?") == ["What ticket was I holding?"]
    _, ask = visit("red", "plain", enabled=False)
    assert ask("What was I holding?") == ["What was I holding?"]
