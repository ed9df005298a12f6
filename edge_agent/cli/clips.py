"""Implements `replay --benchmark clips` and `score clips`."""

import argparse
import json
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from edge_agent.cli.options import config_from
from edge_agent.cli.report import Report
from edge_agent.cli.terminal import plain, print_error, table
from edge_agent.errors import InputError
from edge_agent.evaluation.clips import Played, play, recorded, score
from edge_agent.evaluation.json_file import Row, checked, read_lines
from edge_agent.evaluation.labels import read_labels
from edge_agent.files import write_text
from edge_agent.models.load import load_model
from edge_agent.progress import bar
from edge_agent.sources.source import BadSource


def _table(title: str, kinds: Mapping[str, Mapping[str, Any]]) -> str:
    def cell(value: float | None, style: str) -> str:
        return "-" if value is None else format(value, style)

    rows = [[title, "found", "recall", "median delay s", "false", "false an hour"]]
    rows += [
        [
            plain(kind),
            f"{row['found']}/{row['labelled']}",
            cell(row["recall"], ".0%"),
            cell(row["median_delay_s"], ".2f"),
            str(row["false"]),
            cell(row["false_per_hour"], ".1f"),
        ]
        for kind, row in kinds.items()
    ]
    found, labelled, false = (
        sum(r[key] for r in kinds.values()) for key in ("found", "labelled", "false")
    )
    rows.append(
        [
            "all",
            f"{found}/{labelled}",
            cell(found / labelled if labelled else None, ".0%"),
            "",
            str(false),
            "",
        ]
    )
    return table(rows)


def _describe(results: Mapping[str, Any]) -> str:
    lines = ["{clips} clips ({minutes:g} minutes) and {stills} stills".format(**results)]
    lines += ["", _table("gesture", results["gestures"])]
    if results["model"] is not None:
        lines += ["", _table("reply to", results["replies"])]
        lines.append(
            "  {with_a_reply} of {played} clips with no event drew a reply".format(
                **results["negative_clips"]
            )
        )
    if results["unreadable"]:
        lines.append(
            f"\n{len(results['unreadable'])} files could not be read; their events count as missed"
        )
    return "\n".join(lines)


def run_clips(options: argparse.Namespace) -> int:
    """Play and score a folder of labelled clips. Return the exit status."""
    config, items = config_from(options), read_labels(Path(options.clips[0]))
    model = None if options.gate_only else cache(lambda: load_model(config.model, measuring=True))
    about = model().about if model else None
    played, unreadable = [], []
    with closing(Report(options.events, options.out, timeline=False)) as report:
        with bar("Playing the clips", len(items)) as advance:
            for item in items:
                try:
                    played.append(
                        play(item, config, model, report, report.stats, gated=not options.no_gate)
                    )
                except BadSource as error:
                    print_error(error)
                    unreadable.append(item.path)
                    played.append(
                        Played(
                            item, 0, [], [] if model and item.labels and not item.still else None
                        )
                    )
                advance(1)
        results = score(played, config.watches) | {"model": about, "unreadable": unreadable}
        write_text(options.out / "results.json", json.dumps(results, indent=2) + "\n")
        print(_describe(results), file=report.screen)
        report.summarise()
    return InputError.exit_status if unreadable else 0


class _Event(Row):
    type: str
    source: str
    t: float


def score_clips(options: argparse.Namespace) -> int:
    """Score the event log of an earlier run on labelled clips. Return the exit status."""
    items, events = read_labels(options.data), []
    for where, event in read_lines(options.predictions[0] / "events.jsonl"):
        needed = {"gesture": "kind", "reply": "task"}.get(checked(_Event, event, where).type)
        if needed and not isinstance(event.get(needed), str):
            raise InputError(f"{where}: {needed} is missing; add it")
        events.append(event | {"t": float(event["t"])})
    model = next((event for event in events if "model" in event), None)
    about = model and {key: model.get(key) for key in ("model", "family", "synthetic", "backends")}
    played = recorded(items, events, options.data)
    results = score(played, config_from(options).watches) | {"model": about}
    results["unreadable"] = [run.item.path for run in played if not (run.seconds or run.item.still)]
    print(json.dumps(results, indent=2) if options.json else _describe(results))
    return 0
