"""Watches, gestures as answers, and pointing."""

import pytest

from edge_agent.config import SHIPPED_WATCHES, Config
from edge_agent.errors import InputError
from edge_agent.messages import Pointing
from tests.agent.stage import LONG, Scene, ScriptedStream, during, play
from tests.support import of_type

ADVICE = SHIPPED_WATCHES["fall"].say


def stooping(start, end):
    """The signs of somebody who moves, and is not upright."""
    return {"moving": during(start, end), "stooping": during(start, end)}


def scoring(start, end, watch="fall", **options):
    return ScriptedStream(
        scores=lambda name, t: float(name == watch and start <= t <= end), **options
    )


def test_asleep_stooping_gives_the_model_its_frames_and_a_drop_gives_it_more(monkeypatch):
    events = play(monkeypatch, Scene(20, **stooping(3, 5), dropped=during(10, 10)))
    assert [t for (t,) in of_type(events, "frame", "t")] == [3, 4, 5, 6, 10, 10.5, 11, 11.5, 12]


def test_with_every_watch_off_the_model_rests(monkeypatch):
    config = Config.model_validate({"watches": {"fall": False}})
    assert not of_type(play(monkeypatch, Scene(9, moving=during(0, 9)), config=config), "frame")


def test_a_warning_from_sleep_gives_the_advice_and_then_says_what_was_seen(monkeypatch):
    events = play(monkeypatch, Scene(20, **stooping(0, 5)), scoring(3, 99, text="by the door"))
    text = f"{ADVICE} I see that someone has fallen by the door"
    assert of_type(events, "reply", "t", "task", "watch", "text") == [
        (3.5, "anomaly", "fall", text)
    ]
    assert [state for (state,) in of_type(events, "state", "state")] == [
        "asleep",
        "speaking",
        "asleep",
    ]


def test_one_high_frame_is_no_warning_and_a_lasting_danger_is_repeated_after_its_rest(monkeypatch):
    assert not of_type(play(monkeypatch, Scene(9, **stooping(0, 9)), scoring(3, 3)), "reply")
    events = play(monkeypatch, Scene(50, **stooping(0, 50)), scoring(3, 99))
    assert of_type(events, "reply", "t") == [(3.5,), (34,)]


def test_a_warning_goes_before_other_speech_and_a_wave_does_not_end_the_visit(monkeypatch):
    events = play(monkeypatch, Scene(20, [(8, "wave")]), scoring(3, 5), typed=[(1, "long")])
    assert of_type(events, "interrupted", "t", "cause") == [(3.6, "model")]
    assert of_type(events, "reply", "task") == [("answer",), ("anomaly",)]
    assert of_type(events, "state", "state")[-1] == ("listening",)


def test_a_palm_stops_a_warning(monkeypatch):
    events = play(monkeypatch, Scene(9, [(5, "stop_palm")], **stooping(0, 4)), scoring(3, 9))
    assert of_type(events, "state", "t", "state")[-1] == (5, "asleep")


def test_humour_waits_for_silence_and_an_operators_own_watch_works(monkeypatch):
    spill = {
        "question": "Is there a spill?",
        "hold_s": 2,
        "threshold": 0.5,
        "say": "Mind your step.",
    }
    config = Config.model_validate({"watches": {"humor": True, "spill": spill}})
    events = play(monkeypatch, Scene(30), scoring(2, 99, "humor"), config, typed=[(1, "long")])
    assert not of_type(events, "interrupted") and of_type(events, "reply", "task") == [
        ("answer",),
        ("humor",),
    ]
    events = play(monkeypatch, Scene(9, moving=during(0, 9)), scoring(2, 9, "spill"), config)
    assert of_type(events, "reply", "t", "text") == [(4, "Mind your step. I can see Hello there.")]


@pytest.mark.parametrize("kind", ["stop_palm", "head_shake", "crossed_arms", "finger_wag", "shush"])
def test_five_ways_to_interrupt(monkeypatch, kind):
    events = play(monkeypatch, Scene(6, [(3, kind)]), typed=[(1, "long")])
    assert (
        of_type(events, "interrupted", "cause") == [(kind,)] and len(of_type(events, "reply")) == 1
    )


@pytest.mark.parametrize("kind", ["head_nod", "thumb_up", "swipe_left", "point"])
def test_other_gestures_let_it_go_on(monkeypatch, kind):
    events = play(monkeypatch, Scene(6, [(3, kind)]), typed=[(1, "long")])
    assert of_type(events, "reply", "text") == [(LONG,)] and not of_type(events, "interrupted")


@pytest.mark.parametrize(
    ("said", "gesture", "reported", "opening"),
    [
        ("Hello. Are you cold?", "thumb_up", "thumb_up", "Yes?"),
        ("Are you cold?", "thumb_down", "thumb_down", "No?"),
        ("Are you cold?", "head_shake", "head_shake", "No?"),
        ("Are you cold?", "head_nod", "head_nod", "Yes?"),
        ("How many tickets?", "stop_palm", "count_5", "Five?"),
        ("How many tickets?", "victory", "count_2", "Two?"),
        ("It is cold.", "thumb_down", "thumb_down", "I'm sorry"),
        ("It is cold.", "count_3", "count_3", "That's three"),
        ("It is cold.", "head_nod", "head_nod", None),
        ("Are you cold?", "stop_palm", "stop_palm", None),
    ],
)
def test_a_gesture_answers_what_was_just_said(monkeypatch, said, gesture, reported, opening):
    events = play(monkeypatch, Scene(6, [(4, gesture)]), ScriptedStream(said), typed=[(1, "hi")])
    assert of_type(events, "gesture", "kind") == [(reported,)]
    replies = [
        (task, text.startswith(opening))
        for task, text in of_type(events, "reply", "task", "text")[1:]
    ]
    assert replies == ([("gesture", True)] if opening else [])


def test_an_answer_given_as_the_question_ends_waits_its_turn(monkeypatch):
    stream = ScriptedStream("So how many tickets would you like?")
    events = play(monkeypatch, Scene(6, [(2.9, "stop_palm")]), stream, typed=[(1, "hi")])
    assert not of_type(events, "interrupted") and of_type(events, "reply", "text")[1][0].startswith(
        "Five?"
    )


def test_asleep_a_gesture_draws_no_reply(monkeypatch):
    assert not of_type(play(monkeypatch, Scene(4, [(2, "thumb_up")])), "reply")


@pytest.mark.parametrize(
    ("at", "text", "task"),
    [
        (2.5, "What is this?", "reference"),
        (2.5, "Where am I?", "answer"),
        (6, "What is this?", "answer"),
    ],
)
def test_a_question_about_what_is_pointed_at_is_asked_of_that_region(monkeypatch, at, text, task):
    stream, aim = ScriptedStream(), Pointing((0.9, 0.5), (1.0, 0.0))
    scene = Scene(at + 0.2, pointing=lambda t: aim if 1 <= t <= 2 else None)
    assert of_type(play(monkeypatch, scene, stream, typed=[(at, text)]), "reply", "task") == [
        (task,)
    ]
    assert (stream.shape[1] < 15) == (task == "reference")


def test_a_warning_is_said_even_if_the_model_refuses(monkeypatch):
    def refuse(*_):
        raise InputError("too long")

    stream = scoring(3, 99)
    stream.react = refuse
    events = play(monkeypatch, Scene(9, **stooping(0, 5)), stream)
    assert of_type(events, "reply", "task", "by", "text") == [("anomaly", "script", ADVICE)]
