"""What the agent does about a fall, a call for help, and the head of a trained model."""

import threading

import numpy as np
import pytest

from edge_agent.agent.language import load_language
from edge_agent.config import SHIPPED_WATCHES
from edge_agent.errors import AgentError
from tests.agent.rig import Loudspeaker
from tests.agent.stage import LONG, Headed, Scene, ScriptedStream, during
from tests.support import eventually

ADVICE, PHRASES = SHIPPED_WATCHES["fall"].say, load_language().phrases
BOTH_WAYS = pytest.mark.parametrize("way", ["type", "speak"])


def falls(start=3, end=4):
    return ScriptedStream(
        "by the door", lambda name, t: float(name == "fall" and start <= t <= end)
    )


def room(*gestures, **signs):
    return Scene(600, gestures, moving=during(0, 9), stooping=during(0, 9), **signs)


def test_the_alert_and_all_its_fixed_words_come_before_any_token(rig):
    stream, free, log = falls(), threading.Event(), []
    stream.react = lambda *given: free.wait(60) and stream.ask(*given)
    kiosk = rig(room(), stream, voice=Loudspeaker(log)).until(3.4)
    kiosk.clock.advance(3.5)
    kiosk.live.see(next(kiosk._frames))
    try:
        eventually(lambda: " ".join(text for _, text in log) == ADVICE, kiosk.live.step, 10)
        eventually(lambda: kiosk("sound"), kiosk.live.step)
        assert kiosk("alert", "t", "kind", "score") == [(3.5, "fall", 1)] and not stream.asked_with
    finally:
        free.set()
    (reply,) = kiosk.until(20)("reply")
    assert reply["alert"] == kiosk("alert", "id")[0] and reply["parts"] == [
        {"text": f"{ADVICE} I see that someone has fallen", "by": "script"},
        {"text": "by the door", "by": "model"},
    ]


def test_a_hung_model_holds_up_neither_a_warning_nor_the_call_after_it(rig):
    stream, free = falls(), threading.Event()
    stream.react = lambda *given: free.wait(60) and ()
    kiosk = rig(room(), stream).until(3.4)
    kiosk.clock.advance(3.5)
    kiosk.live.see(next(kiosk._frames))
    try:
        eventually(lambda: kiosk.agent.state == "speaking", kiosk.live.step, 10)
        kiosk.agent.on_text(3.5, "Help!")
        kiosk.clock.advance(14)
        eventually(lambda: len(kiosk("reply")) == 2, kiosk.live.step, 10)
    finally:
        free.set()
    assert kiosk("reply", "text") == [ADVICE, PHRASES["unreached"]]


@pytest.mark.parametrize(("dropped", "sudden"), [(during(2, 2), True), (during(99, 99), False)])
def test_a_fall_is_sudden_only_if_it_was_seen(rig, dropped, sudden):
    assert rig(room(dropped=dropped), falls()).until(5)("alert", "sudden") == [sudden]


@BOTH_WAYS
@pytest.mark.parametrize("in_visit", [True, False])
def test_a_cry_for_help_raises_an_alert_at_once_and_the_warning_finishes(rig, way, in_visit):
    kiosk = rig(room(*[(1, "wave")] * in_visit), falls()).until(5)
    getattr(kiosk, way)("Help me!")
    assert kiosk("alert", "t", "kind")[1:] == [(5, "emergency")]
    kiosk.until(25)
    assert kiosk("reply", "task")[in_visit:] == ["anomaly", "emergency"]
    assert not kiosk("interrupted")


@pytest.mark.parametrize("calls_staff", [True, False])
def test_it_claims_to_be_calling_staff_only_if_it_can(rig, calls_staff):
    said = rig(calls_staff=calls_staff).type("Somebody help")("reply", "text", "basis")
    assert said == [(PHRASES["calling"] if calls_staff else PHRASES["unreached"], "emergency")]


@pytest.mark.parametrize("at", [5, 20])
@pytest.mark.parametrize("in_visit", [True, False])
def test_a_head_shake_answers_the_warning_and_goes_to_staff(rig, at, in_visit):
    kiosk = rig(room(*[(1, "wave")] * in_visit, (at, "head_shake")), falls()).until(30)
    assert kiosk("alert", "t", "kind")[1:] == [(at, "emergency")] and not kiosk("interrupted")


@pytest.mark.parametrize(
    ("asks", "answer", "calls"),
    [
        ("Are you all right?", "No.", True),
        ("Are you all right?", "I'm not okay", True),
        ("Are you all right?", "Yes, but my leg hurts", True),
        ("Are you all right?", "Yes, thanks.", False),
        ("Are you all right?", "No, I'm fine.", False),
        ("Are you hurt?", "No.", False),
        ("Do you need any help?", "Yes please", True),
    ],
)
def test_an_answer_from_the_floor_is_heard_and_read_by_the_question(rig, asks, answer, calls):
    kiosk = rig(room(present=during(0, 2)), falls(), {"watches": {"fall": {"say": asks}}})
    kiosk.until(15).speak(answer)
    assert kiosk("alert", "kind")[1:] == ["emergency"] * calls
    assert kiosk("reply", "responder") == ["watch", "emergency"]


def test_bystanders_talk_after_a_warning_starts_no_visit_and_a_late_no_is_no_answer(rig):
    kiosk = rig(room(), falls()).until(5).speak("Did you see that?").until(15).speak("Look at him.")
    assert not kiosk.until(60).speak("No.")("heard") and len(kiosk("alert")) == 1


@pytest.mark.parametrize("at", [9, 25])
def test_a_wave_from_the_floor_is_no_goodbye(rig, at):
    kiosk = rig(room((1, "wave"), (at, "wave"), (60, "wave")), falls(7, 8)).until(59)
    assert (
        kiosk("reply", "task") == ["wake", "anomaly"]
        and "asleep" not in kiosk("state", "state")[1:]
    )
    assert kiosk.until(61)("reply", "task")[-1] == "termination"


@pytest.mark.parametrize("kind", ["crossed_arms", "finger_wag", "shush"])
def test_only_a_palm_or_stop_ends_a_warning(rig, kind):
    kiosk = rig(room((4, kind)), falls()).until(5).type("What time is it?")
    assert not kiosk("interrupted")
    assert kiosk.type("Stop")("interrupted", "cause") == ["voice"]
    assert "answer" not in kiosk.until(30)("reply", "task")


def test_a_second_danger_is_raised_at_once_and_warned_of_next(rig):
    spans = {"fall": during(2, 3), "fire": during(4, 6)}
    stream = ScriptedStream(scores=lambda name, t: float(spans[name](t)))
    kiosk = rig(room(), stream, {"watches": {"fire": True}}).until(6)
    assert kiosk("alert", "kind") == ["fall", "fire"] and kiosk("reply", "watch") == ["fall"]
    assert kiosk.until(20)("reply", "watch") == ["fall", "fire"] and not kiosk("interrupted")


def test_a_warning_outlives_a_model_that_fails(rig):
    def fail(*_):
        raise AgentError("gave NaN")

    stream = falls()
    stream.react = fail
    assert rig(room(), stream).until(15)("reply", "by", "text") == [("script", ADVICE)]


def test_the_heads_reply_is_an_alert_that_a_cry_does_not_cut_short(rig):
    kiosk = rig(room(), Headed(2), gated=False).until(3)
    kiosk.live.hear(3, np.zeros(16_000, np.float32))
    kiosk.settle().until(30)
    assert kiosk("alert", "t", "kind") == [(2, "proactive")] and not kiosk("interrupted")
    assert kiosk("reply", "task", "text") == [("proactive", LONG), ("answer", "I heard you.")]


@pytest.mark.parametrize(("dropped", "alerts"), [(during(99, 99), 0), (during(1, 1), 1)])
def test_a_raised_hand_explains_the_head_unless_somebody_has_dropped(rig, dropped, alerts):
    kiosk = rig(room(hand_up=during(1, 3), dropped=dropped), Headed(2)).until(30)
    assert len(kiosk("alert")) == alerts and kiosk("reply", "task") == ["proactive"]


def test_the_head_watches_during_a_goodbye(rig):
    stream = Headed(14)
    stream.text = LONG
    kiosk = rig(room((1, "wave"), (9, "wave")), stream).until(40)
    assert kiosk("alert", "kind") == ["proactive"] and kiosk("reply", "text")[-1] == LONG
