"""Scores MLVU's predictions: strictly, or as upstream's scripts do."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from edge_agent.errors import InputError
from edge_agent.evaluation.case import (
    Case,
    Scores,
    Scoring,
    Table,
    Verdict,
    hundredths,
    number,
    percent,
    span,
)
from edge_agent.evaluation.choices import LETTERS, chosen
from edge_agent.evaluation.json_file import Row, checked, json_files, listed
from edge_agent.evaluation.judge import Brief, Mark, Rubric
from edge_agent.evaluation.mlvu.data import GENERATED, Asked
from edge_agent.evaluation.stats import mean, mean_of_rates, rate, wilson

_DEV_TASKS = ("TR", "AR", "NQA", "ER", "PQA", "AO", "AC")
TASKS = {"dev": _DEV_TASKS, "test": (*_DEV_TASKS, "SQA", "TQA")}
_GPT_4O = {"dev": (64.6, 5.80), "test": (54.9, 5.87)}  # Zhou et al., arXiv 2406.04264
_MINUTES = {"under 3": 3, "3 to 10": 10, "10 to 30": 30, "30 to 120": 120, "over 120": math.inf}

_ACCURACY = {1: "it is missed", 3: "it is touched on, but not quite rightly", 5: "it is right"}
_RELEVANCE = {
    1: "off the topic",
    2: "much of it is beside the point",
    3: "on the topic, but unsure",
    4: "mostly on the topic, and confident",
    5: "wholly on the topic, and confident",
}
_COMPLETENESS = {1: "almost none", 2: "some", 3: "most", 4: "nearly all", 5: "all"}
_RELIABILITY = {1: "many errors, and confusing", 3: "minor errors", 5: "no errors, and clear"}
_RUBRICS = {
    "SSC": Rubric(
        "It has described one scene of a long video.",
        [
            Mark("score_accuracy", "the mean of a mark for each scoring point", _ACCURACY, False),
            Mark("score_relevance", "whether it keeps to the question, right or not", _RELEVANCE),
        ],
    ),
    "VS": Rubric(
        "It has summed up a long video. Plausible detail that the reference lacks is no error.",
        [
            Mark("score_completeness", "how much of the reference's gist it has", _COMPLETENESS),
            Mark("score_reliability", "how far it can be relied on", _RELIABILITY),
        ],
    ),
}


class _Option(Row):
    question_id: str
    option: str | None


class _Text(Row):
    video_name: str
    Q: str
    pred: str | None


def _predictions(folder: Path, cases: Sequence[Case[Asked]]) -> dict[str, str]:
    found: dict[object, list[str]] = defaultdict(list)
    files = [(path, content) for path, content in json_files(folder) if isinstance(content, list)]
    if not files:
        raise InputError(f"{folder}: has no prediction files; give the folder that holds them")
    for path, content in files:
        for where, raw in listed(content, path):
            if isinstance(raw, dict) and raw.keys() & _Text.model_fields.keys():
                text = checked(_Text, raw, where)
                found[os.path.basename(text.video_name), text.Q.strip()].append(text.pred or "")
            else:
                option = checked(_Option, raw, where)
                found[option.question_id.strip()].append(option.option or "")
    said = {}
    for case in cases:
        question = (os.path.basename(case.row.video), case.row.question.strip())
        if waiting := found[question if case.code in GENERATED else case.key]:
            said[case.key] = waiting.pop(0)
    return said


def _verdict(case: Case[Asked], text: str | None, official: bool) -> Verdict:
    row, letters = case.row, case.row.right_letters
    asked = "\n".join(
        [row.question, *(f"({x}) {y}" for x, y in zip(LETTERS, row.candidates, strict=False))]
    )
    if text is None and row.answer is not None:
        return Verdict(case, False, "missing", None, row.answer, asked)
    if row.answer is None or case.code in GENERATED:
        return Verdict(
            case, None, "missing" if text is None else "answered", text, row.answer or "", asked
        )
    if official:
        bracket = (text or "").find(")")
        right = ((text or "")[:bracket][-1:] if bracket >= 0 else text) in letters[-1:]
    else:
        right = chosen(text, row.candidates) in letters
    remark = "" if letters else "The answer is not among the options."
    return Verdict(
        case, right, "right" if right else "wrong", text, row.answer, asked, remark=remark
    )


def _brief(verdict: Verdict) -> Brief:
    row = verdict.case.row
    given: dict[str, object] = {"reference": row.answer}
    if verdict.case.code == "SSC":
        given = {"question": row.question, "scoring points": row.scoring_points or [row.answer]}
    return _RUBRICS[verdict.case.code], {**given, "response": verdict.said}


def _generated(verdicts: list[Verdict], code: str, scoring: Scoring) -> dict[str, Any]:
    """Judge the free-text task `code`, and return its figures. A missing prediction scores 0.

    Each ruling is also written into its verdict's remark, in `verdicts`.
    """
    pool = [index for index, verdict in enumerate(verdicts) if verdict.case.code == code]
    due = [i for i in pool if verdicts[i].outcome == "answered" and verdicts[i].expected]
    rulings = (
        scoring.judge.rule([_brief(verdicts[i]) for i in due]) if scoring.judge and due else []
    )
    for index, ruling in zip(due, rulings, strict=False):
        if ruling is not None:
            remark = f"Judged {ruling.total:g} of 10. {ruling.reason}"
            verdicts[index] = replace(verdicts[index], remark=remark)
    marks = mean(ruling.total if ruling else None for ruling in rulings)
    missing = sum(verdicts[index].outcome == "missing" for index in pool)
    return {
        "total": len(pool),
        "missing": missing,
        "judged": len(rulings) - rulings.count(None),
        "score": None if marks is None else marks * len(due) / (len(due) + missing),
    }


def _accuracy(pool: Sequence[Verdict]) -> dict[str, Any]:
    known = [verdict for verdict in pool if verdict.right is not None]
    correct = sum(bool(verdict.right) for verdict in known)
    return {
        "total": len(pool),
        "with_an_answer_key": len(known),
        "correct": correct,
        "accuracy": rate(correct, len(known)),
        "interval": wilson(correct, len(known)),
        "chance": mean(1 / len(verdict.case.row.candidates) for verdict in pool),
        "missing": sum(verdict.outcome == "missing" for verdict in pool),
    }


def _accuracy_table(title: str, rows: dict[str, dict[str, Any]], note: str = "") -> Table:
    lines = [
        [
            name,
            f"{row['correct'] if row['with_an_answer_key'] else '?'}/{row['total']}",
            percent(row["accuracy"]),
            span(row["interval"]),
            percent(row["chance"]),
            str(row["missing"]),
        ]
        for name, row in rows.items()
    ]
    return Table(
        title, ["", "right", "%", "95 % interval", "chance", "no prediction"], lines, (), note
    )


def score(cases: Sequence[Case[Asked]], scoring: Scoring, split: str) -> Scores:
    said = _predictions(scoring.folder, cases)
    scored = [case for case in cases if case.key in said or not scoring.official]
    verdicts = [_verdict(case, said.get(case.key), scoring.official) for case in scored]
    choices = [verdict for verdict in verdicts if verdict.case.code not in GENERATED]
    tasks, lengths = defaultdict(list), {name: list[Verdict]() for name in _MINUTES}
    for verdict in choices:
        tasks[verdict.case.code].append(verdict)
        minutes = verdict.case.row.duration / 60
        lengths[next(name for name, most in _MINUTES.items() if minutes < most)].append(verdict)
    by_task = {code: _accuracy(pool) for code, pool in tasks.items()}
    by_length = {f"{name} min": _accuracy(pool) for name, pool in lengths.items() if pool}
    texts = {code: _generated(verdicts, code, scoring) for code in GENERATED}
    averaged = [by_task.get(code, _accuracy([])) for code in TASKS[split]]
    figures: dict[str, Any] = {
        "split": split,
        "subtasks": by_task | {code: row for code, row in texts.items() if row["total"]},
        "m_avg": mean(row["accuracy"] for row in averaged),
        "m_avg_interval": mean_of_rates(
            [(r["correct"], r["with_an_answer_key"]) for r in averaged]
        ),
        "g_avg": mean(row["score"] for row in texts.values()),
        "by_duration": by_length,
    }
    marks = [*(number(row["score"]) for row in texts.values()), number(figures["g_avg"])]
    whole = Table(
        "Averages",
        ["", "M-Avg, %", "95 % interval", *GENERATED, "G-Avg, of 10"],
        [["This run", percent(figures["m_avg"]), span(figures["m_avg_interval"]), *marks]],
        [
            ["Chance", percent(mean(row["chance"] for row in averaged)), "", "", "", ""],
            [
                "GPT-4o (published)",
                number(_GPT_4O[split][0], 1),
                "",
                "",
                "",
                number(_GPT_4O[split][1]),
            ],
        ],
        f"M-Avg needs all {len(averaged)} multiple-choice tasks. Texts need --judge.",
    )
    by_duration = "Pooled over tasks, whose mix changes with length; not the paper's time ladder."
    tables = [
        whole,
        _accuracy_table("By task", by_task),
        _accuracy_table("By duration", by_length, by_duration),
    ]
    headline = {"M-Avg, %": hundredths(figures["m_avg"]), "G-Avg": figures["g_avg"]}
    headline |= {
        f"{name}, %": hundredths(r["accuracy"]) for name, r in (by_task | by_length).items()
    }
    notes = []
    if keyless := sum(case.row.answer is None for case in cases):
        notes.append(f"{keyless} questions have no answer key: add test-ground-truth/, or submit.")
    return Scores(figures, [table for table in tables if table.ours], headline, verdicts, notes)
