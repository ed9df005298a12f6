import json
import shutil

import pytest

from edge_agent.cli.terminal import plain
from tests.support import TINY, noise, of_type, run_process, tiny_picture, write_clip

GREEN = TINY / "clips/green.mp4"
KEYS = {
    "start": {"format"},
    "gesture": {"kind"},
    "state": {"state"},
    "frame": {"scores", "ms"},
    "heard": {"text"},
    "reply": {"task", "text", "by", "latency_ms"},
    "interrupted": {"cause", "latency_ms"},
    "fault": {"part", "message"},
}


@pytest.fixture
def replay(cli, vispeak):
    return lambda *arguments: cli("replay", *arguments, "--model", vispeak("q4_k_m").folder)


def test_the_demo_on_a_tiny_model_keeps_the_event_contract(smol):
    done = run_process("demo", "--model", smol().folder, "--events", "-")
    events = [json.loads(line) for line in done.stdout.splitlines()]
    for event in events:
        assert KEYS[event["type"]] | {"source", "t"} <= set(event)
    assert of_type(events, "gesture", "kind") == [("wave",), ("stop_palm",), ("wave",)]
    assert [task for (task,) in of_type(events, "reply", "task")] == [
        "wake",
        "answer",
        "answer",
        "termination",
    ]
    assert done.stderr.startswith("Model ")  # and no native library's chatter before it


def test_a_replay_is_repeatable_and_writes_its_files(replay, tmp_path):
    done = replay(GREEN, GREEN, "--no-gate", "--out", tmp_path / "out")
    assert done.out.count("3.00 s  agent        “Welcome! Good to meet you.”") == 2
    assert "95th ms" in done.out and "first token" in done.out
    events = [json.loads(line) for line in (tmp_path / "out/events.jsonl").read_text().splitlines()]
    varying = ("ms", "latency_ms", "visit", "id", "alert")
    steady = [{k: k in varying or v for k, v in event.items()} for event in events]
    assert len({event["visit"] for event in events[1 : len(events) // 2] + events[-1:]}) == 2
    assert steady[: len(steady) // 2] == steady[len(steady) // 2 :]
    encoder = json.loads((tmp_path / "out/summary.json").read_text())["stages"]["encoder"]
    assert encoder["count"] == 16 and 0 < encoder["median_ms"] <= encoder["p95_ms"]


def test_real_time_gives_the_same_reply(replay, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", [tiny_picture("green", 3)] * 3)
    events = replay(clip, "--no-gate", "--realtime", "--events", "-").events
    assert of_type(events, "reply", "t", "text") == [(0.0, "Welcome! Good to meet you.")]


def test_text_after_the_last_frame_is_still_answered(replay):
    events = replay(
        TINY / "clips/blue.mp4", "--say", "60:What color is it?", "--events", "-"
    ).events
    assert of_type(events, "reply", "t", "text") == [(60.0, "Blue is what I see.")]


def test_bad_clips_are_reported_and_the_rest_still_run(replay, tmp_path):
    half = write_clip(tmp_path / "half.mp4", noise(60), options={"movflags": "faststart"})
    half.write_bytes(half.read_bytes()[: half.stat().st_size // 2])
    done = replay("absent.mp4", half, GREEN, "--no-gate", "--events", "-")
    assert done.status == 2 and done.err.count("edge-agent: ") == 2
    assert of_type(done.events, "fault", "source") == [("absent.mp4",), (str(half),)]
    assert (str(half),) in of_type(done.events, "frame", "source")
    assert of_type(done.events, "reply", "source")[-1] == (str(GREEN),)


def test_a_bad_clip_is_refused_before_any_model_is_fetched(cli):
    assert cli("replay", "absent.mp4", "--model", "/no/such/bundle").refused(
        "absent.mp4: does not exist"
    )


@pytest.mark.parametrize("said", ["hello", "x:hello", "3:", "nan:hi", "-1:hi", "1:" + "a" * 1001])
def test_bad_say(replay, said):
    assert replay(GREEN, f"--say={said}").refused("--say")


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("decoder.gguf", flip_a_byte, "hash"),
        ("vision.int8.weights", flip_a_byte, "hash"),
        ("tokenizer.json", lambda path: path.unlink(), "missing"),
        ("embeddings.npy", lambda path: path.write_bytes(b"x"), "1 bytes"),
        ("bundle.yaml", lambda path: path.write_text(path.read_text()[:200]), "damaged"),
        (
            "bundle.yaml",
            lambda path: path.write_text("format: 2\nnew: thing"),
            "upgrade edge-agent",
        ),
    ],
)
def test_a_damaged_bundle_names_the_file(cli, vispeak, tmp_path, name, spoil, cause):
    folder = shutil.copytree(vispeak("q4_k_m").folder, tmp_path / "bundle")
    spoil(folder / name)
    assert cli("replay", GREEN, "--model", folder).refused(folder / name, cause)


def test_events_never_overwrite_footage_and_a_full_disk_is_named(replay, tmp_path):
    clip = shutil.copy(GREEN, tmp_path)
    assert replay(GREEN, "--events", clip).refused(clip, "not an event log")
    assert replay(GREEN, "--no-gate", "--events", "/dev/full").refused(
        "/dev/full: the disk is full", status=1
    )


def test_text_cannot_drive_the_terminal():
    assert plain("a\x1b[2J\nb é") == "a\ufffd[2J b é"
