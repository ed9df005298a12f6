"""Turn-taking with real echo cancellation, recognition and voices, on a clock of the test's."""

from contextlib import closing

import numpy as np
import pytest

from benchmarks.visits import track
from edge_agent.agent import speech_intents
from edge_agent.agent.echo_filter import without_echo
from edge_agent.agent.events import Events
from edge_agent.agent.language import load_language
from edge_agent.config import Config
from edge_agent.landmarks import Head, Landmarks
from edge_agent.models.load import Model
from edge_agent.runtime import live as live_module
from edge_agent.runtime.clocks import VideoClock
from edge_agent.runtime.components import Components
from edge_agent.runtime.live import LiveRuntime
from edge_agent.runtime.stats import RunStats
from edge_agent.speech.playout import Playout
from edge_agent.speech.resample import resample
from edge_agent.speech.turn_detector import InlineExecutor
from tests.agent.stage import Scene, ScriptedStream
from tests.support import eventually, of_type

ENGLISH, STEP = load_language(), 1600
ANSWER = "The museum opens at nine, and closes at five. Our newest gallery is upstairs on the left."
QUESTION = "When does the museum open?"


class NoThread(InlineExecutor):
    busy = False


class Room(Playout):
    def play(self, samples, rate):
        self.add(resample(samples, rate, 16_000))

    hush = Playout.clear


@pytest.fixture
def talk(monkeypatch, recogniser, piper):
    monkeypatch.setattr(live_module, "ForegroundPool", lambda _: NoThread())

    def run(length, sounds, *, echo_s=None, gestures=(), yaw=0, stream=None, config=None):
        stream, clock, events, room = stream or ScriptedStream(ANSWER), VideoClock(), [], Room()
        face = Head(yaw, 0, np.zeros(2), 0.2)
        scene = Scene(length, gestures, landmarks=lambda t: Landmarks(t, head=face))
        near = track(length, sounds)
        far = np.zeros_like(near)
        clock.advance(0)
        parts = (
            Model(stream, {}),
            Components(recogniser, piper),
            Config.model_validate(config or {}),
        )
        sink = Events("room", events.append)
        with closing(
            LiveRuntime(*parts, sink, clock, RunStats(), gate=scene, speaker=room)
        ) as live:
            for index, frame in enumerate(scene.frames()):
                now = slice(index * STEP, (index + 1) * STEP)
                far[now] = room.pull(STEP)
                if echo_s is not None:
                    near[now] += np.roll(far, round(echo_s * 16_000))[now] * 10 ** (-10 / 20)
                clock.advance(frame.t + 0.1)
                live.see(frame)
                live.hear(clock.now(), near[now], far[now])
                eventually(lambda: live.step(until=clock.now() + 1e-3) or live.quiet, lambda: None)
        run.voice, run.stream = far, stream
        return events

    return run


@pytest.mark.parametrize("echo_s", [0.1, 0.25, 0.4])
def test_one_question_gets_one_answer_however_late_the_echo(talk, visitor, echo_s):
    events = talk(12, [(0.5, visitor(QUESTION))], echo_s=echo_s)
    assert of_type(events, "heard", "text") == [(QUESTION,)]
    assert of_type(events, "reply", "text") == [(ANSWER,)] and not of_type(events, "interrupted")


def test_with_no_canceller_the_agent_still_knows_its_own_words(talk, visitor):
    config = {"hearing": {"echo_cancellation": False}}
    events = talk(11, [(0.5, visitor(QUESTION))], echo_s=0.2, config=config)
    assert len(of_type(events, "heard")) == 1 and not of_type(events, "interrupted")


@pytest.mark.parametrize("echo_s", [0.1, 0.4])
def test_a_visitor_who_talks_over_the_echo_interrupts(talk, visitor, echo_s):
    sounds = [(0.5, visitor(QUESTION)), (5, visitor("Sorry, but where can I find the toilets?"))]
    events = talk(9, sounds, echo_s=echo_s)
    ((t, cause, said),) = of_type(events, "interrupted", "t", "cause", "said")
    assert cause == "voice" and 5 < t < 6.7 and said and ANSWER.startswith(said) and said != ANSWER
    assert "toilets" in of_type(events, "heard", "text")[1][0]
    assert talk.stream.unsaid == [said]
    assert not talk.voice[round(t * 16_000) + 200 :][:8000].any()


def test_a_backchannel_and_a_nod_let_it_go_on(talk, visitor):
    sounds = [(0.5, visitor(QUESTION)), (4, visitor("Uh-huh.")), (6.5, visitor("Okay."))]
    events = talk(10, sounds, gestures=[(5, "head_nod")])
    assert len(of_type(events, "reply")) == 1 and not of_type(events, "interrupted")


def test_it_waits_through_a_pause_in_mid_sentence(talk, visitor):
    start = visitor("I would like to know where the")
    events = talk(7, [(0.5, start), (1.8 + len(start) / 16_000, visitor("tickets are sold."))])
    ((text,),) = of_type(events, "heard", "text")
    assert "like to know" in text and "sold" in text


@pytest.mark.parametrize("options", [{"yaw": 70}, {"config": {"hearing": {"wakes": False}}}])
def test_talk_that_is_not_for_the_kiosk_leaves_it_asleep(talk, visitor, options):
    events = talk(4, [(0.5, visitor(QUESTION))], **options)
    assert [event["type"] for event in events] == ["state"]


def test_stop_gets_no_answer_and_a_spoken_goodbye_ends_the_visit(talk, visitor):
    said = [(0.5, QUESTION), (4, "Please stop talking."), (7.5, "Thank you, goodbye.")]
    events = talk(19, [(t, visitor(text)) for t, text in said])
    assert [text[-4:] for (text,) in of_type(events, "heard", "text")] == ["pen?", "ing.", "bye."]
    assert of_type(events, "reply", "task") == [("answer",), ("termination",)]
    assert of_type(events, "state", "state")[-1] == ("asleep",)


def test_the_voice_starts_at_the_first_clause(talk, visitor):
    events = talk(5, [(0.5, visitor("Tell me a long story."))])
    kinds = [event["type"] for event in events]
    assert "sound" in kinds[: kinds.index("reply")] and len(talk.stream.words) > 10


@pytest.mark.parametrize("text", ["Mm-hmm.", "Mm-hm", "Uh-huh.", "Hmm.", "Yeah, right.", "Mhm"])
def test_backchannels(text):
    assert speech_intents.is_backchannel(ENGLISH, text, over_voice=True)
    assert not speech_intents.is_backchannel(ENGLISH, f"{text} But where?", over_voice=True)


@pytest.mark.parametrize(
    ("heard", "left"),
    [
        ("The museum opens at 9 and closes at 5.", ""),
        ("museum", ""),
        ("opens at nine and closes. Where is the lift?", "Where is the lift?"),
        ("The museum opens at nine. Stop!", "Stop!"),
        ("Is the museum free for children?", "Is the museum free for children?"),
    ],
)
def test_the_agents_own_words_are_taken_out(heard, left):
    assert without_echo(ENGLISH, heard, ANSWER) == left


def test_a_cry_for_help_does_not_silence_a_warning(talk, visitor):
    stream = ScriptedStream(scores=lambda name, t: float(t > 3))
    events = talk(
        10, [(0.3, visitor("Good morning.")), (5, visitor("Help me, please!"))], stream=stream
    )
    assert ("anomaly",) in of_type(events, "reply", "task")
    assert of_type(events, "alert", "kind") == [("fall",), ("emergency",)]
    assert len(of_type(events, "heard")) == 2 and ("voice",) not in of_type(
        events, "interrupted", "cause"
    )


def test_a_request_for_silence_may_be_polite_or_misheard_but_is_no_question():
    stops = ["Peace and stop talking.", "Could you please be quiet?", "Oh, shut up now."]
    others = [
        "Why did you stop talking?",
        "Don't stop talking.",
        "Where is the bus stop?",
        "Please.",
    ]
    assert [text for text in stops + others if ENGLISH.is_phrase("stop", text)] == stops
