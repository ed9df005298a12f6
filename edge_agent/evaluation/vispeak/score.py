"""Scores ViSpeak-Bench's predictions: strictly, or as upstream's scorer does."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from edge_agent.errors import InputError
from edge_agent.evaluation.case import Case, Scores, Scoring, Verdict, by_subtask, hundredths
from edge_agent.evaluation.choices import chosen
from edge_agent.evaluation.stats import best_delay, mean, mean_of_rates, rate, wilson
from edge_agent.evaluation.vispeak import rubrics
from edge_agent.evaluation.vispeak.data import (
    CODES,
    MARGIN_S,
    REFERENCE,
    Pointed,
    Prediction,
    Timed,
    key_of,
    read_predictions,
)
from edge_agent.evaluation.vispeak.tables import tables

_TIMED = [name for name in CODES if name != REFERENCE]
_Figures = dict[str, Any]


def _outcome(row: Timed, said: Prediction | None, official: bool) -> str:
    if said is None:
        return "missing"
    if said.time is None or not (official or (said.text or "").strip()):
        return "silent"
    if official and row.last.timespan is None:
        return "in time" if said.time > row.last.time or row.last.time <= MARGIN_S else "early"
    return (
        "early" if said.time < row.window[0] else "late" if said.time > row.window[1] else "in time"
    )


def _timed_verdict(case: Case[Timed], said: Prediction | None, official: bool) -> Verdict:
    row = case.row
    outcome = _outcome(row, said, official)
    return Verdict(
        case,
        outcome == "in time",
        outcome,
        said.text if said else None,
        row.last.value,
        " ".join(turn.value for turn in row.questions),
        said.time if said else None,
        row.window,
        row.cue,
    )


def official_letter(text: str) -> str:
    """Return the first capital from A to E, even inside a word, as upstream's scorer does."""
    found = re.search("[A-E]", text.replace("Best answer:Best option:", ""))
    return found[0] if found else ""


def _pointed_verdict(case: Case[Pointed], said: Prediction | None, official: bool) -> Verdict:
    row, text = case.row, (said and said.text) or ""
    if official:
        right = official_letter(text) == row.ans
    elif row.options:
        right = chosen(text, row.options) == row.ans
    else:
        right = bool(row.ans_full and re.search(rf"\b{re.escape(row.ans_full)}\b", text, re.I))
    outcome = "right" if right else "missing" if said is None else "wrong"
    return Verdict(case, right, outcome, text, f"{row.ans}. {row.ans_full}", row.questions)


def _with_computing(verdicts: Sequence[Verdict], scoring: Scoring) -> int | None:
    """Count the replies that are still in time with computing time added, or None if unknown.

    The delay can lose a hit, but cannot make a hit of a reply that was triggered too early.
    """
    hits, known = 0, False
    for verdict in verdicts:
        record = scoring.records.get(verdict.case.key)
        known |= record is not None
        if verdict.right and verdict.time is not None and verdict.window:
            if not record or record.answer.time != verdict.time or record.answer.delay_s is None:
                return None
            hits += verdict.time + record.answer.delay_s <= verdict.window[1]
    return hits if known else None


def _time_figures(
    cases: Sequence[Case[Timed]], verdicts: Sequence[Verdict], scoring: Scoring
) -> _Figures:
    outcomes, total = Counter(verdict.outcome for verdict in verdicts), len(verdicts)
    hits, slowed = outcomes["in time"], _with_computing(verdicts, scoring)
    delay, blind = best_delay([(case.row.start, *case.row.window) for case in cases])
    return {
        "total": total,
        "time_correct": hits,
        "time_accuracy": rate(hits, total),
        "interval": wilson(hits, total),
        "time_correct_with_computing": slowed,
        "time_accuracy_with_computing": None if slowed is None else rate(slowed, total),
        "interval_with_computing": None if slowed is None else wilson(slowed, total),
        **{outcome: outcomes[outcome] for outcome in ("early", "late", "silent", "missing")},
        "blind_timer": blind / len(cases),
        "blind_timer_delay_s": delay,
    }


def _judged(verdicts: list[Verdict], scoring: Scoring) -> _Figures:
    """Judge the replies that came in time, and return the text scores.

    Each ruling is also written into its verdict's remark, in `verdicts`.
    """
    due = [index for index, verdict in enumerate(verdicts) if verdict.right]
    briefs = [rubrics.brief(v.case.code, v.case.row, v.said) for v in verdicts if v.right]
    rulings = scoring.judge.rule(briefs) if scoring.judge and briefs else []
    for index, ruling in zip(due, rulings, strict=False):
        if ruling is not None:
            remark = f"Judged {ruling.total:g} of 5. {ruling.reason}"
            verdicts[index] = replace(verdicts[index], remark=remark)
    return {
        "text_score": mean(ruling.total if ruling else None for ruling in rulings),
        "judged": len(rulings) - rulings.count(None),
        "text_score_of_judged": mean(ruling.total for ruling in rulings if ruling),
    }


def overall(
    accuracies: Iterable[float | None], texts: Iterable[float | None], reference: float | None
) -> float | None:
    """Return Overall: the mean of `reference` and each subtask's time accuracy x text score.

    A subtask with no reply in time scores 0, and so needs no text score.
    """
    products = (
        None if share is None or (share and text is None) else share * (text or 0)
        for share, text in zip(accuracies, texts, strict=True)
    )
    return mean([reference, *products])


def _summary(subtasks: Mapping[str, _Figures], judged: bool) -> _Figures:
    """Return Table 6's last columns. Each is None unless every subtask in it was scored."""

    def column(key: str, names: Iterable[str] = _TIMED) -> list[Any]:
        return [subtasks.get(name, {}).get(key) for name in names]

    def interval(key: str) -> object:
        counts = list(zip(column(key), column("total"), strict=True))
        return None if None in column(key) else mean_of_rates(counts)

    texts, reference = column("text_score"), column("text_score", [REFERENCE])[0]
    slowed = column("time_accuracy_with_computing")
    return {
        "time_accuracy_all": mean(column("time_accuracy")),
        "interval_all": interval("time_correct"),
        "time_accuracy_with_computing_all": mean(slowed),
        "interval_with_computing_all": interval("time_correct_with_computing"),
        "blind_timer_all": mean(column("blind_timer")),
        "text_score_all": mean([*texts, reference]),
        "overall": overall(column("time_accuracy"), texts, reference) if judged else None,
    }


def _paired(
    cases: Sequence[Case[Any]], said: Sequence[Prediction], official: bool, notes: list[str]
) -> list[tuple[Case[Any], Prediction | None]]:
    subtask, by_key = cases[0].subtask, {case.key: case for case in cases}
    keyed = [(key_of(subtask, entry.video), entry) for entry in said]
    known = [(key, entry) for key, entry in keyed if key in by_key]
    first = dict(reversed(known))
    if repeats := len(known) - len(first):
        fate = "each counts" if official else "only the first of each counts"
        notes.append(f"{subtask}: {repeats} predictions repeat a video, and {fate}.")
    if strays := len(keyed) - len(known):
        notes.append(f"{subtask}: {strays} predictions are for none of these rows.")
    if official:
        return [(by_key[key], entry) for key, entry in known]
    return [(case, first.get(case.key)) for case in cases]


def score(cases: Sequence[Case[Any]], scoring: Scoring) -> Scores:
    groups = by_subtask(cases)
    files = {name: read_predictions(scoring.folder, name) for name in groups}
    if not any(said is not None for said in files.values()):
        raise InputError(
            f"{scoring.folder}: has no {next(iter(groups))}_output.json or the like; "
            "give the folder of the predictions"
        )
    subtasks: dict[str, _Figures] = {}
    everything, notes = list[Verdict](), list[str]()
    for name, group in groups.items():
        if files[name] is None and scoring.official:
            continue
        pairs = _paired(group, files[name] or [], scoring.official, notes)
        if name == REFERENCE:
            verdicts = [_pointed_verdict(*pair, scoring.official) for pair in pairs]
            correct = sum(bool(verdict.right) for verdict in verdicts)
            subtasks[name] = {
                "total": len(verdicts),
                "correct": correct,
                "interval": wilson(correct, len(verdicts)),
                "missing": sum(verdict.outcome == "missing" for verdict in verdicts),
                "text_score": rate(5 * correct, len(verdicts)),
            }
        else:
            verdicts = [_timed_verdict(*pair, scoring.official) for pair in pairs]
            subtasks[name] = _time_figures(group, verdicts, scoring) | _judged(verdicts, scoring)
        everything += verdicts
    figures = {"subtasks": subtasks, **_summary(subtasks, scoring.judge is not None)}
    headline = {
        "Time accuracy, all, %": hundredths(figures["time_accuracy_all"]),
        "With computing time, %": hundredths(figures["time_accuracy_with_computing_all"]),
        **{
            f"Time accuracy, {CODES[name]}, %": hundredths(subtasks[name]["time_accuracy"])
            for name in _TIMED
            if name in subtasks
        },
        **{f"Text score, {CODES[name]}": row["text_score"] for name, row in subtasks.items()},
        "Overall": figures["overall"],
    }
    return Scores(figures, tables(figures), headline, everything, notes)
