"""When the model looks, through the real agent with a scripted gate."""

import random

import pytest

from edge_agent.config import Config
from tests.agent.stage import Scene, ScriptedStream, during, play
from tests.support import of_type

SPILL = {"question": "Is there a spill?"}


def looks(monkeypatch, scene, watches=None, **options):
    config = Config.model_validate({"watches": watches or {}})
    return [t for (t,) in of_type(play(monkeypatch, scene, config=config, **options), "frame", "t")]


def test_people_who_walk_past_upright_get_only_the_sweep_and_a_last_look(monkeypatch):
    assert looks(monkeypatch, Scene(60, moving=during(3, 20))) == [11, 19.1, 27.2]


@pytest.mark.parametrize(
    ("sign", "times"),
    [
        ("dropped", [10, 10.5, 11, 11.5, 12]),
        ("sank", [10, 10.5, 11]),
        ("stooping", [10, 11]),
    ],
)
def test_the_pose_and_motion_call_the_model_at_once(monkeypatch, sign, times):
    scene = Scene(30, moving=during(9, 10), **{sign: during(10, 10)})
    assert looks(monkeypatch, scene) == times


def test_a_fall_that_the_gate_misses_is_found_by_the_sweep(monkeypatch):
    stream = ScriptedStream(scores=lambda name, t: float(t >= 4))
    events = play(monkeypatch, Scene(30, moving=during(3, 4)), stream)
    assert of_type(events, "reply", "t", "watch") == [(11.5, "fall")]


def test_a_second_fall_in_the_watchs_cooldown_is_looked_at_when_that_ends(monkeypatch):
    stream = ScriptedStream(scores=lambda name, t: float(t <= 4 or t >= 15))
    scene = Scene(60, moving=lambda t: t in (1, 15), dropped=lambda t: t in (1, 15))
    events = play(monkeypatch, scene, stream)
    scored = [t for t, scores in of_type(events, "frame", "t", "scores") if scores]
    assert [t for t in scored if 4 < t < 33] == [23, 31.5, 32]
    assert of_type(events, "alert", "t") == [(1.5,), (32,)]


def test_a_fall_that_begins_as_the_cooldown_ends_is_followed_closely(monkeypatch):
    stream = ScriptedStream(scores=lambda name, t: float(t <= 4 or t >= 32.4))
    events = play(monkeypatch, Scene(40, dropped=lambda t: t in (1, 31.4)), stream)
    assert of_type(events, "alert", "t") == [(1.5,), (33,)]


def test_an_operators_own_watch_has_every_second_of_motion_until_they_say_otherwise(monkeypatch):
    scene = Scene(20, moving=during(3, 5), dropped=during(19.5, 20))
    assert looks(monkeypatch, scene, {"fall": False, "spill": SPILL}) == [3, 4, 5, 6, 19.5]
    slower = {"fall": False, "spill": SPILL | {"interval_s": 5}}
    assert looks(monkeypatch, scene, slower) == [8]


@pytest.mark.parametrize("seed", range(20))
def test_whatever_moves_is_looked_at_within_the_shortest_interval(monkeypatch, seed):
    chance = random.Random(seed)
    interval = chance.choice([1, 2, 3.5, 6, 20])
    moves = {tenth / 10 for tenth in chance.sample(range(500), chance.randint(1, 60))}
    scene = Scene(60, moving=moves.__contains__, sank=lambda t: chance.random() < 0.005)
    times = looks(monkeypatch, scene, {"spill": SPILL | {"interval_s": interval}})
    for moved in moves:
        assert any(0 <= t - moved <= min(interval, 8) + 1e-6 for t in times)


def test_watches_keep_their_rate_through_gestures_questions_and_a_goodbye(monkeypatch):
    gestures = [(1, "wave"), *((t / 2, "thumb_up") for t in range(6, 12)), (9, "wave")]
    stream = ScriptedStream("one two three four five six seven eight")
    events = play(monkeypatch, Scene(12, gestures), stream, typed=[(6.5, "a"), (7.2, "b")])
    assert of_type(events, "reply", "task")[-1] == ("termination",)
    assert [e["t"] for e in of_type(events, "frame") if e["scores"]] == list(range(1, 12))
