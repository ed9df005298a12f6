import codecs
import json
import math

import numpy as np
import pytest

from edge_agent.evaluation.stats import best_delay, mean
from edge_agent.evaluation.vispeak.data import read_cases
from edge_agent.evaluation.vispeak.published import TABLE_6
from edge_agent.evaluation.vispeak.score import official_letter, overall
from tests.evaluation.kit import (
    REAL,
    judge_server,
    load,
    outcomes,
    save,
    scored,
    with_real_annotations,
)
from tests.support import GOLDEN, TINY

CHECK = REAL / "vispeak-bench/scorer-check"


def row(video, span=(3, 5), **keys):
    turn = {"from": "gpt", "value": "Hello!", "time": 4} | ({"timespan": span} if span else {})
    return {"video": video, "conversations": [turn], **keys}


def wake_up(folder, rows, said):
    save(folder / "annotations/Visual_Wake-Up.json", rows)
    save(folder / "said/Visual_Wake-Up_output.json", said)
    return "vispeak", folder, folder / "said"


@with_real_annotations
def test_official_verdicts_on_all_thousand_items(cli):
    results, expected = (
        scored(cli, "vispeak", CHECK.parent, CHECK, "--official"),
        load(CHECK / "expected.json"),
    )
    ours = {(item["subtask"], item["key"][3:]): item["right"] for item in results["items"]}
    theirs = {
        (name, video): clip.get("in_time", clip.get("correct"))
        for name, subtask in expected["subtasks"].items()
        for video, clip in subtask["clips"].items()
    }
    assert ours == theirs and len(ours) == 1000
    for name, subtask in expected["subtasks"].items():
        for key in subtask.keys() & {"total", "time_correct", "correct"}:
            assert results["subtasks"][name][key] == subtask[key]
    assert results["time_accuracy_all"] == pytest.approx(expected["time_accuracy_all"])


@with_real_annotations
def test_the_blind_timer_beats_the_published_model(cli):
    results = scored(cli, "vispeak", CHECK.parent, CHECK)
    timers = [
        (r["blind_timer"], r["blind_timer_delay_s"]) for r in [*results["subtasks"].values()][:6]
    ]
    assert timers == [(0.545, 5), (0.84, 9), (0.83, 4), (1, 3), (0.68, 12), (1, 1)]
    assert round(100 * results["blind_timer_all"], 2) == 81.58
    assert results["time_accuracy_all"] < load(CHECK / "expected.json")["time_accuracy_all"]
    pointed = [case.row for case in read_cases(CHECK.parent) if case.code == "VR"]
    assert all(row.options["ABCD".index(row.ans)] == row.ans_full.strip() for row in pointed)


@pytest.mark.parametrize("name", [name for name in TABLE_6 if "People" not in name])
def test_table_6_adds_up(name):
    time, text, printed = TABLE_6[name]
    assert mean(time[:6]) == pytest.approx(time[6], abs=0.006)
    assert mean(text[:7]) == pytest.approx(text[7], abs=0.006)
    assert overall([t / 100 for t in time[:6]], text[:6], text[6]) == pytest.approx(
        printed, abs=0.006
    )


def test_the_window_is_closed_at_both_ends_and_has_no_slack(cli, tmp_path):
    times = [math.nextafter(3, 0), 3, 7, math.nextafter(7, 8), None]
    rows = [row(f"a #{n}.mp4") for n in range(5)]
    said = [{f"a #{n}.mp4": ["Hi", t, "more"]} for n, t in enumerate(times)]
    results = scored(cli, *wake_up(tmp_path, rows, said))
    assert outcomes(results) == ["early", "in time", "in time", "late", "silent"]
    figures = results["subtasks"]["Visual_Wake-Up"]
    assert figures["interval"] == pytest.approx([0.1176, 0.7693], abs=1e-4)
    assert figures["time_correct_with_computing"] is figures["text_score"] is None
    assert results["time_accuracy_all"] is results["overall"] is None


def test_leaving_out_repeating_and_saying_nothing_pay_only_officially(cli, tmp_path):
    rows = [row("easy.mp4"), row("hard.mp4"), row("mute.mp4"), row("open.mp4", None)]
    said = [{"easy.mp4": ["Hi", 4]}] * 3 + [{"mute.mp4": ["", 4]}, {"open.mp4": ["Hi", 99]}]
    arguments = wake_up(tmp_path, rows, [*said, {"unknown.mp4": ["Hi", 4]}])
    strict = scored(cli, *arguments)
    assert outcomes(strict) == ["in time", "missing", "silent", "late"]
    assert "2 predictions repeat" in " ".join(strict["notes"])
    official = scored(cli, *arguments, "--official")["subtasks"]["Visual_Wake-Up"]
    assert (official["total"], official["time_correct"]) == (5, 5)


def test_a_subtask_with_no_file_counts_against_the_whole(cli, tmp_path):
    save(tmp_path / "Anomaly_Warning_output.json", [{"clips/yellow.mp4": ["Careful", 4]}])
    assert scored(cli, "vispeak", TINY, tmp_path)["time_accuracy_all"] == pytest.approx(1 / 6)
    assert scored(cli, "vispeak", TINY, tmp_path, "--official")["time_accuracy_all"] is None
    assert cli("score", "vispeak", TINY, GOLDEN).refused("has no Anomaly_Warning_output.json")


@pytest.mark.parametrize(
    ("text", "official", "right"),
    [
        ("C", "C", True),
        ("Answer: C", "A", True),
        ("Best option: C", "B", True),
        ("Best answer:Best option: C", "C", True),
        ("c", "", True),
        ("it is the toy", "", True),
        ("Cup", "C", False),
    ],
)
def test_a_pointed_thing_is_read_two_ways(cli, tmp_path, text, official, right):
    questions = "What is this? A. Cup B. Bag C. Toy D. Car\n\nThe best option is:"
    save(
        tmp_path / "annotations/Visual_Reference.json",
        [{"video": "v", "questions": questions, "ans": "C"}],
    )
    save(tmp_path / "Visual_Reference_output.json", [{"v": [text, 0]}])
    assert official_letter(text) == official
    assert (
        scored(cli, "vispeak", tmp_path, tmp_path)["subtasks"]["Visual_Reference"]["correct"]
        == right
    )


def test_text_scores_and_overall_with_a_judge_and_with_one_that_fails(cli, tmp_path):
    for name, said in load(GOLDEN / "bench_outputs.json")["corrected"].items():
        save(tmp_path / f"{name}_output.json", said)
    with judge_server(lambda request: 500) as (url, _):
        failed = scored(cli, "vispeak", TINY, tmp_path, "--judge", url)
    assert (
        failed["text_score_all"] is failed["overall"] is None and "HTTP 500" in failed["notes"][0]
    )
    assert [row["text_score"] for row in failed["subtasks"].values()] == [None] * 6 + [5]
    with judge_server() as (url, requests):
        results = scored(cli, "vispeak", TINY, tmp_path, "--judge", url)
    assert [row["text_score"] for row in results["subtasks"].values()] == [5, 5, None, 5, 5, 5, 5]
    assert results["overall"] == pytest.approx((5 * 5 + 2.5) / 7) and len(requests) == 5
    assert "Nothing is what I see." in requests[-1]["messages"][1]["content"]


@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (b"", "utf-16"), (b"", "cp1252")]
)
def test_annotations_as_windows_saves_them(tmp_path, mark, encoding):
    text = json.dumps([row("Wake\\café.mp4")], indent=2, ensure_ascii=False).replace("\n", "\r\n")
    text = text.replace('"gpt"', '" GPT"')
    save(tmp_path / "annotations/Visual_Wake-Up.json", []).write_bytes(mark + text.encode(encoding))
    assert [case.video for case in read_cases(tmp_path)] == [tmp_path / "Wake/café.mp4"]


@pytest.mark.parametrize(
    ("bad", "expected"),
    [
        (row("../v.mp4"), "row 1: video is '../v.mp4', but leaves the data folder"),
        (row("a/../../v.mp4"), "leaves the data folder"),
        (row("/v.mp4"), "leaves the data folder"),
        (row("C:\\v.mp4"), "leaves the data folder"),
        (row("./first.mp4"), "row 1: video './first.mp4' is given twice"),
        (row("v", (5, 3)), "row 1: conversations.0.timespan should not end before it starts"),
        (row("v", (1, "soon")), "row 1: conversations.0.timespan.1 is 'soon'"),
        (row("v", (1, math.nan)), "row 1: conversations.0.timespan.1"),
        (row("v", video_start_time=5, video_end_time=1), "row 1: video_end_time should not"),
        ({"video": "v"}, "row 1: conversations is missing"),
        ({"video": "v", "conversations": ["Hi"]}, "row 1: conversations.0 should be an object"),
        ("v.mp4", "row 1: should be an object"),
    ],
)
def test_a_malformed_row_is_named(cli, tmp_path, bad, expected):
    arguments = wake_up(tmp_path, [row("first.mp4"), bad], [])
    assert cli("score", *arguments).refused("Visual_Wake-Up.json", expected)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('[{"v": ["Hi", "soon"]}]', "row 0: time is 'soon'"),
        ('[{"v": "Hi"}]', "row 0: should be"),
        ('{"v": ["Hi", 1]}', "should hold one list"),
        ('[{"v": ["Hi", 1]},]', "is not valid JSON"),
        ("[" * 40 + "]" * 40, "over 32 levels"),
        ("[" * 1_000_000, "over 32 levels"),
    ],
    ids=range(6),
)
def test_malformed_predictions_are_named(cli, tmp_path, content, expected):
    arguments = wake_up(tmp_path, [row("v")], [])
    (tmp_path / "said/Visual_Wake-Up_output.json").write_text(content)
    assert cli("score", *arguments).refused("Visual_Wake-Up_output.json", expected)


def test_no_whole_delay_beats_the_blind_timer():
    random = np.random.default_rng(0)
    for _ in range(100):
        starts, opens, lengths = random.uniform(0, 12, (3, 9)).round(1)
        windows = list(zip(starts, opens, opens + lengths / 4, strict=True))
        hits = [sum(a <= start + delay <= b for start, a, b in windows) for delay in range(20)]
        assert best_delay(windows) == (hits.index(max(hits)), max(hits))
