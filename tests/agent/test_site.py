"""The persona, the site's facts, and what the model is shown of the site."""

import numpy as np
import pytest

from benchmarks.museum import FACTS
from edge_agent.config import Config, GateConfig
from edge_agent.gate.gate import Gate
from edge_agent.landmarks import Body, Landmarks
from edge_agent.messages import Attention, Frame, GateResult
from edge_agent.runtime.components import Components
from edge_agent.runtime.framing import Framing
from edge_agent.sources.sample import Sample
from edge_agent.timing import Stages
from tests.agent.stage import Scene, ScriptedStream, play
from tests.support import of_type

SITE = Config.model_validate({"site": {"persona": "You are a guide.", "facts": FACTS}})
TOILETS = FACTS[1]


def test_a_fact_is_said_word_for_word_and_the_persona_is_in_every_visit(monkeypatch, knowledge_of):
    stream, shirt = ScriptedStream(), "What colour is my shirt?"
    typed = [(1, "Where is the loo?"), (6, shirt), (8, "What do you see?"), (26, shirt)]
    scene, components = (
        Scene(27, present=lambda t: t < 10),
        Components(knowledge=knowledge_of(SITE)),
    )
    events = play(monkeypatch, scene, stream, SITE, typed=typed, components=components)
    assert of_type(events, "reply", "by", "text")[0] == ("script", TOILETS)
    told = [item for item in stream.asked_with[1] if isinstance(item, str)]
    assert told == ["Where is the loo?", TOILETS, shirt]
    assert stream.personas == ["You are a guide."] * 3


@pytest.mark.parametrize(
    ("gate", "waves"),
    [
        ({"zone": [0.1, 0, 0.8, 1]}, 1),
        ({"zone": [0.7, 0, 1, 1]}, 0),
        ({"ignore": [[0, 0, 0.7, 1]]}, 0),
    ],
)
def test_only_a_visitor_in_the_zone_counts(gate, waves):
    gate = Gate(Config.model_validate({"gate": gate}).gate, Stages())
    frames = (frame for frame, _ in zip(Sample().frames(), range(42), strict=False))
    results = [gate.look(frame, Attention.ASLEEP) for frame in frames]
    gate.close()
    assert sum(len(result.gestures) for result in results) == waves
    assert any(s.landmarks and s.landmarks.facing for s in results) == bool(waves)


def test_the_crop_follows_the_visitor_and_the_model_does_not_see_what_is_ignored():
    picture = np.broadcast_to(np.arange(200, dtype=np.uint8)[None, :, None], (100, 200, 3))
    framing = Framing(GateConfig(ignore=[[0, 0, 1, 0.1]]), crops=True)

    def left_edge(x):
        body = Body(np.tile([x, 0.5, 1], (33, 1)))
        seen, _ = framing(Frame(0, lambda: picture), GateResult(True, landmarks=Landmarks(0, body)))
        assert seen.picture.shape == (100, 100, 3) and (seen.picture[:10] == 128).all()
        return seen.picture[50, 0, 0]

    assert [left_edge(x) for x in (0.1, 1.2, 1.25, 1.9)] == [0, 70, 70, 100]
