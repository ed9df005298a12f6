import pytest

from edge_agent.config import Config
from edge_agent.messages import FrameScores
from edge_agent.observer.observer import WatchObserver
from edge_agent.observer.watches import WatchTrigger, watches_in_use
from tests.agent.stage import Scene, ScriptedStream, during, play
from tests.support import of_type

FRAMES = list(Scene(3).frames())


class TwoStages:
    def __init__(self, rough, exact, drift=1):
        self.drift = drift
        self.scores, self.looks = {False: rough, True: exact}, []

    def see(self, picture, *, watches, exact, between):
        self.looks.append(exact)
        yield FrameScores(
            {"fall": self.scores[exact]},
            {"encoder": 10.0 if exact else 1.0},
            drift=self.drift * (not exact),
        )


def observer(stream):
    return WatchObserver(stream, WatchTrigger(watches_in_use(Config(), gated=True), {}))


@pytest.mark.parametrize(
    ("rough", "exact", "confirmed", "fires"),
    [
        (0.3, 0.3, False, False),
        (0.66, 0.75, True, True),
        (0.74, 0.7, True, False),
        (0.9, 0.9, False, True),
    ],
)
def test_near_its_threshold_the_whole_model_decides(rough, exact, confirmed, fires):
    stream = TwoStages(rough, exact)
    first, second = map(observer(stream).observe, FRAMES[0:6:5])
    assert stream.looks == [False, True][: 1 + confirmed] * 2
    assert first.scores == {"fall": exact} and first.ms == {"encoder": 1 + 10 * confirmed}
    assert (first.suspicious, first.alerts) == (fires, ())
    assert [alert.name for alert in second.alerts] == ["fall"] * fires


@pytest.mark.parametrize(
    ("score", "drift", "looks"), [(0.66, 0.125, 1), (0.71, 0.125, 2), (0.72, 0, 1)]
)
def test_soon_after_a_whole_encoding_there_is_less_to_doubt(score, drift, looks):
    stream = TwoStages(score, score, drift)
    observer(stream).observe(FRAMES[0])
    assert len(stream.looks) == looks


def test_a_watch_that_is_resting_asks_for_no_second_look():
    stream = TwoStages(0.74, 0.74)
    list(map(observer(stream).observe, FRAMES[::5]))
    assert stream.looks.count(True) == 2


def test_a_fire_that_is_seen_only_during_a_fall_warning_is_warned_of_next(monkeypatch):
    spans = {"fall": during(2, 3), "fire": during(4, 6)}
    stream = ScriptedStream(scores=lambda name, t: float(spans[name](t)))
    config = Config.model_validate({"watches": {"fire": True}})
    events = play(monkeypatch, Scene(7, moving=during(0, 7)), stream, config)
    assert of_type(events, "reply", "t", "watch") == [(2.5, "fall"), (5.5, "fire")]
    assert not of_type(events, "interrupted")


def test_a_fall_during_a_goodbye_is_warned_of_with_its_frame(monkeypatch):
    stream = ScriptedStream("one two three four five six", lambda name, t: float(t >= 10))
    events = play(monkeypatch, Scene(12, [(1, "wave"), (9, "wave")]), stream)
    assert of_type(events, "reply", "t", "task")[-2:] == [(9, "termination"), (10.5, "anomaly")]
    assert stream.asked_with[-1] == [10.5]
