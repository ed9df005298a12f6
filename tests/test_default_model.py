"""The real SmolVLM2, which these tests download once."""

from tests.support import of_type


def test_the_demo(cli, default_model):
    events = cli("demo", "--events", "-").events
    wake, colour, described, goodbye = of_type(events, "reply", "task", "by", "text")
    assert wake[:2] == ("wake", "model") and goodbye[:2] == ("termination", "model")
    assert "red" in colour[2].lower() and "bye" in goodbye[2].lower()
    assert of_type(events, "interrupted", "cause")[-1] == ("stop_palm",)
    assert not described[2].endswith(".") and of_type(events, "state", "state")[-1] == ("asleep",)


def test_a_real_wave_is_greeted_and_a_question_answered(cli, footage, default_model):
    said = ("--say", "5.5:Which room am I in?")
    events = cli("replay", footage / "wave/vispeak-demo.mp4", *said, "--events", "-").events
    wake, answer = of_type(events, "reply")
    assert (wake["task"], wake["by"]) == ("wake", "model") and 3.8 <= wake["t"] <= 6.1
    assert "kitchen" in answer["text"].lower()
