import numpy as np
import pytest

from edge_agent.agent.events import Events
from edge_agent.config import ModelConfig
from edge_agent.evaluation.journal import read_journal
from edge_agent.evaluation.protocols.polled import Polled
from edge_agent.evaluation.protocols.protocol import Backlog, ProactiveWindow
from edge_agent.evaluation.video import Video
from edge_agent.models.load import open_model
from edge_agent.models.vispeak.reference import Procedure
from edge_agent.sources import sample
from edge_agent.sources.clip import Clip
from edge_agent.sources.source import BadSource
from tests.evaluation.kit import load, outcomes, save, scored, tiny_folder
from tests.support import GOLDEN, TINY, finish, noise, of_type, tiny_picture, write_clip


def run(cli, data, bundle, out, *flags):
    done = cli(
        "replay", "--benchmark", "vispeak", data, "--model", bundle.folder, "--out", out, *flags
    )
    assert done.status == 0, done.err
    return load(out / "results.json")


def test_upstreams_protocol_gives_upstreams_predictions(cli, vispeak, tmp_path):
    results = run(cli, TINY, vispeak(), tmp_path, "--no-gate")
    for name, golden in load(GOLDEN / "bench_outputs.json")["corrected"].items():
        expected = [{v: said if said[0] else [None, None] for v, said in e.items()} for e in golden]
        assert load(tmp_path / f"{name}_output.json") == expected
    assert results["time_accuracy_all"] == 0.75
    assert results["subtasks"]["Visual_Reference"]["correct"] == 2
    files = vispeak().manifest.files
    assert results["run"]["model_hashes"]["decoder.gguf"] == files["decoder.gguf"].sha256
    assert "llama.cpp" in results["run"]["ran_on"][0]["backends"]["decoder"]
    assert results["run"]["ran_on"][0]["device"]

    # The same replies from a device that takes a minute over each.
    journal = next((tmp_path / "records").iterdir())
    journal.write_text(journal.read_text().replace('"delay_s": 0.', '"delay_s": 60.'))
    slow = scored(cli, "vispeak", TINY, tmp_path, "--subtask", "VI")["subtasks"]
    assert slow["Visual_Interruption"]["time_correct"] == 1
    assert slow["Visual_Interruption"]["time_correct_with_computing"] == 0


def test_vispeak_as_deployed_is_interrupted_while_it_speaks_the_script(cli, vispeak, tmp_path):
    results = run(cli, TINY, vispeak(), tmp_path, "--subtask", "VI,VT", "--subtask", "vr")
    assert outcomes(results) == ["in time", "in time", "right", "right"]
    records = read_journal([tmp_path]).records
    assert of_type(records["VI/clips/red.mp4"].events, "heard", "t") == [(1.5,)]
    assert of_type(records["VT/clips/green.mp4"].events, "frame", "t")[0] == (1.0,)


def test_a_dictated_answer_is_said_once_and_only_to_its_question(vispeak):
    stream, question = open_model(vispeak(), ModelConfig()).stream, "What color is the shape?"
    list(stream.see(tiny_picture("blue", 3)))
    stream.dictate(question, "ace act add")
    assert finish(stream, stream.ask(question)) == "ace act add"
    stream.dictate("Who are you?", "ace act add")
    list(stream.see(tiny_picture("blue", 3)))
    assert finish(stream, stream.ask(question)) == "Blue is what I see."


def test_the_gate_wakes_stops_and_says_goodbye(cli, smol, tmp_path):
    def turns(span, asked=None):
        earlier = [
            {"from": "human", "value": "Tell me all about it.", "time": asked},
            {"from": "gpt", "value": "It is a long story. " * 20, "time": asked},
        ]
        return [*earlier * bool(asked), {"from": "gpt", "value": "x", "time": 0, "timespan": span}]

    write_clip(tmp_path / "v.mp4", [sample.draw(t / 10) for t in [*range(30), *range(100, 130)]])
    rows = {
        "Visual_Wake-Up": {"conversations": turns([0.8, 3]), "video_end_time": 3},
        "Visual_Termination": {"conversations": turns([0.8, 3], 0.1)},
        "Visual_Interruption": {"conversations": turns([4, 5.6], 3.5), "video_start_time": 3.2},
    }
    for name, row in rows.items():
        save(tmp_path / f"annotations/{name}.json", [{"video": "v.mp4", **row}])
    (tmp_path / "quiet.yaml").write_text("watches: {fall: off}")
    results = run(cli, tmp_path, smol(), tmp_path / "out", "--config", tmp_path / "quiet.yaml")
    assert outcomes(results) == ["in time"] * 3
    events = {key[:2]: r.events for key, r in read_journal([tmp_path / "out"]).records.items()}
    assert of_type(events["VW"], "reply", "task") == [("wake",)]
    assert of_type(events["VT"], "reply", "task") == [("termination",)]
    assert of_type(events["VI"], "interrupted", "cause") == [("stop_palm",)]


def test_polling_runs_all_seven_with_the_other_family(cli, smol, tmp_path):
    results = run(cli, tiny_folder(tmp_path), smol(), tmp_path / "out", "--no-gate", "--frames", 4)
    assert len(results["subtasks"]) == 7 and "missing" not in outcomes(results)
    assert results["run"]["protocol"] == "polled"


class Persuaded:
    """A real stream, but that says yes once it has been polled so many times."""

    def __init__(self, stream, polls):
        self.stream, self.polls, self.held, self.most = stream, polls, 0, 0

    def __getattr__(self, name):
        return getattr(self.stream, name)

    def reset(self):
        self.held = 0
        self.stream.reset()

    def see(self, picture, *, cue, watches=()):
        self.held, self.polls = self.held + 1, self.polls - len(watches)
        self.most = max(self.most, self.held)
        for saw in self.stream.see(picture, cue=cue, watches=watches):
            saw.scores.update(dict.fromkeys(saw.scores, float(self.polls <= 0)))
            yield saw


@pytest.mark.parametrize(("polls", "last", "expected"), [(1, 9, 2.5), (5, 6.5, 6.5), (6, 7, None)])
def test_polls_come_each_second_until_a_yes_or_the_deadline(smol, polls, last, expected):
    stream = Persuaded(open_model(smol(), ModelConfig()).stream, polls)
    window = ProactiveWindow(1.5, None, "Is it there?", "What is it?", last, Procedure())
    video, events = Video(TINY / "clips/green.mp4"), Events("", lambda event: None)
    assert Polled(stream, 3, 4096).keep_watch(video, window, events).time == expected
    assert stream.most == min(3, polls + 1)


def test_a_slow_device_falls_further_behind_and_a_fast_one_catches_up():
    backlog = Backlog()
    for t in range(4):
        backlog.add(t, 1.5)
    assert backlog.delay_s == 3
    backlog.add(10, 0.25)
    assert backlog.delay_s == 0.25


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts"])
def test_a_frame_by_number_is_that_frame(tmp_path, suffix):
    def short_groups(stream):
        stream.options = {"g": "7", "bf": "2", "crf": "18"}

    path = write_clip(tmp_path / f"v.{suffix}", noise(90), prepare=short_groups)
    every, video = [frame.picture for frame in Clip(str(path)).frames()], Video(path)
    assert (video.count, video.fps) == (90, 10)
    random = np.random.default_rng(0)
    for size in (1, 3, 8, 120):
        numbers = sorted(random.integers(0, 90, size))
        np.testing.assert_array_equal(list(video.pictures(numbers)), [every[n] for n in numbers])


def test_a_download_that_was_cut_short_is_a_bad_video(tmp_path):
    path = write_clip(tmp_path / "v.mp4", noise(90), options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadSource, match="breaks off"):
        Video(path)
