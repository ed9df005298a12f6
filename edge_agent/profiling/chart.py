"""Draws a chart of each stage's latency, for one profiler run or two."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from edge_agent.files import new_file
from edge_agent.profiling.report import STAGES, Report

_SHORTEST_MS = 0.01  # a logarithmic axis has no zero


def _run(axes: Axes, report: Report, rows: Mapping[str, float], label: str, colour: str) -> None:
    shown = {rows[name]: spread for name, spread in report.stages.items() if name in rows}
    median, p95, p99 = (
        [max(getattr(spread, key), _SHORTEST_MS) for spread in shown.values()]
        for key in ("median_ms", "p95_ms", "p99_ms")
    )
    axes.hlines(list(shown), median, p99, color=colour)
    axes.plot(p95, list(shown), "|", color=colour, markersize=9)
    axes.plot(median, list(shown), "o", color=colour, label=label)
    for row, ms in zip(shown, median, strict=True):  # in the margin, where no mark can hide it
        text = f"{ms:,.0f} ms" if ms >= 10 else f"{ms:.2g} ms"
        axes.text(1.01, row, text, color=colour, va="center", transform=axes.get_yaxis_transform())


def draw(runs: Mapping[str, Report], path: Path) -> None:
    """Save a PNG chart of one or two `runs`, keyed by label, with the last one's budget."""
    names = [name for name in STAGES if any(name in run.stages for run in runs.values())]
    figure = Figure(figsize=(9, 1.8 + 0.45 * len(names)), layout="constrained")
    axes = figure.subplots()
    colours = ("tab:gray", "tab:blue")[-len(runs) :]
    for index, (label, run) in enumerate(runs.items()):
        apart = (index - (len(runs) - 1) / 2) * 0.38
        rows = {name: row + apart for row, name in enumerate(names)}
        _run(axes, run, rows, label.replace("$", r"\$"), colours[index])
    checks = run.budget.checks if run.budget else []
    for met, colour, label in ((True, "tab:green", "met"), (False, "tab:red", "missed")):
        marks = {
            names.index(stage): check.limit
            for check in checks
            if (stage := check.name.removesuffix("_ms")) in run.stages
            and stage in names
            and check.met == met
        }
        if marks:
            axes.plot(
                list(marks.values()),
                list(marks),
                "<" if met else "X",
                color=colour,
                label=f"budget, {label}",
            )
    axes.set(xscale="log", ylim=(len(names) - 0.5, -0.5))
    axes.set_xlabel(
        "milliseconds: the dot is the median, the tick the 95th, the line's end the 99th"
    )
    axes.set_yticks(range(len(names)), [STAGES[name] for name in names])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ms, _: f"{ms:,g}"))
    axes.grid(alpha=0.3)
    title = (
        f"{run.model.partition('@')[0]} on {run.board}\nholds {run.frame_rate_hz:g} frames a second"
    )
    axes.set_title(title, parse_math=False)
    figure.legend(loc="outside lower center", ncols=3 if len(runs) == 1 else 2, frameon=False)
    with new_file(path) as draft:
        figure.savefig(draft, format="png", dpi=120)
