"""Scores OVO-Bench's result files: strictly, or as upstream's scorer does."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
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
from edge_agent.evaluation.choices import chosen
from edge_agent.evaluation.json_file import Row, checked, json_files, listed
from edge_agent.evaluation.ovo.data import GROUP_OF, GROUPS, Query, key_of
from edge_agent.evaluation.stats import mean, mean_of_rates, rate, wilson

_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"
_SPELT = {word: str(value) for value, word in enumerate(_NUMBERS.split())}
_SPELT |= {"none": "0", "once": "1", "twice": "2"}
# Fu et al., arXiv 2503.12769, on an earlier release of the annotations.
_PUBLISHED = ("ViSpeak, stage 2 (published)", 57.52, 66.28, 54.25, 59.35, 61.08)


class _Response(Row):
    response: str | None = None


class _Result(_Response):
    id: int
    test_info: list[_Response] | None = None


def _responses(folder: Path) -> Iterator[tuple[str, str | None]]:
    files = [
        pair for pair in json_files(folder) if isinstance(pair[1], dict) and GROUPS.keys() & pair[1]
    ]
    if not files:
        raise InputError(
            f"{folder}: has no file with backward, realtime and forward results; "
            "give the folder of the predictions"
        )
    for path, content in files:
        for group in GROUPS:
            for where, raw in listed(content.get(group, []), f"{path}, {group}"):
                row = checked(_Result, raw, where)
                if row.test_info is None:
                    yield key_of(row.id, None), row.response
                for index, probe in enumerate(row.test_info or []):
                    yield key_of(row.id, index), probe.response


def _is_right(task: str, query: Query, text: str, official: bool) -> bool:
    if query.options:
        return query.expected in text if official else chosen(text, query.options) == query.expected
    if official and task == "REC":
        return "".join(re.findall(r"\d", text)) == query.expected
    if official:
        return query.expected in text or text == query.expected[0]
    words = re.findall(r"\w+", text.lower())
    if task == "REC":
        said = {_SPELT.get(word, word) for word in words if word in _SPELT or word.isdecimal()}
        return said == {query.expected}
    hedged = re.search(r"\b(yes|no)\W+(or\W+|and\W+)?(?!\1)(yes|no)\W*$", text, re.I)
    said = {word for word in words if word in ("yes", "no")}
    first = words[0] if words and (words[0] in said or words in (["y"], ["n"])) else ""
    answer = first or (said.pop() if len(said) == 1 else "")
    return not hedged and answer[:1] == query.expected[0].lower()


def summary(accuracies: Mapping[str, float | None]) -> dict[str, float | None]:
    """Return the three groups' accuracies, then Overall as upstream and as ViSpeak define it."""
    groups = {group: mean(map(accuracies.get, tasks)) for group, tasks in GROUPS.items()}
    overall = {"groups": mean(groups.values()), "tasks": mean(map(accuracies.get, GROUP_OF))}
    return groups | {f"overall_by_{name}": value for name, value in overall.items()}


def _intervals(subtasks: Mapping[str, Any]) -> list[Any]:
    def joined(tasks: Sequence[str], weights: Sequence[float] | None = None) -> Any:
        rows = [subtasks.get(task, {"correct": 0, "total": 0}) for task in tasks]
        return mean_of_rates([(row["correct"], row["total"]) for row in rows], weights)

    by_groups = [1 / len(GROUPS[group]) for group in GROUP_OF.values()]
    return [*map(joined, GROUPS.values()), joined([*GROUP_OF], by_groups), joined([*GROUP_OF])]


def score(cases: Sequence[Case[Query]], scoring: Scoring) -> Scores:
    by_key = {case.key: case for case in cases}
    said = [(key, text) for key, text in _responses(scoring.folder) if key in by_key]
    if not scoring.official:
        first = {key: text for key, text in reversed(said) if text is not None}
        said = [(key, first.get(key)) for key in by_key]
    verdicts = []
    for key, text in said:
        case = by_key[key]
        right = text is not None and _is_right(case.subtask, case.row, text, scoring.official)
        outcome = "right" if right else "missing" if text is None else "wrong"
        verdicts.append(Verdict(case, right, outcome, text, case.row.expected, case.row.prompt))
    subtasks: dict[str, dict[str, Any]] = {}
    for task in GROUP_OF:
        if pool := [verdict for verdict in verdicts if verdict.case.subtask == task]:
            correct = sum(bool(verdict.right) for verdict in pool)
            commonest, times = Counter(verdict.expected for verdict in pool).most_common(1)[0]
            subtasks[task] = {
                "total": len(pool),
                "correct": correct,
                "accuracy": rate(correct, len(pool)),
                "interval": wilson(correct, len(pool)),
                "missing": sum(verdict.outcome == "missing" for verdict in pool),
                "best_fixed_answer": commonest,
                "best_fixed_accuracy": times / len(pool),
            }
    ours = summary({task: row["accuracy"] for task, row in subtasks.items()})
    fixed = summary({task: row["best_fixed_accuracy"] for task, row in subtasks.items()})
    titles = ["Backward", "Real-time", "Forward", "Overall, by groups", "Overall, by tasks"]
    whole = Table(
        "Accuracy, %",
        ["", *titles],
        [
            ["This run", *(percent(value, 2) for value in ours.values())],
            ["  95 % interval", *map(span, _intervals(subtasks))],
        ],
        [
            ["Best fixed answers", *(percent(value, 2) for value in fixed.values())],
            [_PUBLISHED[0], *map(number, _PUBLISHED[1:])],
        ],
        "Upstream's Overall is the mean of the three groups, and that of ViSpeak's paper the mean "
        "of the 12 tasks. The published row is for an earlier release of the questions.",
    )
    rows = [
        [
            task,
            f"{row['correct']}/{row['total']}",
            percent(row["accuracy"]),
            span(row["interval"]),
            f"{percent(row['best_fixed_accuracy'])} ({row['best_fixed_answer']})",
            str(row["missing"]),
        ]
        for task, row in subtasks.items()
    ]
    header = ["", "right", "%", "95 % interval", "best fixed answer", "no prediction"]
    shares = dict(zip(titles, ours.values(), strict=True))
    shares |= {task: row["accuracy"] for task, row in subtasks.items()}
    headline = {f"{name}, %": hundredths(share) for name, share in shares.items()}
    tables = [whole, Table("By task", header, rows)]
    return Scores({"subtasks": subtasks, **ours}, tables, headline, verdicts)
