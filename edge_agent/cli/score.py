"""Score a benchmark's predictions, without a model."""

import argparse
from pathlib import Path

from edge_agent.cli import scoring
from edge_agent.cli.options import add_config
from edge_agent.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "benchmark", choices=scoring.NAMES, metavar="NAME", help=", ".join(scoring.NAMES)
    )
    parser.add_argument("data", type=Path, metavar="DATA_DIR", help="the benchmark's annotations")
    parser.add_argument(
        "predictions",
        type=Path,
        nargs="+",
        metavar="PREDICTIONS_DIR",
        help="a run's folder; several, with --out, are shards to merge",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write results.json and report.html here"
    )
    scoring.add_arguments(parser)
    add_config(parser, model=False)


def run(options: argparse.Namespace) -> int:
    taken_by = {**scoring.TAKEN_BY, "out": scoring.PUBLISHED}
    scoring.refuse_flags(options, options.benchmark, taken_by)
    if len(options.predictions) > 1 and options.out is None:
        raise InputError("several folders are merged into a new one; name it with --out DIR")
    if options.benchmark == "clips":
        from edge_agent.cli.clips import score_clips

        return score_clips(options)

    from edge_agent.cli.results import score_benchmark

    return score_benchmark(options)
