import json
import subprocess

import pytest

from edge_agent.config import Config
from edge_agent.evaluation.journal import read_journal
from edge_agent.evaluation.model_under_test import _settings
from tests.evaluation.kit import load, outcomes, put_clip, scored, tiny_folder
from tests.support import ROOT, TINY, command

SOME = ("--subtask", "AW,VW,VR")


@pytest.fixture
def replay(cli, vispeak):
    def run(out, *flags, data=TINY, quant="f32"):
        model = ("--model", vispeak(quant).folder, "--no-gate")
        return cli("replay", "--benchmark", "vispeak", data, *model, "--out", out, *flags)

    return run


def predictions(folder):
    return {path.name: load(path) for path in folder.glob("*_output.json")}


def test_a_killed_run_carries_on(replay, vispeak, tmp_path):
    flags = ("--model", vispeak().folder, "--no-gate", "--out", tmp_path)
    arguments = command("replay", "--benchmark", "vispeak", TINY, *flags)
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, cwd=ROOT) as child:
        assert "left] VI/" in next(line for line in child.stderr if line.startswith("[2/9"))
        child.kill()
    done = len(read_journal([tmp_path]).records)
    with (tmp_path / "records/1-of-1.jsonl").open("a") as file:
        file.write('{"key": "HR/clips/re')
    resumed = replay(tmp_path)
    assert f"{done} of 9 rows are done" in resumed.err and resumed.err.count(" left] ") == 9 - done
    assert load(tmp_path / "results.json")["time_accuracy_all"] == 0.75
    assert " left] " not in replay(tmp_path).err


def test_shards_merge_into_the_whole_run(cli, replay, tmp_path):
    replay(tmp_path / "whole", *SOME)
    for shard in ("1", "2"):
        replay(tmp_path / shard, *SOME, "--shard", f"{shard}/2")
    assert outcomes(load(tmp_path / "1/results.json")).count("missing") == 2
    merged = scored(
        cli, "vispeak", TINY, tmp_path / "1", tmp_path / "2", *SOME, "--out", tmp_path / "both"
    )
    assert merged["items"] == load(tmp_path / "whole/results.json")["items"]
    replay(tmp_path / "1", *SOME, "--shard", "2/2")
    assert (
        predictions(tmp_path / "both")
        == predictions(tmp_path / "1")
        == predictions(tmp_path / "whole")
    )


def test_runs_of_two_models_are_never_mixed(cli, replay, tmp_path):
    replay(tmp_path / "a", "--subtask", "AW")
    assert replay(tmp_path / "a", quant="q8_0").refused("holds a run with another model hashes")
    replay(tmp_path / "b", "--subtask", "AW", "--frames", 8)
    merging = cli("score", "vispeak", TINY, tmp_path / "a", tmp_path / "b", "--out", tmp_path / "c")
    assert merging.refused("another frame limit")


def test_bad_videos_are_listed_counted_and_tried_again(replay, tmp_path):
    data = tiny_folder(tmp_path / "data")
    (data / "clips/yellow.mp4").unlink()
    (data / "clips/blue.mp4").write_text("not a video")
    done = replay(tmp_path / "out", *SOME, "--limit", 1, "--events", "-", data=data)
    assert done.status == 2 and "2 of 3 rows could not be played" in done.err
    assert [event["type"] for event in done.events].count("fault") == 2
    results = load(tmp_path / "out/results.json")
    assert outcomes(results) == ["missing", "in time", "missing"]
    assert "yellow.mp4: does not exist" in results["unplayable"][0]["error"]
    for name in ("yellow", "blue"):
        put_clip(name, data / f"clips/{name}.mp4")
    done = replay(tmp_path / "out", *SOME, "--limit", 1, data=data)
    assert done.status == 0 and done.err.count(" left] ") == 2


def test_an_edited_row_is_played_again(replay, tmp_path):
    data = tiny_folder(tmp_path / "data")
    replay(tmp_path / "out", "--subtask", "VW", data=data)
    rows = load(path := data / "annotations/Visual_Wake-Up.json")
    path.write_text(json.dumps([rows[0] | {"video_end_time": 2}, rows[1]]))
    assert replay(tmp_path / "out", "--subtask", "VW", data=data).err.count(" left] ") == 1
    assert outcomes(load(tmp_path / "out/results.json")) == ["silent", "silent"]


def test_records_of_a_later_release_are_refused(replay, tmp_path):
    (tmp_path / "records").mkdir()
    (tmp_path / "records/1-of-1.jsonl").write_text('{"format": 2}\n')
    assert replay(tmp_path).refused("newer format")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (("--shard", "0/2"), "is not I/N"),
        (("--shard", "20/20"), "only 9 rows"),
        (("--limit", "0"), "above 0"),
        (("--subtask", "waving"), "choose from AW, VI"),
        (("--gate-only",), "goes with clips"),
        (("--realtime",), "keeps no clock"),
        (("--judge", "localhost:8080"), "plain address"),
        (("--judge-model", "big"), "add --judge URL"),
        (("--compare", "nowhere"), "is not a folder"),
    ],
)
def test_mistaken_flags_are_refused_before_anything_runs(replay, tmp_path, flags, expected):
    assert replay(tmp_path / "out", *flags).refused(expected)
    assert not (tmp_path / "out").exists()


def test_a_run_that_format_1_began_has_the_same_settings_unless_a_later_key_is_changed():
    released = load(ROOT / "tests/data/format-1-benchmark-settings.json")
    assert _settings(Config()) == released
    with_facts = Config.model_validate({"site": {"facts": ["It is free."]}})
    assert _settings(with_facts)["site"] == released["site"] | {"facts": ["It is free."]}
    for keys in ({"model": {"reuse_patches": False}}, {"watches": {"fall": {"interval_s": 1}}}):
        assert _settings(Config.model_validate(keys)) != released
