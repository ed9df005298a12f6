"""The real SmolVLM2, which these tests download once."""

import re

from benchmarks.visits import write_visit
from edge_agent.arrays import cosines
from edge_agent.config import ModelConfig
from edge_agent.models.load import open_model
from edge_agent.sources import sample
from tests.support import loudness, models_words, of_type

GREETS = re.compile(r"\b(hello|hi|welcome|how can i)\b")


def test_the_demo(cli, default_model):
    events = cli("demo", "--events", "-").events
    assert [task for (task,) in of_type(events, "reply", "task")] == [
        *("wake", "answer", "answer", "termination")
    ]
    wake, colour, described, goodbye = map(models_words, of_type(events, "reply"))
    assert re.search(r"\bred\b", colour) and GREETS.search(wake)
    assert re.search(r"[a-z]{2}", goodbye) and not GREETS.search(goodbye)
    assert of_type(events, "interrupted", "cause")[-1] == ("stop_palm",)
    assert not described.endswith(".") and of_type(events, "state", "state")[-1] == ("asleep",)


def test_a_stream_keeps_close_to_whole_encodings_on_far_fewer_patches(default_model):
    vision = open_model(default_model, ModelConfig()).stream.vision
    *_, last = (vision(sample.draw(t)) for t in (0, 1.2, 4, 12))
    assert 0 < last.share <= 0.5
    assert cosines(last.tokens, vision(sample.draw(12), exact=True).tokens).mean() > 0.95


def test_a_real_wave_is_greeted_and_a_question_answered(cli, footage, default_model):
    said = ("--say", "5.5:Which room am I in?")
    events = cli("replay", footage / "wave/vispeak-demo.mp4", *said, "--events", "-").events
    wake, answer = of_type(events, "reply")
    assert (wake["task"], wake["by"]) == ("wake", "model") and 3.8 <= wake["t"] <= 6.1
    assert "kitchen" in models_words(answer) and len(models_words(wake).split()) > 1


def test_a_spoken_visit_from_wave_to_goodbye(cli, default_model, visitor, tmp_path):
    raised = [(0.8, 3, "wave"), (12.5, 14, "palm"), (15.5, 17.7, "wave")]
    asked = [(5, "What colour is my shirt?"), (9.2, "Describe what you see in detail.")]
    clip = write_visit(tmp_path / "visit.mp4", 18, raised, asked)
    (config := tmp_path / "c.yaml").write_text("agent: {frame_rate_hz: 0.2}")
    events = cli("replay", clip, "--config", config, "--out", tmp_path, "--events", "-").events
    wake, colour, _, goodbye = of_type(events, "reply")
    assert "my shirt" in of_type(events, "heard")[0]["text"] and "red" in colour["text"].lower()
    assert (wake["task"], goodbye["task"]) == ("wake", "termination")
    cut = of_type(events, "interrupted")[-1]
    peak, _ = loudness(tmp_path / "visit.voice.wav")
    assert cut["cause"] == "stop_palm" and peak(cut["t"] - 0.5, cut["t"]) > 0.1
    assert all(peak(reply["t"], reply["t"] + 0.5) > 0.1 for reply in (wake, colour, goodbye))
    assert peak(0, wake["t"] - 0.01) == peak(cut["t"] + 0.01, goodbye["t"] - 0.01) == 0


def test_somebody_who_speaks_and_then_waves_gets_no_goodbye(cli, footage, smol, recogniser):
    clip = footage / "speech/speaks-then-waves.mp4"
    events = cli("replay", clip, "--model", smol().folder, "--events", "-").events
    assert ("wave",) in of_type(events, "gesture", "kind") and of_type(events, "reply")
    assert ("termination",) not in of_type(events, "reply", "task")
