"""StreamingBench and OVO-Bench."""

import numpy as np
import pytest

from edge_agent.evaluation.choices import LETTERS, chosen
from edge_agent.evaluation.journal import read_journal
from edge_agent.evaluation.ovo import data as ovo
from edge_agent.evaluation.ovo.score import summary
from edge_agent.evaluation.streaming.benchmark import prompt_of
from edge_agent.evaluation.streaming.data import Choice, read_files, seconds
from tests.evaluation.kit import REAL, load, outcomes, put_clip, save, scored, with_real_annotations
from tests.support import of_type

COLOURS = ["Red", "Blue", "Dark blue", "A green one"]
LETTERED = [f"{letter}. {colour}" for letter, colour in zip(LETTERS, COLOURS, strict=False)]


@pytest.mark.parametrize(
    ("expected", "replies"),
    [
        ("B", ["B", " b\n", "(B)", "**B**", "B. Blue", "Answer: B", "A good guess is B.", "blue"]),
        ("A", ["A", "A.", "I think it is A.", "A is right", "A. Red, not B"]),
        ("C", ["It is dark blue.", "C) Dark blue"]),
        ("D", ["A green one"]),
        (None, ["", None, "ABCD", "A or B", "A. Red\nB. Blue", "E", "Red or blue", "Cannot tell"]),
    ],
)
def test_a_choice_is_read_as_a_person_would(expected, replies):
    assert [chosen(reply, COLOURS) for reply in replies] == [expected] * len(replies)


def test_listing_several_letters_never_scores():
    random = np.random.default_rng(0)
    for _ in range(200):
        letters = random.permutation(list("ABCD"))[: random.integers(2, 5)]
        assert (
            chosen(random.choice([" or ", ", ", " ", "/", "", "\n", ". "]).join(letters), COLOURS)
            is None
        )


def asked(task="Counting", stamp="00:00:04", options=LETTERED, **keys):
    return {
        "task_type": task,
        "question": "Which?",
        "time_stamp": stamp,
        "options": options,
        "answer": "B",
    } | keys


def proactive(stamp, due, **keys):
    told = {"question": 'Say "Welcome" then.', "ground_truth_output": "Welcome"}
    return (
        {"task_type": "Proactive Output", "time_stamp": stamp, "ground_truth_time_stamp": due}
        | told
        | keys
    )


def entry(suffix, *questions):
    return {"video_path": f"./videos/sample_1_{suffix}.mp4", "questions": list(questions)}


def test_time_stamps_are_read_from_the_right():
    stamps = ["00:02:05", "0:02:05", "00:24", "00:00:8", "00:12450", "05:11:00"]
    assert [*map(seconds, stamps)] == [125, 125, 24, 8, 12450, 18660]


@with_real_annotations
def test_streamingbenchs_awkward_rows():
    cases = read_files(REAL / "streamingbench")[1]
    assert len({case.code for case in cases}) == 18
    assert {12450, 18660, 24, 8} <= {case.row.asked.at for case in cases}
    choices = [case.row.asked for case in cases if case.code != "PO"]
    assert all(len(row.lines) == 4 and row.lines[0].startswith("A.") for row in choices)
    assert sum(len(row.options) > 4 for row in choices) == 3
    assert any(case.row.asked.at == case.row.asked.due for case in cases if case.code == "PO")
    assert [len(case.row.earlier) for case in cases if case.code == "SQA"] == [0, 1, 2, 3, 4] * 3


def test_a_sequential_question_comes_with_the_right_answers_before_it():
    first, second = Choice(**asked(options=COLOURS)), Choice(**asked(stamp="0:09", answer="C"))
    assert prompt_of(second, [first]).splitlines()[:3] == [
        "Asked at 00:00:04: Which? A. Red B. Blue C. Dark blue D. A green one It was B.",
        "Asked now, at 0:09: Which?",
        "A. Red",
    ]


@pytest.mark.parametrize(
    ("family", "flags"),
    [("vispeak", ["--no-gate"]), ("vispeak", []), ("smol", ["--no-gate"]), ("smol", [])],
)
def test_streamingbench_from_end_to_end(cli, request, tmp_path, family, flags):
    sequence = asked("Sequential Question Answering", options=COLOURS)
    files = {
        "real": [entry("real", asked(stamp="00:12450")), entry("gone", asked())],
        "omni": [entry("tone", asked("Emotion Recognition", options=["A. x", "", *LETTERED]))],
        "sqa": [[entry("sqa", sequence), entry("sqa", sequence | {"time_stamp": "00:05"})]],
        "proactive": [entry("proactive", proactive("00:01", "00:03"), proactive("00:06", "00:06"))],
    }
    for name, content in files.items():
        save(tmp_path / f"questions_{name}.json", content)
    videos = {
        "Real-Time_Visual_Understanding": "blue",
        "tone": "tone",
        "sqa": "red",
        "proactive": "green",
    }
    for suffix, clip in videos.items():
        put_clip(clip, tmp_path / f"videos/sample_1_{suffix}.mp4")
    out, model = tmp_path / "out", request.getfixturevalue(family)().folder
    done = cli(
        "replay", "--benchmark", "streamingbench", tmp_path, "--out", out, "--model", model, *flags
    )
    assert done.status == 2 and "1 of 7 rows could not be played" in done.out, done.err
    records = read_journal([out]).records
    assert 5 <= max(of_type(records["real/0"].events, "frame", "t"))[0] <= 6
    assert max(of_type(records["sqa/0"].events, "frame", "t")) == (4,)
    assert "edge-agent" in load(out / "sqa_output.json")[0][1]["questions"][0]
    assert scored(cli, "streamingbench", tmp_path, out, "--official")["overall"]["total"] == 6
    results = load(out / "results.json")
    assert results["overall"]["total"] == 7
    if family == "vispeak":
        assert outcomes(results)[-2:] == ["right", "silent"]


def test_streamingbench_verdicts_strict_and_official(cli, tmp_path):
    def last(content, time):
        return {"dialog_history": [{"content": "x", "time": 0}, {"content": content, "time": time}]}

    replies = ["B", " B", "Because of C", ["B.", 3], None]
    outputs = [last("Welcome!", 8), last("welcome", 12), last("Welcome", 7.9), last("No", 12)]
    rows = [asked(question=f"{n}?") for n in range(5)] + [
        proactive(f"0:0{n}", "0:10") for n in range(4)
    ]
    save(tmp_path / "questions_real.json", [entry("real", *rows)])
    answered = [row | {"Other": reply} for row, reply in zip(rows, replies + outputs, strict=True)]
    save(tmp_path / "said/any.json", [entry("Real-Time_Visual_Understanding", *answered[::-1])])
    strict = scored(cli, "streamingbench", tmp_path, tmp_path / "said")
    assert (
        " ".join(outcomes(strict))
        == "right right wrong right missing right wrong words early silent"
    )
    official = scored(cli, "streamingbench", tmp_path, tmp_path / "said", "--official")
    assert [item["right"] for item in official["items"][:4]] == [True, False, True, False]
    assert (official["proactive"]["time_correct"], official["proactive"]["answer_correct"]) == (
        3,
        1,
    )


@pytest.mark.parametrize(
    ("right", "expected"), [((1859, 535, 396), 62.00), ((1761, 616, 439), 62.58)]
)
def test_streamingbench_is_pooled_over_questions(cli, tmp_path, right, expected):
    tasks = {"Counting": 2500, "Emotion Recognition": 1000, "Anomaly Context Understanding": 1000}
    rows = [
        (asked(task, question=f"{n}?"), "B" if n < hits else "A")
        for (task, total), hits in zip(tasks.items(), right, strict=True)
        for n in range(total)
    ]
    save(tmp_path / "questions_omni.json", [entry("x", *(row for row, _ in rows))])
    save(tmp_path / "said/all.json", [entry("x", *(row | {"m": reply} for row, reply in rows))])
    results = scored(cli, "streamingbench", tmp_path, tmp_path / "said", "--official")
    assert round(100 * results["overall"]["accuracy"], 2) == expected
    assert [group["correct"] for group in results["groups"].values()] == list(right)


def test_a_malformed_question_is_named(cli, tmp_path):
    save(
        tmp_path / "questions_sqa.json",
        [[entry("sqa", asked()), entry("sqa", asked(stamp="soon"))]],
    )
    done = cli("score", "streamingbench", tmp_path, tmp_path)
    assert done.refused("questions_sqa.json, row 0, entry 1, question 0: time_stamp is 'soon'")


def ovo_rows():
    probes = [
        {"realtime": 5, "type": 1, "step": "stir"},
        {"realtime": 2.2, "type": 0, "step": "stir"},
    ]
    rows = [
        {
            "task": "EPM",
            "realtime": 3.2,
            "question": "Which?",
            "options": COLOURS,
            "gt": 1,
            "answer": "Red",
        },
        {"task": "OCR", "realtime": 900, "question": "Which?", "options": COLOURS, "gt": 0},
        {
            "task": "REC",
            "activity": "jump",
            "test_info": [{"realtime": 1, "count": n} for n in (2, 23)],
        },
        {"task": "SSR", "test_info": probes},
        {"task": "CRR", "question": "Why?", "test_info": probes},
    ]
    return [{"id": number, "video": "a/v.mp4", **row} for number, row in enumerate(rows)]


def test_ovo_verdicts_strict_and_official(cli, tmp_path):
    def probes(number, *responses):
        return {"id": number, "test_info": [{"response": response} for response in responses]}

    save(tmp_path / "ovo_bench_new.json", ovo_rows())
    save(tmp_path / "said/1.json", {"backward": [{"id": 0, "response": "ABCD"}], "realtime": []})
    forward = [probes(2, "Twice.", "2 or 3"), probes(3, "yes", "N"), probes(4, "Yes or No", None)]
    save(tmp_path / "said/2.json", {"forward": forward})

    def right(*flags):
        return [
            int(item["right"])
            for item in scored(cli, "ovo", tmp_path, tmp_path / "said", *flags)["items"]
        ]

    assert right() == [0, 0, 1, 0, 1, 1, 0, 0]
    assert right("--official") == [1, 0, 1, 0, 1, 1, 0]


def test_ovo_has_two_overalls():
    groups = {"backward": 57.52, "realtime": 66.28, "forward": 54.25}
    results = summary({task: groups[group] for task, group in ovo.GROUP_OF.items()})
    assert (round(results["overall_by_groups"], 2), round(results["overall_by_tasks"], 2)) == (
        59.35,
        61.08,
    )
    assert summary({"EPM": 50})["overall_by_tasks"] is None


@with_real_annotations
def test_ovos_awkward_rows_go_by_gt_alone():
    cases = {case.key: case for case in ovo.read_cases(REAL / "ovo-bench")}
    assert [cases[key].row.expected for key in ("733", "609", "707")] == ["D", "C", "D"]
    assert {case.subtask for case in cases.values()} == ovo.GROUP_OF.keys()


@pytest.mark.parametrize(
    ("family", "flags", "last"),
    [("smol", ["--no-gate"], 4), ("vispeak", ["--no-gate"], 3), ("smol", [], 3.2)],
)
def test_ovo_from_end_to_end(cli, request, tmp_path, family, flags, last):
    save(tmp_path / "ovo_bench_new.json", ovo_rows())
    put_clip("blue", tmp_path / "src_videos/a/v.mp4")
    out, model = tmp_path / "out", request.getfixturevalue(family)().folder
    done = cli("replay", "--benchmark", "ovo", tmp_path, "--out", out, "--model", model, *flags)
    assert done.status == 0, done.err
    written = load(out / "ovo_output.json")
    assert written["backward"][0]["ground_truth"] == "B" and len(written["forward"]) == 3
    assert "missing" not in outcomes(load(out / "results.json"))
    assert max(of_type(read_journal([out]).records["0"].events, "frame", "t")) == (last,)
