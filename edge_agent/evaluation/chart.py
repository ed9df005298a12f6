"""Plots the events caught and the false alarms against the threshold, on held-out clips."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge_agent.evaluation.fit import Candidate, Fit
from edge_agent.files import new_file


def _curves(found: Axes, false: Axes, candidate: Candidate, label: str, colour: str) -> None:
    alarms = candidate.held_out
    thresholds = [0.0, *alarms.levels, max(1.0, alarms.levels[-1])]
    levels = [*thresholds, candidate.threshold]
    caught = [100 * alarms.found(level) / len(alarms.peaks) for level in levels]
    raised = [alarms.false(level) / alarms.hours for level in levels]
    for axes, values in ((found, caught), (false, raised)):
        axes.step(thresholds, values[:-1], where="post", color=colour, label=label)
        axes.plot(candidate.threshold, values[-1], "o", color=colour, markersize=9)


def draw_trade_offs(fits: Sequence[Fit], path: Path) -> None:
    figure = Figure(figsize=(10, 3.8 * len(fits)), layout="constrained")
    for fit, row in zip(fits, figure.subfigures(len(fits), 1, squeeze=False)[:, 0], strict=True):
        found, false = row.subplots(1, 2)
        alarms = fit.old.held_out
        held_out = f"{len(alarms.peaks)} events and {alarms.hours * 60:.1f} quiet minutes held out"
        row.suptitle(f"{fit.target.name}: {held_out}; dots mark the thresholds", parse_math=False)
        _curves(found, false, fit.old, f"old head{'' if fit.takes_new else ' (kept)'}", "tab:gray")
        _curves(
            found, false, fit.new, f"refitted head{' (taken)' if fit.takes_new else ''}", "tab:blue"
        )
        for axes, label in ((found, "events caught, %"), (false, "false alarms an hour")):
            axes.set(xlabel="threshold", ylabel=label)
            axes.grid(alpha=0.3)
        false.legend()
    with new_file(path) as draft:
        figure.savefig(draft, format="png", dpi=120)
