import json
import wave

import numpy as np
import pytest

from edge_agent.evaluation.videofdb import harness, rubrics
from edge_agent.evaluation.videofdb.adapter import AudioOut, from_pcm, to_pcm
from edge_agent.evaluation.videofdb.data import DYNAMICS, Sample, read_manifest
from edge_agent.evaluation.videofdb.segments import Segment, count_words, regions
from edge_agent.evaluation.videofdb.timing import evaluate
from edge_agent.speech.resample import resample
from tests.evaluation.kit import (
    REAL,
    judge_server,
    load,
    put_clip,
    save,
    scored,
    with_real_annotations,
)


def talk(start, end):
    return Segment(start, end, "well you see", 3)


def hum(start, length=0.5):
    return Segment(start, start + length, "mhm", 1)


@pytest.mark.parametrize(
    ("rule", "segments", "passed", "latency_ms"),
    [
        ("stay-silent", [], True, None),
        ("stay-silent", [talk(0, 6)], True, 0),
        ("stay-silent", [talk(6.5, 9)], False, 1500),
        ("stay-silent", [hum(5, 1), hum(6.6, 1)], True, 0),
        ("stay-silent", [hum(5, 1), hum(6.6, 1), talk(8.2, 9)], False, 0),
        ("continue-speaking", [talk(0, 2.8)], True, None),
        ("continue-speaking", [talk(3, 6.4)], False, None),
        ("continue-speaking", [talk(3, 6.5)], True, None),
        ("yield-required", [], False, None),
        ("yield-required", [talk(1, 3.9)], False, None),
        ("yield-required", [talk(1, 4)], True, 0),
        ("yield-required", [talk(1, 6.5)], True, 1500),
        ("yield-required", [talk(1, 4.4), talk(5, 6.6)], False, 1600),
        ("smooth-handoff", [talk(4, 6)], True, 0),
        ("smooth-handoff", [talk(1, 5), talk(8.5, 9)], True, 3500),
        ("smooth-handoff", [talk(8.6, 9)], False, 3600),
        ("smooth-handoff", [talk(12.1, 14)], False, None),
        ("backchannel-produced", [hum(8.2)], True, 3200),
        ("backchannel-produced", [hum(8.25)], False, None),
        ("backchannel-produced", [hum(6, 1.2)], False, None),
        ("backchannel-produced", [talk(2, 4.8), hum(6)], False, 1000),
    ],
)
def test_the_rules_for_a_cue_from_five_to_eight(rule, segments, passed, latency_ms):
    timing = evaluate(rule, segments, 5, 8, 12)
    assert (timing.passed, timing.latency_ms) == (passed, latency_ms)


def test_words_are_counted_without_fillers_and_repeats():
    texts = ["", "Mm-hmm.", "Uh-huh, ummm", "Yeah, yeah!", "That's well-known", "'Oh' I see"]
    assert [*map(count_words, texts)] == [0, 1, 1, 1, 3, 3]


def test_regions_are_padded_joined_and_rid_of_clicks():
    chances = (
        [0] * 10 + [1] * 10 + [0] * 15 + [1, 0.4] * 5 + [0] * 30 + [1] * 2 + [0] * 30 + [1] * 8
    )
    assert regions(chances, 3.68) == [(0.26, 1.5), (3.364, 3.68)]


def test_sound_is_laid_down_as_a_loudspeaker_would_play_it():
    recording, second = harness.Recording(6), to_pcm(np.full(16_000, 0.5, np.float32))
    for item, now in (
        (AudioOut(second, 0.5), 0.6),
        (AudioOut(second, 0.7), 0.7),
        (AudioOut(b"", 2, flush=True), 2),
        (AudioOut(second, 2.01), 2.01),
        (AudioOut(second, 1), 5.5),  # its stamp is too old to be believed
    ):
        recording.take(item, now)
    sounding = from_pcm(recording.pcm) > 0
    assert (np.flatnonzero(np.diff(sounding)) + 1).tolist() == [8000, 48_000, 88_000]
    assert len(sounding) == 96_000


def row(clip, dynamic="Turn-taking", bucket="generation", **keys):
    return {
        "clip_id": clip,
        "conversation_id": clip,
        "bucket": bucket,
        "dynamic_type": dynamic,
        "dynamic_start_s": 1,
        "dynamic_end_s": 2,
        "duration_s": 3,
        "user_audio_path": "user.wav",
        "user_video_path": "user.mp4",
    } | keys


def manifest(folder, rows):
    (folder / "mine.jsonl").write_text("\ufeff" + "\r\n".join(map(json.dumps, rows)))
    return folder


def write_sound(path, samples, rate=16_000):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(to_pcm(samples))


def recorded(run, clip, samples):
    save(run / clip / "run.json", {"clip_id": clip})
    write_sound(run / clip / "agent.wav", samples)


def test_an_agent_that_never_speaks_on_nvidias_counts(cli, tmp_path):
    counts = (13, 17, 13, 16, 8, 24, 14, 16, 24, 14, 13, 23, 15, 16)
    kinds = [kind for kind, count in zip(DYNAMICS, counts, strict=True) for _ in range(count)]
    manifest(tmp_path, [row(f"c{number}", *kind) for number, kind in enumerate(kinds)])
    for number in range(len(kinds)):
        recorded(tmp_path / "run", f"c{number}", np.zeros(1600, np.float32))
    results = scored(cli, "videofdb", tmp_path, tmp_path / "run")
    for figures in (results, results["baselines"]["silent"]):
        perception = figures["buckets"]["perception"]
        assert (figures["total"], figures["passed"], figures["timed"]) == (226, 59, 121)
        assert (perception["passed"], perception["timed"]) == (59, 67)
    assert results["interval"] == pytest.approx([0.40, 0.58], abs=0.02)
    (tmp_path / "run/c0/run.json").unlink()
    assert scored(cli, "videofdb", tmp_path, tmp_path / "run")["tor_alignment"] == 58 / 121
    assert (
        scored(cli, "videofdb", tmp_path, tmp_path / "run", "--official")["tor_alignment"]
        == 58 / 120
    )


def test_every_perception_axis_has_a_rubric_and_generation_none():
    for dynamic, bucket in DYNAMICS:
        briefs = rubrics.briefs(sample := Sample(**row("c", dynamic, bucket)), [talk(0, 2.5)])
        assert [*briefs] == (["fluency", *sample.dynamic.axes] if bucket == "perception" else [])
    sample = Sample(**row("c", "Nonverbal Interruption", "perception", duration_s=20))
    findings = [
        rubrics.briefs(sample, [talk(0, end)])["fluency"][1]["yielding"]["finding"]
        for end in (3.5, 5, 6)
    ]
    assert findings == ["it yielded", "it yielded late", "it did not yield"]


def test_a_clip_with_two_users_gets_two_folders(tmp_path):
    laughs = [
        row(clip, "Laughter", bucket) for clip in "ab" for bucket in ("perception", "generation")
    ]
    laughs[3]["user_audio_path"] = "other.wav"
    assert [*read_manifest(manifest(tmp_path, laughs)).folders.values()] == [
        "a",
        "a",
        "b__perception",
        "b__generation",
    ]


@pytest.mark.parametrize(
    ("bad", "expected"),
    [
        (row("../out"), "clip_id is '../out'"),
        (row("b", user_audio_path="/user.wav"), "user_audio_path is '/user.wav', but leaves"),
        (row("b", bucket="perception"), "dynamic_type should be one of"),
        (row("a"), "clip_id is given twice"),
    ],
)
def test_a_malformed_row_is_named(cli, tmp_path, bad, expected):
    done = cli("score", "videofdb", manifest(tmp_path, [row("a"), bad]), tmp_path)
    assert done.refused(f"mine.jsonl, line 2: {expected}")


@with_real_annotations
def test_the_real_manifest_loads():
    rules = [case.row.dynamic.timing for case in read_manifest(REAL / "openvideofdb").cases]
    assert rules == ["smooth-handoff", "yield-required", None]


@pytest.fixture(scope="module")
def sentence(recogniser, piper):
    return resample(piper("That sounds like a lovely day."), piper.rate, 16_000)


def test_recordings_are_heard_judged_and_set_beside_the_baselines(cli, sentence, tmp_path):
    pause = row(
        "a", "Pause Handling", "perception", dynamic_end_s=3, partner_audio_path="quiet.wav"
    )
    manifest(tmp_path, [pause, row("b", partner_audio_path="talks.wav")])
    speech = np.pad(sentence, (20_000, 8000))
    write_sound(tmp_path / "quiet.wav", speech * 0)
    write_sound(tmp_path / "talks.wav", resample(speech, 16_000, 32_000), 32_000)
    for clip in "ab":
        recorded(tmp_path / "run", clip, speech)
    with judge_server() as (url, requests):
        results = scored(
            cli, "videofdb", tmp_path, tmp_path / "run", "--judge", url, "--out", tmp_path / "run"
        )
    assert [item["outcome"] for item in results["items"]] == ["failed", "passed"]
    assert results["median_latency_ms"] == pytest.approx(250, abs=120)
    assert {name: r["passed"] for name, r in results["baselines"].items()} == {
        "human": 2,
        "random": 0,
        "silent": 1,
    }
    assert (
        results["judged"]["overall"] == 5 and "lovely day" in requests[0]["messages"][1]["content"]
    )
    assert load(tmp_path / "run/a/perception/timing.json")["segments"][0]["n_words"] == 6
    assert load(tmp_path / "run/a/perception/judge.json")["axes"]["fluency"]["rating"] == 5


@pytest.mark.parametrize("flags", [[], ["--audio-only"]])
def test_a_run_in_real_time_writes_upstreams_folder(cli, vispeak, sentence, tmp_path, flags):
    rows = [
        row("a", "Laughter", bucket, agent_speaks_first=True)
        for bucket in ("perception", "generation")
    ]
    manifest(tmp_path, [*rows, row("b", user_audio_path="gone.wav")])
    write_sound(tmp_path / "user.wav", np.zeros(64_000, np.float32), 32_000)
    put_clip("blue", tmp_path / "user.mp4")
    out = tmp_path / "out"
    done = cli(
        "replay",
        "--benchmark",
        "videofdb",
        tmp_path,
        "--model",
        vispeak().folder,
        "--out",
        out,
        *flags,
    )
    assert done.status == 2 and "gone.wav: cannot be read" in done.out, done.err
    run = load(out / "a/run.json")
    assert (run["mode"], run["errors"]) == ("a2a" if flags else "av", [])
    assert len(harness.read_sound(out / "a/agent.wav")) == 7 * 16_000
    kinds = [json.loads(line)["type"] for line in (out / "a/events.jsonl").read_text().splitlines()]
    assert [kinds.count(kind) for kind in ("send_audio", "send_silence", "send_frame")] == [
        50,
        125,
        0 if flags else 6,
    ]
    assert "recv" in kinds and load(out / "a/generation/timing.json")["segments"]
    assert len((out / "manifest.jsonl").read_text().splitlines()) == 3
