import json

import pytest

from edge_agent.evaluation.mlvu.data import read_dataset
from tests.evaluation.kit import (
    REAL,
    judge_server,
    load,
    outcomes,
    put_clip,
    save,
    scored,
    with_real_annotations,
)

COLOURS = ["Red", "Blue", "Green", "Blue"]


def row(kind, answer="Red", **keys):
    options = {} if kind in ("subPlot", "summary") else {"candidates": COLOURS}
    asked = {"video": "v.mp4", "duration": 200, "question": "What color is the shape?"}
    return {**asked, "question_type": kind, "answer": answer, **options, **keys}


def options(*pairs):
    return [{"question_id": key, "question_type": "any", "option": text} for key, text in pairs]


def test_verdicts_strict_and_official(cli, tmp_path):
    rows = [row("plotQA"), row("plotQA"), row("plotQA", "Blue"), row("plotQA", "Blue")]
    rows += [row("plotQA", "Pink", duration=4000), row("plotQA", duration=4000)]
    save(tmp_path / "json/1_plotQA.json", rows)
    said = options(*((f"PQA_{n}", text) for n, text in enumerate(["A) Red", "A.", "B", "D", "A"])))
    save(tmp_path / "said/dev_res.json", said)
    strict = scored(cli, "mlvu", tmp_path, tmp_path / "said")
    assert outcomes(strict) == ["right"] * 4 + ["wrong", "missing"] and strict["m_avg"] is None
    assert {name: r["accuracy"] for name, r in strict["by_duration"].items()} == {
        "3 to 10 min": 1,
        "30 to 120 min": 0,
    }
    official = scored(cli, "mlvu", tmp_path, tmp_path / "said", "--official")
    assert outcomes(official) == ["right", "wrong", "wrong", "right", "wrong"]


@with_real_annotations
def test_the_awkward_rows_and_the_sample_submission(cli, tmp_path):
    cases = read_dataset(REAL / "mlvu", None).cases
    counts = [(c.code, len(c.row.right_letters)) for c in cases if c.row.candidates]
    assert sorted(pair for pair in counts if pair[1] != 1) == [
        ("AR", 2),
        ("NQA", 0),
        ("PQA", 2),
        ("TR", 4),
    ]
    sample = load(REAL / "mlvu/test/test_res.json")
    rows = [
        row(r["question_type"], r["option"], question_id=r["question_id"], candidates=[*"uvwxyz"])
        for r in sample
    ]
    save(tmp_path / "test_question.json", rows)
    assert scored(cli, "mlvu", tmp_path, REAL / "mlvu/test")["m_avg"] == 1


def test_gpt_4os_published_averages(cli, tmp_path):
    kinds = "topic_reasoning anomaly_reco needleQA ego plotQA order count sportsQA tutorialQA"
    right = dict(zip(kinds.split(), (837, 688, 429, 478, 571, 636, 462, 350, 487), strict=True))
    keys = [(kind, f"{kind}_{n}", n < hits) for kind, hits in right.items() for n in range(1000)]
    save(
        tmp_path / "test_multi_choice_tasks.json",
        [row(k, None, question_id=key) for k, key, _ in keys],
    )
    save(
        tmp_path / "test-ground-truth/mcq.json",
        [{"question_id": key, "answer": "Red"} for _, key, _ in keys],
    )
    save(tmp_path / "said/test_res.json", options(*((key, "CA"[hit]) for _, key, hit in keys)))
    marks = {"subPlot": [(3, 4)] * 4 + [(3, 3)], "summary": [(2, 3)] * 47 + [(2, 2)] * 3}
    texts = [
        (kind, f"{kind} {n}?", pair)
        for kind, pairs in marks.items()
        for n, pair in enumerate(pairs)
    ]
    save(tmp_path / "test_generation_tasks.json", [row(kind, question=q) for kind, q, _ in texts])
    save(
        tmp_path / "said/texts.json",
        [{"video_name": "v.mp4", "Q": q, "pred": str(list(m))} for _, q, m in texts],
    )

    def as_the_response_says(request):
        names = request["response_format"]["json_schema"]["schema"]["required"][1:]
        pair = json.loads(json.loads(request["messages"][1]["content"])["response"])
        return json.dumps(dict(zip(names, pair, strict=True)))

    assert scored(cli, "mlvu", tmp_path, tmp_path / "said")["g_avg"] is None
    with judge_server(as_the_response_says) as (url, _):
        results = scored(cli, "mlvu", tmp_path, tmp_path / "said", "--judge", url)
    assert (round(100 * results["m_avg"], 1), round(results["g_avg"], 2)) == (54.9, 5.87)


def test_a_video_is_taken_from_its_own_tasks_folder(tmp_path):
    for name, kind in (("1_plotQA", "plotQA"), ("3_ego", "ego"), ("9_summary", "summary")):
        save(tmp_path / f"MLVU/json/{name}.json", [row(kind)])
    for folder in ("1_plotQA", "summary"):
        put_clip("red", tmp_path / f"MLVU/video/{folder}/v.mp4")
    folders = [case.video.parent.name for case in read_dataset(tmp_path, None).cases]
    assert folders == ["1_plotQA", tmp_path.name, "summary"]


@pytest.mark.parametrize("flags", [[], ["--no-gate"]])
def test_a_submission_from_end_to_end(cli, vispeak, embedder, tmp_path, flags):
    save(tmp_path / "test_question.json", [row("needleQA", None, question_id="NQA_0")])
    save(tmp_path / "test_generation_tasks.json", [row("summary", None)])
    put_clip("blue", tmp_path / "video/v.mp4")
    out = tmp_path / "out"
    done = cli(
        "replay", "--benchmark", "mlvu", tmp_path, "--model", vispeak().folder, "--out", out, *flags
    )
    assert done.status == 0 and "2 questions have no answer key" in done.out, done.err
    (submitted,) = load(out / "test_res.json")
    assert [*submitted] == ["question_id", "question_type", "option"] and submitted[
        "question_id"
    ] == "NQA_0"
    assert load(out / "summary_res.json")[0]["pred"] == "Blue is what I see."
