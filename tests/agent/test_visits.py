"""When a visit begins and ends, what a turn means, and what a failure costs."""

import pytest

from edge_agent.errors import AgentError
from tests.agent.rig import Loudspeaker
from tests.agent.stage import LONG, Scene, ScriptedStream

BOTH_WAYS = pytest.mark.parametrize("way", ["type", "speak"])


def test_somebody_who_arrives_just_after_a_visitor_has_left_is_greeted(rig):
    kiosk = rig(Scene(60, [(1, "wave"), (14, "wave")], lambda t: not 8 < t < 12))
    kiosk.until(4).type("my secret").until(16)
    assert kiosk("reply", "task") == ["wake", "answer", "wake"]
    assert "my secret" not in kiosk.stream.asked_with[-1]
    first, same, second = kiosk("reply", "visit")
    assert first == same != second and kiosk("gesture", "visit") == [first, second]


def test_another_person_inherits_nothing_even_without_a_wave(rig):
    kiosk = rig(Scene(60, person=lambda t: 1 + (t > 5)))
    kiosk.until(1).type("my long secret").until(6).type("Hello")
    assert kiosk("interrupted", "cause") == ["end"] and len(set(kiosk("heard", "visit"))) == 2
    assert "my long secret" not in kiosk.stream.asked_with[-1]


def test_a_visitor_who_was_lost_for_a_moment_still_gets_a_goodbye(rig):
    kiosk = rig(
        Scene(60, [(1, "wave"), (12, "wave")], lambda t: not 8 < t < 10, person=lambda t: 1)
    )
    assert kiosk.until(13)("reply", "task") == ["wake", "termination"]


def test_a_visit_ends_although_frames_have_stopped(rig):
    kiosk = rig().until(1).type("my secret").until(3)
    kiosk.camera = False
    assert kiosk.until(14)("state", "t", "state")[-1] == (13, "asleep")
    assert kiosk.stream.memory == [] and "visit" not in kiosk("state")[-1]


@BOTH_WAYS
def test_stop_and_goodbye_are_no_questions(rig, way):
    kiosk = rig().type("long").until(2)
    getattr(kiosk, way)("Stop.").until(4)
    assert kiosk("reply", "task") == ["answer"] and kiosk("interrupted", "cause") == ["voice"]
    getattr(kiosk, way)("Thanks, goodbye!").until(9)
    assert kiosk("reply", "task")[1:] == ["termination"] and kiosk.agent.state == "asleep"


def test_please_does_not_mean_stop(rig):
    kiosk = rig(stream=ScriptedStream("Shall I go on?")).type("hi").until(5).speak("Please.")
    assert len(kiosk("reply")) == 2


@BOTH_WAYS
def test_a_call_for_help_is_heard_during_a_goodbye(rig, way):
    kiosk = rig(stream=ScriptedStream(LONG)).type("hi").type("Goodbye").until(2)
    assert getattr(kiosk, way)("Help!")("alert", "kind") == ["emergency"]


@pytest.mark.parametrize(
    ("asked", "heard", "after_s", "kept"),
    [
        ("Tea or coffee?", "Coffee.", 0.2, True),
        ("Is it one or two?", "Two", 0.2, True),
        ("Tea or coffee?", "Coffee?", -0.3, False),
        ("Tea or coffee?", "or coffee?", 0.05, False),
        ("We have coffee.", "Coffee.", 0.2, False),
    ],
)
def test_an_expected_answer_that_begins_after_the_voice_is_no_echo(
    rig, asked, heard, after_s, kept
):
    kiosk = rig(stream=ScriptedStream(asked)).type("hi").until(2.5)
    kiosk.speak(heard, began=(len(asked) + 1) / 15 + after_s)
    assert kiosk("heard", "text")[1:] == [heard] * kept


def fails_once(stream, name, after=0, then=lambda: None):
    real, calls = getattr(stream, name), iter(range(99))

    def failing(*given):
        if next(calls, None) == after:
            then()
            raise AgentError("out of memory")
        return real(*given)

    setattr(stream, name, failing)


def test_after_a_failure_a_question_is_asked_again_with_its_frame_and_the_visit(rig):
    kiosk = rig(config={"site": {"persona": "Be kind."}}).until(1).type("first").until(4)
    fails_once(kiosk.stream, "ask")
    kiosk.type("second")
    assert kiosk.stream.asked_with[-1] == ["first", "Hello there.", pytest.approx(3.5, abs=0.5)]
    assert kiosk.stream.personas == ["Be kind."] * 2 and kiosk("fault", "part") == ["model"]


def test_a_reply_that_fails_half_way_carries_on_where_it_was(rig):
    kiosk = rig()
    fails_once(kiosk.stream, "write", after=9)
    assert kiosk.type("long").until(30)("reply", "text") == [LONG]


def test_half_a_reply_that_cannot_be_carried_on_ends_with_an_apology(rig):
    stream = ScriptedStream(LONG)
    fails_once(stream, "write", after=2, then=lambda: setattr(stream, "text", "Other words."))
    (reply,) = rig(stream=stream).type("hi").until(9)("reply")
    assert reply["text"].startswith("word0 word1. Sorry,")
    assert [part["by"] for part in reply["parts"]] == ["model", "script"]


def test_a_voice_that_raises_anything_is_a_fault_and_the_reply_ends(rig, caplog):
    class Broken(Loudspeaker):
        def __call__(self, text):
            raise KeyError(text)

    kiosk = rig(voice=Broken([])).type("hi").until(5)
    assert kiosk("fault", "part")[0] == "voice" and kiosk.agent.state == "listening"
    assert "KeyError" in caplog.text and "Hello" not in caplog.text + str(kiosk("fault"))
