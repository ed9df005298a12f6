"""Whether `replay --benchmark clips` gives the results of the first release."""

import json
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.common import Target, run_program
from benchmarks.release import COMMIT
from edge_agent.models.bundle import Bundle


def _results(out: Path) -> tuple[Any, dict[str, float]]:
    """A run's scores, and the time of each clip's first warning of a fall."""
    events = map(json.loads, reversed((out / "events.jsonl").read_text().splitlines()))
    warned = {event["source"]: event["t"] for event in events if event.get("watch") == "fall"}
    return json.loads((out / "results.json").read_text()), warned


def compare(old_run: Path, new_run: Path) -> list[Target]:
    (old, warned_before), (new, warned) = _results(old_run), _results(new_run)
    beside = "\n".join(
        f"{name}, on {run['clips']} clips: "
        + "; ".join(
            "{} {found}/{labelled}, {false} false ({false_per_hour} an hour)".format(kind, **row)
            for kind, row in run["replies"].items()
        )
        for name, run in ((COMMIT, old), ("this tree", new))
    )
    was, now = (
        {(m["file"], m.get("missed"), m.get("false")) for m in run["mistakes"]["replies"]}
        for run in (old, new)
    )
    later = [round(warned[clip] - warned_before[clip], 2) for clip in warned.keys() & warned_before]
    return [
        Target(f"mistakes that {COMMIT} does not make", len(now - was), at_most=0, beside=beside),
        Target(
            "seconds by which a fall's warning is later",
            max(later, default=None),
            at_most=0.3,
            beside=f"each: {sorted(later)}",
        ),
    ]


def against_release(bundle: Bundle, data: Path, release: Path) -> list[Target]:
    with tempfile.TemporaryDirectory() as folder:
        runs = Path(folder) / "old", Path(folder) / "new"
        for tree, out in zip((release, None), runs, strict=True):
            command = ("replay", "--benchmark", "clips", data, "--model", bundle.folder)
            run_program(*command, "--out", out, tree=tree, quiet=True)
        return compare(*runs)
