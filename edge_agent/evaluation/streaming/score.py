"""Scores StreamingBench's result files: strictly, or as upstream's scorer does."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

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
from edge_agent.evaluation.choices import chosen
from edge_agent.evaluation.json_file import Row, checked, json_files
from edge_agent.evaluation.stats import best_delay, rate, wilson
from edge_agent.evaluation.streaming.data import CODES, GROUPS, Choice, Item, Proactive, items_in

NAME = "edge-agent"  # the key under which our replies are stored
_SLACK_S = 2  # the tolerance either side of the time that a proactive output is due
_NOT_REPLIES = {*Choice.model_fields, *Proactive.model_fields}
_NOT_REPLIES |= {"required_ability", "audio_path", "time"}
# From Fu et al., arXiv 2503.12769: the three groups, then Overall.
_PUBLISHED = {
    "ViSpeak, stage 2": (74.36, 53.5, 39.6, 62),
    "ViSpeak, stage 3": (70.44, 61.6, 43.9, 62.58),
}


class _Said(Row):
    content: str | None
    time: float | None = None
    whole: bool = False  # it came as [text, time], as in ViSpeak's copy


class _History(Row):
    dialog_history: list[Any] = Field(min_length=1)


def _said(item: Item, known: set[str], where: str) -> _Said | None:
    keys = [NAME] if NAME in item.raw else sorted(item.raw.keys() - known)
    if len(keys) > 1:
        raise InputError(
            f"{where}: has replies under {keys[0]!r} and {keys[1]!r}; keep one model's"
        )
    if not keys or (reply := item.raw[keys[0]]) is None:
        return None
    where = f"{where}, {keys[0]}"
    if isinstance(item.asked, Proactive):
        return checked(_Said, checked(_History, reply, where).dialog_history[-1], where)
    whole = isinstance(reply, list) and bool(reply)
    return checked(_Said, {"content": reply[0] if whole else reply, "whole": whole}, where)


def _replies(folder: Path, cases: Sequence[Case[Item]]) -> dict[str, _Said]:
    known = _NOT_REPLIES.union(*(case.row.raw for case in cases))
    files = [(path, content) for path, content in json_files(folder) if isinstance(content, list)]
    if not files:
        raise InputError(f"{folder}: has no result files; give the folder of the predictions")
    found: dict[object, list[_Said]] = defaultdict(list)
    for path, content in files:
        for where, item in items_in(content, path, ""):
            if said := _said(item, known, where):
                found[item.identity].append(said)
    return {case.key: found[case.row.identity].pop(0) for case in cases if found[case.row.identity]}


def _choice(case: Case[Item], asked: Choice, said: _Said | None, official: bool) -> Verdict:
    text = (said and said.content) or ""
    if official:
        right = (text if said and said.whole else text[:1]) == asked.answer
    else:
        right = (
            chosen(text, [re.sub(r"^[A-D]\.\s*", "", line) for line in asked.lines]) == asked.answer
        )
    outcome = "right" if right else "wrong" if said else "missing"
    question = "\n".join([asked.question, *asked.lines])
    return Verdict(case, right, outcome, text, asked.answer, question)


def _proactive(case: Case[Item], asked: Proactive, said: _Said | None, official: bool) -> Verdict:
    text, window = (said and said.content) or "", (asked.due - _SLACK_S, asked.due + _SLACK_S)
    # A model that was polled to the end without a yes leaves its last no there.
    declined = re.fullmatch(r"\W*(no)?\W*", text, re.I) and asked.ground_truth_output not in text
    time = None if said is None or (declined and not official) else said.time
    if said is None or time is None:
        outcome = "silent" if said else "missing"
    elif not window[0] <= time <= window[1]:
        outcome = "early" if time < window[0] else "late"
    else:
        outcome = "right" if asked.ground_truth_output in text else "wrong words"
    expected = asked.ground_truth_output
    return Verdict(case, outcome == "right", outcome, text, expected, asked.question, time, window)


def _pooled(verdicts: Sequence[Verdict], tasks: Sequence[str]) -> dict[str, Any]:
    pool = [verdict for verdict in verdicts if verdict.case.subtask in tasks]
    correct = sum(bool(verdict.right) for verdict in pool)
    timely = correct + sum(verdict.outcome == "wrong words" for verdict in pool)
    letters = Counter(v.expected for v in pool if isinstance(v.case.row.asked, Choice))
    return {
        "total": len(pool),
        "correct": correct,
        "accuracy": rate(correct, len(pool)),
        "interval": wilson(correct, len(pool)),
        "accuracy_with_po_by_time": rate(timely, len(pool)),
        "best_fixed_letter": rate(max(letters.values()), len(pool)) if letters else None,
        "missing": sum(verdict.outcome == "missing" for verdict in pool),
    }


def _timing(verdicts: Sequence[Verdict], scoring: Scoring) -> dict[str, Any]:
    outcomes = Counter(verdict.outcome for verdict in verdicts)
    timely = [v for v in verdicts if v.outcome in ("right", "wrong words")]
    slowed: int | None = 0 if scoring.records else None
    for verdict in timely:
        record = scoring.records.get(verdict.case.key)
        if slowed is None or not record or record.answer.time != verdict.time:
            slowed = None
        elif verdict.window and verdict.time is not None:
            slowed += verdict.time + (record.answer.delay_s or 0) <= verdict.window[1]
    delay, blind = best_delay([(v.case.row.asked.at, *v.window) for v in verdicts if v.window])
    return {
        "total": len(verdicts),
        "time_correct": len(timely),
        "time_correct_with_computing": slowed,
        "answer_correct": outcomes["right"],
        **{outcome: outcomes[outcome] for outcome in ("early", "late", "silent", "missing")},
        "blind_timer": blind,
        "blind_timer_delay_s": delay,
    }


def _tables(figures: dict[str, Any]) -> list[Table]:
    pools = [*figures["groups"].values(), figures["overall"]]
    tables = [
        Table(
            "Accuracy, %",
            ["", *GROUPS, "Overall"],
            [
                ["This run", *(percent(pool["accuracy"], 2) for pool in pools)],
                ["  95 % interval", *(span(pool["interval"]) for pool in pools)],
                [
                    "  with PO by time alone",
                    *(percent(p["accuracy_with_po_by_time"], 2) for p in pools),
                ],
                ["Questions", *(str(pool["total"]) for pool in pools)],
            ],
            [
                ["Best fixed letter", *(percent(pool["best_fixed_letter"], 2) for pool in pools)],
                *([f"{name} (published)", *map(number, row)] for name, row in _PUBLISHED.items()),
            ],
            "Groups and Overall are pooled over questions.",
        ),
        Table(
            "By task",
            ["", "right", "%", "95 % interval", "no prediction"],
            [
                [
                    f"{task} ({CODES[task]})",
                    f"{row['correct']}/{row['total']}",
                    percent(row["accuracy"]),
                    span(row["interval"]),
                    str(row["missing"]),
                ]
                for task, row in figures["subtasks"].items()
            ],
        ),
    ]
    if timing := figures["proactive"]:

        def line(title: str, key: str) -> list[str]:
            if (count := timing[key]) is None:
                return [title, "-", "-"]
            return [title, percent(count / timing["total"]), span(wilson(count, timing["total"]))]

        ours = [
            line("In time, in video time", "time_correct"),
            line("In time, with computing time", "time_correct_with_computing"),
            line("In time, and the right words", "answer_correct"),
            line("Fired early", "early"),
            line("Fired late", "late"),
            line("Silent", "silent"),
        ]
        others = [
            line(f"Blind timer, {timing['blind_timer_delay_s']} s", "blind_timer"),
            ["Never speaking", "0.0", ""],
            ["ViSpeak, stage 3 (published)", "50.8", ""],
        ]
        note = "The paper does not say whether its figure needs the right words."
        tables.append(Table("Proactive output", ["", "%", "95 % interval"], ours, others, note))
    return tables


def score(cases: Sequence[Case[Item]], scoring: Scoring) -> Scores:
    replies, verdicts = _replies(scoring.folder, cases), []
    for case in cases:
        asked, said = case.row.asked, replies.get(case.key)
        dropped = said is None or (case.code == "SQA" and not (said.content or said.whole))
        if scoring.official and dropped:
            continue
        verdicts.append(
            _choice(case, asked, said, scoring.official)
            if isinstance(asked, Choice)
            else _proactive(case, asked, said, scoring.official)
        )
    present = {verdict.case.subtask for verdict in verdicts}
    proactive = [verdict for verdict in verdicts if verdict.case.code == "PO"]
    figures: dict[str, Any] = {
        "subtasks": {task: _pooled(verdicts, [task]) for task in CODES if task in present},
        "groups": {group: _pooled(verdicts, list(tasks)) for group, tasks in GROUPS.items()},
        "overall": _pooled(verdicts, list(CODES)),
        "proactive": _timing(proactive, scoring) if proactive else None,
    }
    pools = {"Overall": figures["overall"], **figures["groups"], **figures["subtasks"]}
    headline = {f"{name}, %": hundredths(pool["accuracy"]) for name, pool in pools.items()}
    return Scores(figures, _tables(figures), headline, verdicts)
