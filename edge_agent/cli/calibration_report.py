"""Reports what `calibrate` changed: the INT8 ranges, and the watches' heads and thresholds."""

import json
from collections.abc import Sequence
from pathlib import Path

from edge_agent.agent.events import FORMAT
from edge_agent.cli.terminal import plain, table
from edge_agent.evaluation.chart import draw_trade_offs
from edge_agent.evaluation.fit import Candidate, Fit
from edge_agent.files import write_text
from edge_agent.models.bundle import Bundle
from edge_agent.models.calibrate import Change


def describe_ranges(bundle: Bundle, changes: Sequence[Change]) -> str:
    """Return a table of each part's agreement with float32, before and after calibration."""
    rows = [["part", "precision", "ranges from", "before", "after", "least"]]
    for change in changes:
        form = change.after
        before = f"{change.before.mean_cosine:.4f}" if change.before else "none"
        after = [f"{value:.4f}" for value in (form.mean_cosine, form.least_cosine)]
        rows.append([change.part, change.precision, form.calibrated_on or "", before, *after])
    note = "Cosines are against float32, on samples that the ranges were not taken from."
    return f"{plain(str(bundle.folder))}: calibrated\n{table(rows, words=3)}\n{note}"


def _figures(candidate: Candidate) -> dict[str, float]:
    alarms = candidate.held_out
    return {
        "threshold": round(candidate.threshold, 4),
        "events": len(alarms.peaks),
        "found": alarms.found(candidate.threshold),
        "false_alarms": alarms.false(candidate.threshold),
        "quiet_minutes": round(alarms.hours * 60, 2),
        "separation": round(alarms.separation, 4),
    }


def report_fits(fits: Sequence[Fit], per_hour: float, out: Path) -> str:
    """Write the chart and `calibration.json` into `out`, and return the summary to print."""
    rows = [
        ["watch", "head", "", "threshold", "found", "false alarms", "quiet minutes", "separation"]
    ]
    notes, watches = [], {}
    for fit in fits:
        taken = "refitted" if fit.takes_new else "old"
        figures = {
            "before": _figures(fit.before),
            "old": _figures(fit.old),
            "refitted": _figures(fit.new),
        }
        watches[fit.target.name] = {"taken": taken, **figures, "held_out_clips": fit.held_out_clips}
        for head, row in figures.items():
            found = f"{row['found']}/{row['events']}"
            rest = [f"{row[key]:g}" for key in ("false_alarms", "quiet_minutes", "separation")]
            mark = "in use" if head == taken else ""
            rows.append(
                [plain(fit.target.name), head, mark, f"{row['threshold']:.3f}", found, *rest]
            )
        if per_hour * fit.fitted_hours < 1:
            notes.append(
                f"{plain(fit.target.name)}: {fit.fitted_hours * 60:.1f} quiet minutes are too "
                f"few to show {per_hour:g} false alarms an hour; it gives none on them."
            )
    draw_trade_offs(fits, out / "trade-off.png")
    content = {"format": FORMAT, "wanted_false_alarms_per_hour": per_hour, "watches": watches}
    write_text(out / "calibration.json", json.dumps(content, indent=2) + "\n")
    ending = (
        f"Figures are from clips that were not fitted to. See {plain(str(out / 'trade-off.png'))}."
    )
    return "\n".join([table(rows, words=3), *notes, ending])
