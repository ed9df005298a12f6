"""Real MediaPipe, on drawn visitors and, where it is there, on real footage."""

import math
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from edge_agent.config import GateConfig
from edge_agent.gate import motion, people, tracker
from edge_agent.gate.finders import Finders
from edge_agent.gate.gate import Gate
from edge_agent.messages import Attention, Frame
from edge_agent.sources import figure
from edge_agent.sources.clip import Clip
from edge_agent.timing import Stages
from tests.support import of_type, write_clip


@pytest.fixture
def gate(monkeypatch):
    calls = Counter()
    for name in ("body", "hands", "head"):
        found = getattr(Finders, name)

        def counted(*arguments, name=name, real=found, **options):
            calls[name] += 1
            return real(*arguments, **options)

        monkeypatch.setattr(Finders, name, counted)
    with closing(Gate(GateConfig(), Stages())) as gate:
        gate.calls = calls
        yield gate


def look(gate, draw, start, end, attention=Attention.ASLEEP):
    times = np.arange(round(start * 15), round(end * 15)) / 15
    return [gate.look(Frame(t, lambda t=t: draw(t)), attention) for t in times]


def kinds(results):
    return [gesture.kind for result in results for gesture in result.gestures]


def waving(t):
    return figure.visitor(1, 0.3 * math.sin(11 * t))


def pair(left, right):
    return np.hstack([left[:, 90:470], right[:, 90:470]])


def test_a_still_empty_scene_costs_only_the_motion_check(gate):
    look(gate, lambda t: figure.room(), 0, 1.5)
    gate.calls.clear()
    results = look(gate, lambda t: figure.room(), 1.5, 10)
    assert not gate.calls and not any(s.somebody or s.moving for s in results)


def test_asleep_an_idle_visitor_costs_a_few_glances_and_no_face(gate):
    idle = figure.visitor(0, 0)
    assert all(result.somebody for result in look(gate, lambda t: idle, 0, 2))
    assert gate.calls["body"] <= 15 and gate.calls["hands"] <= 14 and not gate.calls["head"]


def test_a_quick_wave_between_two_glances_still_wakes_it(gate):
    def draw(t):
        lift = max(0, min(1, (t - 0.53) / 0.2, (1.53 - t) / 0.2))
        return figure.visitor(lift, 0.2 * math.sin(20 * (t - 0.73)) * (lift == 1))

    assert kinds(look(gate, draw, 0, 1.6)) == ["wave"]


def test_a_poster_stops_counting_as_somebody(gate, monkeypatch):
    for module in (motion, people, tracker):
        monkeypatch.setattr(module, "LIFELESS_S", 1)
    poster = figure.visitor(1, 0)
    assert not look(gate, lambda t: poster, 0, 3)[-1].somebody


@pytest.mark.parametrize("side", [0, 1])
def test_among_several_people_it_follows_the_one_who_woke_it(gate, side):
    idle, palm = figure.visitor(0, 0), figure.visitor(1, 0)

    def scene(visitor, bystander):
        return lambda t: pair(*(visitor(t), bystander)[:: -1 if side else 1])

    look(gate, scene(lambda t: figure.room(), idle), 0, 0.5)  # the bystander is there first
    assert kinds(look(gate, scene(waving, idle), 0.5, 3)) == ["wave"]
    look(gate, scene(lambda t: idle, idle), 3, 4, Attention.AWAKE)
    assert kinds(look(gate, scene(lambda t: idle, palm), 4, 5.5, Attention.AWAKE)) == []
    assert kinds(look(gate, scene(lambda t: palm, idle), 5.5, 6.5, Attention.AWAKE)) == [
        "stop_palm"
    ]


def test_gestures_writes_a_video_with_its_landmarks(cli, tmp_path):
    clip = write_clip(tmp_path / "palm.mp4", [figure.visitor(1, 0)] * 8)
    done = cli("gestures", clip, "--out", tmp_path / "out", "--events", "-")
    assert of_type(done.events, "gesture", "kind") == [("stop_palm",)]
    frames = list(Clip(str(tmp_path / "out/palm.gestures.mp4")).frames())
    assert [frame.t for frame in frames] == pytest.approx(np.arange(8) / 10)
    yellow = np.abs(frames[-1].picture.astype(int) - (255, 210, 40)).max(axis=-1) < 40
    assert yellow[120:300, 150:300].sum() > 100 and yellow[40:80, :150].sum() > 100  # hand, caption
    assert cli("gestures", clip, "--out", clip).refused("one of the clips")


@pytest.mark.parametrize(
    ("clip", "expected"),
    [
        ("wave/vispeak-demo", ["wave"]),
        ("wave/kard-s05-one-arm", ["wave"]),
        ("negative/kard-s03-clap", []),
        ("negative/kard-s06-phone", []),
        ("negative/talking-1", []),
        ("mixed/dynamic-zoom", ["zoom_in", "zoom_out"]),
    ],
)
def test_real_footage(cli, footage, clip, expected):
    events = cli("gestures", footage / f"{clip}.mp4", "--events", "-").events
    assert [kind for (kind,) in of_type(events, "gesture", "kind")] == expected


def test_furniture_is_nobody(gate, footage):
    frames = Clip(str(footage / "negative/intel-visitors-3.mp4")).frames()
    results = [gate.look(frame, Attention.ASLEEP) for frame in frames if frame.t > 44]
    assert kinds(results) == [] and not results[-1].somebody
