import numpy as np
import pytest

from edge_agent.backends.patches import PatchRunner
from edge_agent.config import ModelConfig
from edge_agent.messages import Frame, FrameScores, ReplyEnded, ReplyStarted
from edge_agent.models.load import open_model
from edge_agent.models.parts import Parts
from edge_agent.models.vispeak.stream import ViSpeakStream
from tests.agent.stage import Scene, play
from tests.support import TINY, finish, of_type, tiny_picture, write_clip

WELCOME, LIST, COLOUR = (
    "Welcome! Good to meet you.",
    "Please list some words.",
    "What color is the shape?",
)
PLAIN, GREEN, BLUE = tiny_picture("plain", 0), tiny_picture("green", 3), tiny_picture("blue", 3)


@pytest.fixture(params=["f32", "f16", "q8_0", "q4_k_m"])
def replay(request, cli, vispeak):
    def run(clip, *arguments):
        model = ("--model", vispeak(request.param).folder)
        done = cli(
            "replay", TINY / f"clips/{clip}.mp4", "--no-gate", "--events", "-", *model, *arguments
        )
        assert done.status == 0, done.err
        return done.events

    return run


@pytest.fixture
def parts(vispeak):
    return Parts(vispeak("q4_k_m"), ModelConfig(context=32_768))


@pytest.mark.parametrize(
    ("clip", "replies"),
    [
        ("green", [(3.0, "proactive", WELCOME)]),
        ("yellow", [(4.0, "proactive", "Careful, something looks odd.")]),
        ("plain", []),
        ("red", []),
        ("tone", [(3.0, "answer", "That sounded like a beep.")]),
    ],
)
def test_the_head_and_the_audio_tokens_decide_alone(replay, clip, replies):
    assert of_type(replay(clip), "reply", "t", "task", "text") == replies


def test_the_model_interrupts_itself_and_the_next_turn_works(replay):
    events = replay("red", "--say", f"1.5:{LIST}", "--say", f"5.5:{COLOUR}")
    assert of_type(events, "interrupted", "t", "cause") == [(4.0, "model")]
    cut, *others = of_type(events, "reply", "t", "task", "text")
    assert cut[2].startswith("Sure: ace act") and not cut[2].endswith("win.")
    assert others == [(4.0, "interruption", "Stop!"), (5.5, "answer", "Red is what I see.")]


def test_a_reply_goes_on_while_frames_arrive(replay):
    events = replay("plain", "--say", f"1.5:{LIST}")
    ((text,),) = of_type(events, "reply", "text")
    assert text.startswith("Sure: ace act") and text.endswith("wig win.")
    assert of_type(events, "frame", "t") == [(float(t),) for t in range(8)]


def test_a_cue_from_the_gate_starts_one_reply_to_what_is_seen(parts):
    stream = ViSpeakStream(parts)
    assert [type(what) for what in stream.see(GREEN, cue=True)] == [FrameScores]
    assert finish(stream, stream.react("unused")) == WELCOME
    for _ in range(4):  # the same wave goes on
        assert [type(what) for what in stream.see(GREEN)] == [FrameScores]
    list(stream.see(PLAIN))
    assert finish(stream, stream.see(GREEN)) == WELCOME


@pytest.mark.parametrize("tokens", [0, 3, 11])
@pytest.mark.parametrize("frames_between", [0, 1])
def test_a_stop_closes_the_reply_and_the_next_turn_works(parts, tokens, frames_between):
    stream = ViSpeakStream(parts)
    list(stream.see(BLUE))
    list(stream.ask(LIST))
    for _ in range(tokens):
        list(stream.write())
    stream.stop()
    assert list(stream.write()) == []
    for _ in range(frames_between):
        assert [type(what) for what in stream.see(BLUE)] == [FrameScores]
    assert finish(stream, stream.ask(COLOUR)) == "Blue is what I see."


def test_one_silent_row_mixes_as_many_do(parts):
    mixer = parts.graph("mixer")
    agent, user = parts.embed([7]), parts.embed(list(range(20, 85)))
    np.testing.assert_allclose(mixer(agent, user), mixer(agent.repeat(65, 0), user), atol=1e-6)


def test_a_reply_has_a_limit(vispeak):
    stream = ViSpeakStream(Parts(vispeak(), ModelConfig(max_reply_tokens=5)))
    list(stream.see(PLAIN))
    assert finish(stream, stream.ask(LIST)) == "Sure: ace act add"
    assert ReplyEnded() not in stream.see(PLAIN)


def test_the_stream_has_no_end(parts):
    stream = ViSpeakStream(parts)
    longest = 0
    for index in range(1000):
        assert not any(isinstance(what, ReplyStarted) for what in stream.see(PLAIN))
        if index % 100 == 50:
            assert finish(stream, stream.ask(COLOUR)) == "Nothing is what I see."
        longest = max(longest, parts.decoder.length)
    assert 6000 < longest <= 6200
    assert finish(stream, stream.see(GREEN)) == WELCOME


def test_behind_the_gate_the_head_watches_in_sleep_and_one_event_gets_one_reply(
    cli, vispeak, tmp_path
):
    swaying = [np.roll(GREEN, 6 * (index % 2), axis=1) for index in range(40)]
    clip = write_clip(tmp_path / "clip.mp4", [PLAIN] * 10 + swaying, rate=5)
    events = cli("replay", clip, "--model", vispeak().folder, "--events", "-").events
    assert of_type(events, "reply", "t", "task", "text") == [(2.0, "proactive", WELCOME)]
    assert of_type(events, "state", "state") == [("asleep",), ("speaking",), ("asleep",)]


def test_the_gates_wave_and_stop_drive_the_model(monkeypatch, parts):
    scene = Scene(9, [(1, "wave"), (5.5, "stop_palm")])
    pictures = [GREEN] * 15 + [BLUE] * 75
    scene.frames = lambda: (
        Frame(index / 10, picture.view) for index, picture in enumerate(pictures)
    )
    scene.sound = lambda rate: iter(())
    events = play(monkeypatch, scene, ViSpeakStream(parts), typed=[(4.5, LIST), (7.5, COLOUR)])
    wake, cut, answer = of_type(events, "reply", "task", "text")
    assert (wake, answer) == (("wake", WELCOME), ("answer", "Blue is what I see."))
    assert of_type(events, "interrupted", "cause") == [("stop_palm",)] and not cut[1].endswith(
        "win."
    )


def test_its_fast_path_is_off_until_it_is_asked_for_and_then_keeps_the_replies(vispeak):
    for reuse in (None, True):
        model = open_model(vispeak("q4_k_m"), ModelConfig(reuse_patches=reuse))
        assert isinstance(model.parts.graphs["vision"], PatchRunner) == bool(reuse)
        assert [type(what) for what in model.stream.see(PLAIN)] == [FrameScores]
        assert finish(model.stream, model.stream.see(GREEN)) == WELCOME


def test_the_persona_is_there_for_the_greeting_and_outlasts_eviction(vispeak):
    parts = Parts(vispeak("q4_k_m"), ModelConfig(context=1024, threads=1))
    stream, bare = ViSpeakStream(parts), parts.decoder.length
    stream.set_persona("You are the guide of a museum.")
    persona = stream._context.mark()
    list(stream.see(GREEN, cue=True))
    assert finish(stream, stream.react("unused")) == WELCOME
    for _ in range(40):
        list(stream.see(BLUE))
    assert finish(stream, stream.ask(COLOUR)) == "Blue is what I see."
    assert persona[1] > 5 and stream._context.holds(persona)
    stream.forget()
    assert parts.decoder.length == bare
