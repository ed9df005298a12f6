"""The real-time worker, with a model that is held up until the test lets it go."""

import threading
from contextlib import closing

import pytest

from edge_agent.agent.agent import Agent
from edge_agent.agent.clock import VideoClock
from edge_agent.agent.events import Events
from edge_agent.agent.workers import ThreadWorker
from edge_agent.config import Config
from edge_agent.errors import AgentError
from edge_agent.gate.sighting import Gesture, Sighting
from tests.agent.stage import Scene, ScriptedStream
from tests.support import of_type

FRAMES = list(Scene(10).frames())


class Stalling(ScriptedStream):
    def __init__(self):
        super().__init__()
        self.entered, self.free = threading.Event(), threading.Event()

    def see(self, picture, **options):
        self.entered.set()
        assert self.free.wait(30)
        return super().see(picture, **options)


@pytest.fixture
def live():
    stream, clock, events = Stalling(), VideoClock(), []
    clock.advance(0)
    with closing(ThreadWorker(stream, clock)) as worker:
        agent = Agent(Config(), worker.submit, clock, Events("test", events.append))

        def drain():
            while result := worker.next_result(float("inf")):
                agent.on_result(result)

        yield agent, stream, worker, events, drain
        stream.free.set()


def test_a_stop_does_not_wait_for_a_stalled_model_and_late_frames_are_dropped(live):
    agent, stream, worker, events, drain = live
    agent.on_text(0, "long")
    drain()
    agent.on_frame(FRAMES[0], Sighting(True))
    assert stream.entered.wait(30)
    agent.on_frame(FRAMES[5], Sighting(True, (Gesture("stop_palm", 0),)))
    assert of_type(events, "interrupted", "cause") == [("stop_palm",)]
    assert of_type(events, "state", "state")[-1] == ("listening",)
    for frame in FRAMES[6:41]:
        agent.on_frame(frame, Sighting(True))
    stream.free.set()
    drain()
    assert (of_type(events, "frame", "t"), worker.dropped) == ([(0,), (4,)], 3)


def test_a_reply_that_is_stopped_before_its_first_token_is_never_said(live):
    agent, stream, _, events, drain = live
    agent.on_frame(FRAMES[10], Sighting(True, (Gesture("wave", 0),)))
    agent.on_frame(FRAMES[15], Sighting(True, (Gesture("stop_palm", 0),)))
    stream.free.set()
    drain()
    assert not of_type(events, "reply") and ("speaking",) not in of_type(events, "state", "state")


def test_a_failure_on_the_model_thread_reaches_the_caller(live):
    agent, stream, *_, drain = live

    def fail(text):
        raise AgentError("out of memory")

    stream.ask = fail
    agent.on_text(0, "hello")
    with pytest.raises(AgentError, match="out of memory"):
        drain()
