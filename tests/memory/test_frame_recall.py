import pytest

from edge_agent.config import Config, ModelConfig
from edge_agent.messages import Frame
from edge_agent.models.load import open_model
from tests.agent.stage import Scene, play
from tests.support import tiny_picture

PICTURES = {
    "plain": tiny_picture("plain", 0),
    "red": tiny_picture("red", 4.5),
    "green": tiny_picture("green", 3.5),
}
OTHER_QUESTIONS = [f"Question {n}?" for n in range(9)]


class Watched:
    """A real stream, and what reached it."""

    def __init__(self, stream):
        self.stream, self.recalled = stream, []

    def __getattr__(self, name):
        return getattr(self.stream, name)

    def see(self, picture, **keys):
        if keys.get("cue") and keys.get("exact"):
            apart = {name: abs(picture.astype(int) - PICTURES[name]).mean() for name in PICTURES}
            self.recalled.append(min(apart, key=apart.get))
        return self.stream.see(picture, **keys)

    def ask(self, text):
        self.asked = text
        return self.stream.ask(text)


@pytest.fixture
def visit(smol, monkeypatch):
    def recalled(*steps, **config):
        """Play pictures and typed turns, two seconds each. Return what the last turn was given."""
        stream = Watched(open_model(smol(), ModelConfig(max_reply_tokens=3)).stream)
        scene, shown, typed = Scene(0), [], []
        for index, step in enumerate(steps):
            shown.append(PICTURES.get(step, shown[-1] if shown else None))
            typed += [] if step in PICTURES else [(2 * index + 1, step)]
        scene.frames = lambda: (Frame(2 * n, picture.view) for n, picture in enumerate(shown))
        config = Config.model_validate({"memory": config})
        play(monkeypatch, scene, stream, config, typed=typed, gated=False)
        return [*stream.recalled, stream.asked]

    return recalled


@pytest.mark.parametrize(
    ("question", "recalled"),
    [
        ("What was I holding earlier?", ["red", "green"]),
        ("What did I show you at first?", ["red"]),
        ("What colour was the ticket that I showed you?", ["green"]),
        ("What am I holding?", []),
        ("When was this museum built?", []),
        ("Is it open before noon?", []),
        ("Is there a tour earlier?", []),
    ],
)
def test_only_a_question_about_the_past_brings_frames_back(visit, question, recalled):
    steps = "red", "red", "green", "Here is my ticket.", "plain", "plain"
    assert visit(*steps, question) == [*recalled, question]


def test_a_turn_that_may_have_left_the_context_is_quoted(visit):
    steps = "plain", "My locker is number 41.", *OTHER_QUESTIONS
    assert "My locker is number 41." in visit(*steps, "Do you remember my locker?")[0]


def test_nothing_outlives_the_visit_or_is_kept_when_it_is_off(visit):
    steps, question = ("red", "My ticket.", *OTHER_QUESTIONS, "plain"), "What ticket was I holding?"
    assert visit(*steps, "Goodbye", "plain", "plain", question) == [question]
    assert visit(*steps, question, enabled=False) == [question]
