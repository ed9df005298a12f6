"""Lays out ViSpeak-Bench's figures as the paper's Table 6 does, and adds what that leaves out."""

from collections.abc import Callable, Mapping
from typing import Any

from edge_agent.evaluation.case import Table, number, percent, span
from edge_agent.evaluation.stats import mean, rate
from edge_agent.evaluation.vispeak.data import CODES, REFERENCE
from edge_agent.evaluation.vispeak.published import TABLE_6


def _time_table(figures: Mapping[str, Any]) -> Table:
    names = [name for name in CODES if name != REFERENCE]
    rows = [figures["subtasks"].get(name, {}) for name in names]

    def line(title: str, key: str, show: Callable[[Any], str], whole: str = "") -> list[str]:
        return [title, *(show(row[key]) if row else "-" for row in rows), whole]

    def accuracy(title: str, key: str) -> list[str]:
        return line(title, key, percent, percent(figures[f"{key}_all"], 2))

    def interval(key: str) -> list[str]:
        return line("  95 % interval", key, span, span(figures[f"{key}_all"]))

    def share(title: str, key: str) -> list[str]:
        shares = [rate(row[key], row["total"]) if row else None for row in rows]
        return [title, *map(percent, shares), percent(mean(shares), 2)]

    ours = [
        accuracy("In video time", "time_accuracy"),
        interval("interval"),
        accuracy("With computing time", "time_accuracy_with_computing"),
        interval("interval_with_computing"),
        share("Fired early", "early"),
        share("Fired late", "late"),
        share("Silent", "silent"),
        share("No prediction", "missing"),
        line("Rows", "total", str, str(sum(row.get("total", 0) for row in rows))),
    ]
    others = [
        accuracy("Blind timer", "blind_timer"),
        line("  its delay, s", "blind_timer_delay_s", str),
        ["Never speaking", *["0.0"] * len(rows), "0.00"],
        *(
            [f"{name} (published)", *(number(x, 1) for x in row.time[:-1]), number(row.time[-1])]
            for name, row in TABLE_6.items()
        ),
    ]
    note = (
        "The blind timer sees nothing, and speaks after the delay that suits these rows best. "
        "Published rows count no computing time."
    )
    return Table(
        "Time accuracy, %", ["", *(CODES[name] for name in names), "All"], ours, others, note
    )


def _text_table(figures: Mapping[str, Any]) -> Table:
    scores = [figures["subtasks"].get(name, {}).get("text_score") for name in CODES]
    ours = [["This run", *map(number, [*scores, figures["text_score_all"], figures["overall"]])]]
    others = [
        [f"{name} (published)", *map(number, [*row.text, row.overall])]
        for name, row in TABLE_6.items()
    ]
    note = (
        "With --judge, replies that came in time are judged; published ones were, by GPT-4o with "
        "other prompts. VR is five times its accuracy, and needs no judge."
    )
    return Table("Text score, of 5", ["", *CODES.values(), "All", "Overall"], ours, others, note)


def tables(figures: Mapping[str, Any]) -> list[Table]:
    return [_time_table(figures), _text_table(figures)]
