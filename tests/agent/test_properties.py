"""Random gestures, speech, text, scores, faults and silences, with late words and late sound."""

import random
import re
from collections import Counter, deque
from itertools import pairwise

import pytest

from edge_agent.agent.alert import AlertUpdate
from edge_agent.agent.events import Events
from edge_agent.agent.observation import Observation
from edge_agent.agent.requests import Failed, Result
from edge_agent.config import Config
from edge_agent.messages import GateResult, Gesture, ReplyStarted, Speech
from edge_agent.models.load import Model
from edge_agent.runtime.clocks import VideoClock
from edge_agent.runtime.components import Components
from edge_agent.runtime.pipeline import Pipeline, Setup
from edge_agent.runtime.stats import RunStats
from edge_agent.speech.turn_detector import InlineExecutor
from tests.agent.stage import Headed, Scene, ScriptedStream
from tests.support import of_type

GESTURES = ("wave", "wave", "stop_palm", "thumb_up", "head_shake", "shush", "count_3")
WORDS = (
    "secret",
    "long secret",
    "secret earlier?",
    "Mm-hm",
    "Stop",
    "Goodbye",
    "No",
    "Help me",
    "",
)
CONFIG = Config.model_validate(
    {
        "watches": {"fall": {"rest_s": 5}, "fire": True, "humor": True},
        "site": {"persona": "Be kind."},
    }
)
BUSY_S, LENGTH_S = 60, 200


def rank(reply):
    """The design's table, written out again so that the test does not rest on the agent's."""
    if reply.alert is not None or reply.task == "notice":
        return 1
    return {"announcement": 3, "humor": 4}.get(reply.task, 2)


class World:
    rate = 100

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.clock, self.events, self.prepared = VideoClock(), [], {}
        self.requests, self.results, self.clauses, self.sounds = deque(), deque(), deque(), []
        self.owed = Counter()  # alerts, by kind
        self.visit_of, self.cuts, self.input = {}, [], None
        starts = {name: [chance.uniform(0, BUSY_S) for _ in range(2)] for name in CONFIG.watches}
        if seed % 3:
            self.stream = ScriptedStream(
                chance.choice(["Hello there.", "Are you cold?", ""]),
                lambda name, t: float(any(0 < t - start < 3 for start in starts[name])),
            )
        else:
            self.stream = Headed(*sorted(starts["fall"] + starts["fire"]))
        for name in ("ask", "react"):
            setattr(self.stream, name, self.checked(getattr(self.stream, name)))
        self.clock.advance(0)
        self.stamps = Events("test", self.on_event)
        parts = Model(self.stream, {}), Components(voice=self), CONFIG, self.stamps, RunStats()
        setup = Setup(*parts, self.clock, gated=True, speaker=self)
        self.server = setup.model_server(self.results.append)
        self.pipeline = Pipeline(
            setup, self.submit, InlineExecutor(), self.clauses.append, live=True
        )
        self.agent, self.speaking = self.pipeline.agent, None

    def __call__(self, text):
        return [0] * (len(text) * 7)

    def play(self, samples, rate):
        now, reply = self.clock.now(), self.agent._streamer.reply
        assert all(old is reply or end <= now + 1e-6 for old, end in self.sounds), "two at once"
        self.sounds.append(
            (reply, max([now, *(end for _, end in self.sounds)]) + len(samples) / rate)
        )

    def hush(self):
        self.sounds.clear()
        self.speaking = self.agent._streamer.reply

    def on_event(self, event):
        self.events.append(event)
        if event["type"] == "heard":
            self.visit_of[event["text"]] = event.get("visit")
        elif event["type"] == "interrupted":
            self.cuts.append((rank(self.speaking), self.input))

    def submit(self, request):
        self.requests.append((request, self.stamps.visit))

    def checked(self, ask):
        def checking(text, *more):
            secrets = re.findall(r"#\d+", f"{self.stream.memory} {text}")
            owners = {visit for said, visit in self.visit_of.items() if said.split()[-1] in secrets}
            assert owners <= {self.serving}, "one visit's words reached another"
            assert self.stream.persona == ("Be kind." if self.serving else "")
            return ask(text, *more)

        return checking

    def serve(self):
        request, self.serving = self.requests.popleft()
        if self.clock.now() < BUSY_S and self.chance.random() < 0.01:
            self.server.forget()
            self.results.append(Result(Failed("no memory"), request, self.clock.now()))
            self.requests.clear()  # as the scheduler does, once the agent has cleared the context
            self.deliver()
        elif rest := self.server.serve(request):
            self.requests.appendleft((rest, self.serving))

    def deliver(self):
        while self.results:
            result, self.input = self.results.popleft(), "model"
            if isinstance(result.what, Observation):
                self.owed.update(finding.name for finding in result.what.alerts)
                self.input = "alert" if result.what.alerts else "remark"
            elif isinstance(result.what, ReplyStarted):
                self.owed["head"] += 1
            self.pipeline.on_result(result)

    def act(self, t, index):
        chance, agent = self.chance, self.agent
        self.input = text = chance.choice(WORDS)
        text += f" #{index}" * ("secret" in text)
        match chance.choice(["type", "speak", "speak", "mumble", "announce", "end", "news"]):
            case "type" if text:
                agent.on_text(t, text)
            case "speak":
                agent.on_speech(Speech(t, t - 0.5, t, text, final=True))
            case "mumble":
                return agent.on_speech(Speech(t, t - 0.5, t, text))
            case "announce":
                self.input = "announcement"
                return agent.announce(f"Notice {index}.")
            case "end":
                self.input = "end"
                return agent.end_visit()
            case "news":
                self.input = "alert"
                return agent.on_alert_update(AlertUpdate("a", "fall", None, "delivered", 1))
        self.owed["emergency"] += text == "Help me"
        return None

    def run(self):
        chance, present, camera, stalled, person = self.chance, True, True, False, 1
        for index, frame in enumerate(Scene(LENGTH_S).frames()):
            self.clock.advance(t := frame.t)
            if busy := t < BUSY_S:
                present ^= chance.random() < 0.01
                camera ^= chance.random() < (0.003 if camera else 0.02)
                person += chance.random() < 0.004
            stalled = busy and stalled ^ (chance.random() < (0.05 if stalled else 0.01))
            if camera:
                self.input = chance.choice(GESTURES) if busy and chance.random() < 0.04 else None
                gestures = (Gesture(self.input, t - 1),) if self.input else ()
                seen = GateResult(present and busy, gestures, busy, stooping=True, person=person)
                before = self.agent._streamer.reply
                self.pipeline.on_frame(frame, seen)
                if self.input == "stop_palm" and before is not None:
                    assert self.agent._streamer.reply is not before
                    assert all(end <= t + 1e-6 for _, end in self.sounds)
            if busy and chance.random() < 0.06:
                self.act(t, index)
            while self.clauses and chance.random() < 0.6:
                self.clauses.popleft()()
            self.input = "time"
            if self.agent.due <= t:
                self.agent.tick()
            while self.requests and not stalled and chance.random() < 0.97:
                self.serve()
                if chance.random() < 0.8 or not self.requests:
                    self.deliver()
            if not (busy or self.agent.busy or self.agent.awake or self.requests):
                break
        return self


@pytest.fixture(scope="module", params=range(90))
def world(request):
    return World(request.param).run()


def test_no_alert_is_lost(world):
    alerts, owed = of_type(world.events, "alert"), world.owed
    raised = Counter(alert["kind"] for alert in alerts)
    assert (raised["fall"], raised["fire"]) == (owed["fall"], owed["fire"])
    assert raised["emergency"] >= owed["emergency"] and raised["proactive"] <= owed["head"]
    assert len({alert["id"] for alert in alerts}) == len(alerts)
    # Each is spoken of, although alerts with the same words may share a reply.
    for alert in (alert for alert in alerts if alert["kind"] != "proactive"):
        replies = [r for r in of_type(world.events, "reply") if "alert" in r]
        assert any(
            r.get("watch", r["task"]) == alert["kind"] for r in replies if r["t"] > alert["t"] - 60
        )


def test_no_lower_priority_cuts_a_higher_one(world):
    for cut, by in world.cuts:
        assert (
            by in ("stop_palm", "Stop")
            if cut == 1
            else by not in ("announcement", "remark", "time")
        )


def test_every_visit_ends_and_leaves_nothing(world):
    assert (world.agent.state, world.agent.busy, world.stamps.visit) == ("asleep", False, None)
    assert all(isinstance(seen, float) for seen in world.stream.memory) and not world.stream.persona
    ids = [event["visit"] for event in world.events if "visit" in event]
    assert len(set(ids)) == 1 + sum(before != after for before, after in pairwise(ids)) > 1
