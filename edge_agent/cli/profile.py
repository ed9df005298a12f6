"""Measure this device: each stage's time, memory and power, against its profile's budget."""

import argparse
import json
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

from edge_agent.cli.options import add_config, config_from, profile_from
from edge_agent.errors import AgentError, InputError
from edge_agent.files import write_text, writing

if TYPE_CHECKING:
    from edge_agent.profiling.report import Report
    from edge_agent.profiling.tune import Trial

_MOST_FRAMES = 10_000
_TUNED = "tuned.yaml"


def _frames(argument: str) -> int:
    if not (argument.isdecimal() and 1 <= int(argument) <= _MOST_FRAMES):
        raise argparse.ArgumentTypeError(f"{argument!r:.20} is not from 1 to {_MOST_FRAMES:,}")
    return int(argument)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--json", action="store_true", help="print JSON in place of the table")
    add("--out", type=Path, metavar="DIR", help="write profile.json and profile.png here")
    add("--frames", type=_frames, metavar="N", help="time this many (default: half a minute's)")
    add("--clip", metavar="CLIP", help="footage to use in place of the drawn sample")
    add("--realtime", action="store_true", help="as `run` does it: the gate alongside, on a core")
    add("--no-speech", action="store_true", help="leave out recognition and the voice")
    add("--strict", action="store_true", help="exit with 1 if the budget is missed")
    add("--tune", action="store_true", help=f"try other settings, and write the best as {_TUNED}")
    add(
        "--compare",
        type=Path,
        nargs="+",
        default=[],
        metavar="REPORT",
        help="an earlier report to set this run against; or two, to measure nothing",
    )
    add_config(parser)


def _tell(trial: "Trial") -> None:
    from edge_agent.cli.terminal import plain
    from edge_agent.progress import note

    change = ", ".join(f"{key}: {str(value).lower()}" for key, value in trial.change.items())
    ms = "" if trial.ms is None else f"{trial.ms:,.0f} ms"
    note(plain(f"  {change or 'the present settings':46} {ms:>9}  {trial.verdict}"))


def _measure(options: argparse.Namespace) -> "Report":
    config = config_from(options)
    name, profile = profile_from(options, config)
    began = time.perf_counter()
    from edge_agent.models.load import find_bundle
    from edge_agent.models.registry import FAMILIES
    from edge_agent.profiling.measure import Job, measure
    from edge_agent.profiling.tune import tune, write_profile
    from edge_agent.progress import note
    from edge_agent.sources.clip import Clip
    from edge_agent.sources.sample import Sample

    imports_s = time.perf_counter() - began
    if unknown := profile.budgets.keys() - FAMILIES.keys():
        raise InputError(
            f"{name}: has a budget for {min(unknown)!r:.60}, which is no model family; "
            f"choose from {', '.join(FAMILIES)}"
        )
    source = Clip(options.clip) if options.clip else Sample()
    next(source.frames())  # a bad clip is refused before a model is downloaded
    bundle = find_bundle(config.model.bundle)
    job = Job(bundle, source, options.frames, not options.no_speech, options.realtime)
    if not options.tune:
        return measure(job, config, name, profile, imports_s)
    note("Trying settings. Each time is for a frame, a question and eight tokens.")
    kept = tune(job, config, _tell)
    report = measure(job, config.with_model(**kept), name, profile, imports_s)
    path = (options.out or Path()) / _TUNED
    write_profile(path, profile, config, kept, report)
    note(f"Wrote {path}; use it with `--profile {path}`.")
    return report


def run(options: argparse.Namespace) -> int:
    from edge_agent.cli.profile_report import compare, describe, verdict
    from edge_agent.profiling.report import FORMAT, REPORT, read_report

    stored = len(options.compare) == 2
    if len(options.compare) > 2 or (stored and options.tune):
        raise InputError("--compare takes one report, or two without --tune; leave the others out")
    earlier = [read_report(path) for path in options.compare]
    if folder := options.out or (options.tune and Path()):  # not after minutes of measuring
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    report = earlier.pop() if stored else _measure(options)

    if options.json and stored:
        both = {"old": earlier[0].model_dump(), "new": report.model_dump()}
        print(json.dumps({"format": FORMAT, **both}, indent=2))
    elif options.json:
        print(report.text(), end="")
    else:
        texts = [] if stored else [describe(report)]
        print(*texts, *(compare(old, report) for old in earlier), sep="\n\n")
    if options.out:
        from edge_agent.profiling.chart import draw

        if not stored:
            write_text(options.out / REPORT, report.text())
        runs = {f"old: {options.compare[0]}": old for old in earlier}
        runs[f"new: {options.compare[1]}" if stored else "this run"] = report
        draw(runs, options.out / ("comparison.png" if stored else "profile.png"))
    if options.strict and not (report.budget and report.budget.met):
        raise AgentError(f"the budget: {verdict(report)}; try --tune, or another --profile")
    return 0
