"""The real-time agent, with a model that is held up or fails until the test lets it go."""

import threading
from contextlib import ExitStack, closing
from functools import partial

import numpy as np
import pytest

from edge_agent.agent.events import Events
from edge_agent.agent.observation import Observation
from edge_agent.agent.requests import Generate, Observe, Request
from edge_agent.config import Config
from edge_agent.errors import AgentError
from edge_agent.landmarks import Head, Landmarks
from edge_agent.memory.frame_recall import FrameRecall
from edge_agent.messages import Speech
from edge_agent.models.load import Model
from edge_agent.observer.watches import WatchTrigger
from edge_agent.runtime import workers
from edge_agent.runtime.clocks import VideoClock
from edge_agent.runtime.components import Components
from edge_agent.runtime.live import LiveRuntime
from edge_agent.runtime.model_server import ModelServer
from edge_agent.runtime.stats import RunStats
from tests.agent.stage import Scene, ScriptedStream
from tests.support import eventually, of_type

FRAMES = list(Scene(10).frames())


class Stalling(ScriptedStream):
    def __init__(self):
        super().__init__()
        self.entered, self.free = threading.Event(), threading.Event()

    def see(self, picture, **options):
        self.entered.set()
        assert self.free.wait(30)
        return super().see(picture, **options)


class Rig:
    def __init__(self, gestures, resilient, signs):
        self.stream, self.clock, self.events, self.stats = Stalling(), VideoClock(), [], RunStats()
        self.clock.advance(0)
        self.live = LiveRuntime(
            Model(self.stream, {}),
            Components(),
            Config(),
            Events("test", self.events.append),
            self.clock,
            self.stats,
            gate=Scene(10, gestures, **signs),
            resilient=resilient,
        )

    def until(self, condition):
        eventually(condition, self.live.step)

    def show(self, *frames):
        for frame in frames:
            self.live.see(frame)
            self.until(lambda frame=frame: self.live.seen and self.live.seen[0] is frame)

    def drain(self):
        self.until(lambda: self.live.quiet)


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.setattr(workers, "_RETRY_S", 0)
    with ExitStack() as stack:

        def make(*gestures, resilient=False, **signs):
            made = Rig(gestures, resilient, signs)
            stack.enter_context(closing(made.live))
            stack.callback(made.stream.free.set)
            return made

        yield make


def test_a_stop_does_not_wait_for_a_stalled_model_whose_next_frame_is_the_newest(rig):
    rig = rig((0.5, "stop_palm"))
    rig.live.say("long")
    rig.drain()
    rig.show(FRAMES[0])
    assert rig.stream.entered.wait(30)
    rig.show(FRAMES[5])
    assert of_type(rig.events, "interrupted", "cause") == [("stop_palm",)]
    assert of_type(rig.events, "state", "state")[-1] == ("listening",)
    rig.show(*FRAMES[6:48])
    rig.stream.free.set()
    rig.drain()
    assert of_type(rig.events, "frame", "t") == [(0,), (4.7,)] and rig.stats.dropped["model"] == 3


def test_a_wave_is_answered_at_once_and_the_model_carries_on_from_the_opener(rig):
    rig = rig((1, "wave"))
    rig.show(FRAMES[10])
    assert of_type(rig.events, "state", "state")[-1] == ("speaking",)
    rig.stream.free.set()
    rig.drain()
    assert of_type(rig.events, "reply", "by", "text") == [("model", "Hello! Hello there.")]
    rig.clock.advance(1.4)
    assert rig.live.agent.said == "Hello! Hello there."


def test_of_a_reply_that_is_stopped_before_its_first_token_only_the_opener_is_said(rig):
    rig = rig((1, "wave"), (1.5, "stop_palm"))
    rig.show(FRAMES[10], FRAMES[15])
    rig.stream.free.set()
    rig.drain()
    assert of_type(rig.events, "reply", "by", "text") == [("script", "Hello!")]
    assert not rig.stream.asked_with


def test_a_frame_is_prepared_when_a_hand_goes_up_and_the_greeting_is_about_it(rig):
    rig = rig((3, "wave"), hand_up=lambda t: t >= 1.5)
    rig.stream.free.set()
    for frame in FRAMES[:31]:
        rig.show(frame)
        rig.drain()
    assert rig.stream.prepared == [0, 1.5] and rig.stream.asked_with == [[1.5]]
    assert of_type(rig.events, "reply", "t", "task") == [(3, "wake")]


@pytest.mark.parametrize(("arrives", "wave", "shown"), [(0, 4, 0), (1, 4, 4), (0, 8, 8)])
def test_with_no_early_frame_a_greeting_takes_a_recent_one_that_shows_the_visitor(
    rig, arrives, wave, shown
):
    rig = rig((wave, "wave"), present=lambda t: t >= arrives)
    rig.stream.free.set()
    for frame in FRAMES[: wave * 10 + 1]:
        rig.show(frame)
        rig.drain()
    assert rig.stream.asked_with == [[shown]]


def test_a_frame_is_prepared_when_a_visitor_starts_to_speak(rig):
    face = Head(0, 0, np.zeros(2), 0.2)
    rig = rig(landmarks=lambda t: Landmarks(t, head=face))
    rig.stream.free.set()
    speech = {10: Speech(1, 0.8, 1), 25: Speech(2.5, 0.8, 2, "Who am I?", final=True)}
    for index, frame in enumerate(FRAMES[:26]):
        rig.show(frame)
        if index in speech:
            rig.live.agent.on_speech(speech[index])
        rig.drain()
    assert rig.stream.prepared == [0, 1.1] and rig.stream.asked_with == [[1.1]]


def test_a_question_is_answered_between_two_stages_of_a_watched_frame(rig):
    rig = rig()
    rig.stream.free.set()
    rig.show(FRAMES[0])
    rig.live.say("first")
    rig.drain()
    for signal in (rig.stream.free, rig.stream.entered, rig.events):
        signal.clear()
    rig.show(FRAMES[1])
    assert rig.stream.entered.wait(30)
    rig.live.agent.on_text(0, "second")
    rig.stream.free.set()
    rig.drain()
    assert [event["type"] for event in rig.events if event["type"] in ("reply", "frame")] == [
        *("reply", "frame")
    ]


@pytest.mark.parametrize("stage_s", [2, 5])
def test_an_overdue_frame_gives_a_reply_as_long_as_its_last_stage_took(stage_s):
    clock, stream, results = VideoClock(), Stalling(), []
    clock.advance(0)
    stream.ask("long")
    write = stream.write
    stream.write = lambda: clock.advance(clock.now() + 1) or write()
    hooks = {"newest": lambda: None, "others_busy": lambda: False}
    server = partial(
        ModelServer, stream, WatchTrigger({}, {}), FrameRecall(stream, Config().memory), clock
    )
    worker = workers.ThreadWorker(server, clock, results.append, **hooks)
    worker.submit(Request(Observe(FRAMES[0]), 0, 0))
    assert stream.entered.wait(30)
    worker.submit(Request(Generate(1000), 0, 0))
    clock.advance(stage_s)
    stream.free.set()
    eventually(lambda: worker.idle)
    worker.close()
    assert worker.join(30)
    assert [type(result.what) for result in results].index(Observation) == stage_s


def failing(stream, times, error):
    ask, left = stream.ask, [error] * times

    def fail(text):
        if left:
            raise left.pop()
        return ask(text)

    stream.ask = fail


def test_a_failure_on_the_model_thread_reaches_the_caller(rig):
    rig = rig()
    failing(rig.stream, 1, AgentError("out of memory"))
    rig.live.say("hello")
    with pytest.raises(AgentError, match="out of memory"):
        rig.until(lambda: False)


@pytest.mark.parametrize("error", [AgentError("no memory"), MemoryError()])
def test_an_allocation_that_fails_twice_costs_two_faults_and_no_answer(rig, error):
    rig = rig(resilient=True)
    failing(rig.stream, 2, error)
    rig.live.say("hello")
    rig.drain()
    assert of_type(rig.events, "fault", "part") == [("model",)] * 2
    assert of_type(rig.events, "reply", "text") == [("Hello there.",)]


def test_a_model_that_never_works_again_ends_the_process(rig):
    rig = rig(resilient=True)
    failing(rig.stream, 99, AgentError("gave NaN"))
    with pytest.raises(AgentError, match="gave NaN"):
        for _ in range(3):
            rig.live.say("hello")
            rig.drain()
    assert [text[:6] for (text,) in of_type(rig.events, "reply", "text")] == ["Sorry,"] * 2
