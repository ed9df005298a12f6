"""Runs or scores one of the published benchmarks, then prints and saves the results."""

import argparse
import json
import sys
import textwrap
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TextIO

from edge_agent.cli.options import config_from
from edge_agent.cli.report import Report
from edge_agent.cli.terminal import latency_table, plain, table
from edge_agent.errors import InputError
from edge_agent.evaluation import runner
from edge_agent.evaluation.benchmark import Benchmark
from edge_agent.evaluation.case import Case, Table
from edge_agent.evaluation.json_file import write_json
from edge_agent.evaluation.judge import Judge
from edge_agent.evaluation.model_under_test import PAPER_FRAMES, ModelUnderTest
from edge_agent.evaluation.registry import open_benchmark
from edge_agent.evaluation.report.page import page
from edge_agent.evaluation.results import Comparison, Result, evaluate, merge, publish
from edge_agent.files import locked, write_text
from edge_agent.progress import note

_LISTED = 20  # the most unplayable rows that are printed; results.json has all


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(plain(text), 100, initial_indent="  ", subsequent_indent="  ")


def _lines(shown: Table) -> list[str]:
    gap = [[""] * len(shown.header)] * bool(shown.others)
    rows = [
        [plain(cell) for cell in row] for row in (shown.header, *shown.ours, *gap, *shown.others)
    ]
    return ["", plain(shown.title), table(rows), *_wrapped(shown.note)]


def _describe(result: Result, comparison: Comparison | None) -> str:
    lines = [result.benchmark.title]
    lines += [f"  {name}: {plain(fact)}" for name, fact in result.facts.items()]
    for shown in [*result.scores.tables, *([comparison.table] if comparison else [])]:
        lines += _lines(shown)
    if result.latency:
        lines += ["", "Latency", latency_table(result.latency)]
    if faults := list(dict.fromkeys(record.error or "" for record in result.unplayable)):
        lines += ["", "Could not be played", *(f"  {plain(fault)}" for fault in faults[:_LISTED])]
        lines += [f"  and {len(faults) - _LISTED} more"] * (len(faults) > _LISTED)
    return "\n".join([*lines, *[""] * bool(result.notes), *map(plain, result.notes)])


def _judge(options: argparse.Namespace) -> Judge | None:
    return Judge(options.judge, options.judge_model) if options.judge else None


def _conclude(
    options: argparse.Namespace,
    benchmark: Benchmark,
    cases: Sequence[Case[Any]],
    folder: Path,
    screen: TextIO,
) -> Result:
    def scored(folder: Path) -> Result:
        name, official = options.benchmark, options.official
        return evaluate(name, benchmark, cases, folder, official=official, judge=_judge(options))

    result = scored(folder)
    comparison = options.compare and Comparison(result, scored(options.compare))
    figures = result.as_json() | ({"compared_with": comparison.as_json()} if comparison else {})
    if getattr(options, "json", False):
        print(json.dumps(figures, indent=1), file=screen)
        for remark in result.notes:
            note(plain(remark))
    else:
        print(_describe(result, comparison), file=screen, flush=True)
    if options.out is not None:
        with locked(options.out):
            for name, content in {**result.scores.files, "results.json": figures}.items():
                write_json(options.out / name, content)
            write_text(options.out / "report.html", page(result, comparison))
        note(plain(f"The report is {options.out / 'report.html'}"))
    return result


def run_benchmark(options: argparse.Namespace, data: Path) -> int:
    options.realtime |= options.benchmark == "videofdb"
    config = config_from(options)
    benchmark = open_benchmark(options.benchmark, data, config, options.split)
    cases = runner.select(benchmark.cases, options.subtask, options.limit)
    # Check these options now, so that a mistake does not surface after hours of playing.
    _judge(options)
    if options.compare and not options.compare.is_dir():
        raise InputError(f"{options.compare}: is not a folder; give another run's --out folder")
    shard = options.shard or (1, 1)
    if shard[0] > len(cases):
        raise InputError(f"there are only {len(cases)} rows; use fewer shards")
    under_test = ModelUnderTest(
        options.benchmark,
        config,
        gated=not options.no_gate,
        frames=options.frames or PAPER_FRAMES,
        realtime=options.realtime,
        audio_only=options.audio_only,
    )
    with closing(under_test), closing(Report(options.events, timeline=False)) as log:
        runner.run(benchmark, cases, under_test, options.out, shard, log, lambda t: note(plain(t)))
    with locked(options.out):
        publish(benchmark, options.out)
    result = _conclude(options, benchmark, cases, options.out, log.screen)
    return InputError.exit_status if result.unplayable else 0


def score_benchmark(options: argparse.Namespace) -> int:
    benchmark = open_benchmark(options.benchmark, options.data, config_from(options), options.split)
    cases = runner.select(benchmark.cases, options.subtask, options.limit)
    folder = options.predictions[0]
    if len(options.predictions) > 1:
        merge(options.predictions, folder := options.out)
        publish(benchmark, folder)
    _conclude(options, benchmark, cases, folder, sys.stdout)
    return 0
