import random

import pytest

from tests.agent.stage import LONG, Scene, ScriptedStream, play
from tests.support import of_type


def tasks(events):
    return of_type(events, "reply", "t", "task")


def test_asleep_the_model_sees_nothing(monkeypatch):
    events = play(monkeypatch, Scene(20, [(3, "stop_palm")]))
    assert [event["type"] for event in events] == ["start", "state", "gesture"]


def test_a_wave_is_shown_to_the_model_which_greets(monkeypatch):
    stream = ScriptedStream()
    events = play(monkeypatch, Scene(5, [(2, "wave")]), stream)
    assert of_type(events, "reply", "t", "task", "text", "by") == [
        (2, "wake", "Hello there.", "model")
    ]
    ((earlier, newest),) = stream.asked_with
    assert 1 <= earlier < newest == 2
    # Two words and their spaces take 0.87 s at 150 words a minute.
    states = [(0, "asleep"), (2, "listening"), (2, "speaking"), (2.867, "listening")]
    assert of_type(events, "state", "t", "state") == states
    assert of_type(events, "frame", "t")[2:] == [(2,), (3,), (4,)]


def test_an_early_wave_is_hello_a_later_one_goodbye_and_the_next_visitor_starts_clean(monkeypatch):
    stream = ScriptedStream()
    scene = Scene(20, [(2, "wave"), (6.5, "wave"), (10, "wave"), (15, "wave")])
    events = play(monkeypatch, scene, stream, typed=[(4, "my secret")])
    assert tasks(events) == [(2, "wake"), (4, "answer"), (10, "termination"), (15, "wake")]
    assert "my secret" in stream.asked_with[2]
    assert all(isinstance(seen, float) and seen >= 14 for seen in stream.asked_with[3])


def test_a_palm_cuts_a_reply_short_at_once(monkeypatch):
    events = play(monkeypatch, Scene(8, [(3, "stop_palm")]), typed=[(1, "long"), (5, "again")])
    (cut,), (whole,) = of_type(events, "reply", "text")
    ((t, cause, said),) = of_type(events, "interrupted", "t", "cause", "said")
    assert (t, cause, whole) == (3, "stop_palm", "Hello there.")
    assert LONG.startswith(cut) and cut.startswith(said) and len(said) < len(cut) < len(said) + 30
    assert (3, "listening") in of_type(events, "state", "t", "state")


def test_typing_wakes_shows_the_scene_and_cuts_a_reply(monkeypatch):
    stream = ScriptedStream()
    events = play(monkeypatch, Scene(4), stream, typed=[(2, "short"), (1, "long")])
    assert stream.asked_with[0] == [1.0] and tasks(events) == [(1, "answer"), (2, "answer")]
    assert of_type(events, "interrupted", "t", "cause") == [(2, "voice")]


def test_an_empty_scene_ends_the_visit_but_a_short_absence_does_not(monkeypatch):
    stream = ScriptedStream()
    scene = Scene(40, [(2, "wave")], present=lambda t: t <= 5 or 12 <= t <= 15)
    events = play(monkeypatch, scene, stream)
    assert of_type(events, "state", "t", "state")[-1] == (25, "asleep") and stream.memory == []
    assert tasks(events) == [(2, "wake")]


def test_a_reply_is_finished_after_the_clip_ends(monkeypatch):
    events = play(monkeypatch, Scene(2), typed=[(1, "long")])
    assert of_type(events, "reply", "text") == [(LONG,)]
    assert events[-1]["t"] == pytest.approx(1 + len(LONG) / 15, abs=0.1)


def test_a_silent_model_gets_a_scripted_greeting_that_says_so(monkeypatch):
    events = play(monkeypatch, Scene(4, [(2, "wave")]), ScriptedStream(text=""))
    assert of_type(events, "reply", "task", "by") == [("wake", "script")]


def test_without_the_gate_the_wave_watch_greets_once_for_one_wave(monkeypatch):
    stream = ScriptedStream(scores=lambda name, t: float(name == "wave" and 3 <= t <= 7))
    events = play(monkeypatch, Scene(10), stream, gated=False)
    assert tasks(events) == [(3, "wake")] and ("asleep",) not in of_type(events, "state", "state")


@pytest.mark.parametrize("seed", range(40))
def test_whatever_happens_a_stop_is_honoured_and_it_goes_back_to_sleep(monkeypatch, seed):
    chance = random.Random(seed)
    moments = [t / 10 for t in chance.sample(range(10, 400), 24)]
    gestures = [
        (t, chance.choice(["wave", "stop_palm", "wave", "thumb_up", "head_shake"]))
        for t in moments[:16]
    ]
    typed = [(t, chance.choice(["long", "short"])) for t in moments[16:]]
    fall = chance.uniform(0, 60)
    stream = ScriptedStream(scores=lambda name, t: float(fall < t < fall + 2))
    scene = Scene(80, gestures, lambda t: t < 40, moving=lambda t: t < 40, stooping=lambda t: True)
    events = play(monkeypatch, scene, stream, typed=typed)
    states = of_type(events, "state", "t", "state")
    for t, kind in gestures:
        before = [state for at, state in states if at < t][-1]
        if kind == "stop_palm" and before == "speaking":
            assert (t, kind) in of_type(events, "interrupted", "t", "cause")
    prompted = [r for r in of_type(events, "reply") if r["responder"] != "emergency"]
    assert len(prompted) == len(stream.asked_with)
    assert states[-1][1] == "asleep"
    assert all(isinstance(seen, float) for seen in stream.memory)  # frames, and nobody's words


def test_three_visitors_in_a_row_share_no_history(monkeypatch):
    stream = ScriptedStream()
    waves = [(start + step, "wave") for start in (0, 15, 30) for step in (2, 10)]
    typed = [(start + 4, f"secret {start}") for start in (0, 15, 30)]
    play(monkeypatch, Scene(45, waves), stream, typed=typed)
    for start, known in zip((0, 15, 30), stream.asked_with[2::3], strict=True):
        assert [item for item in known if "secret" in str(item)] == [f"secret {start}"]
        assert min(item for item in known if isinstance(item, float)) >= start
