"""Implements `replay --benchmark`: its flags, and running the chosen benchmark."""

import argparse
import re
from pathlib import Path

from edge_agent.cli import scoring
from edge_agent.errors import InputError

# Each flag that only some benchmarks take, and the benchmarks that take it.
_TAKEN_BY = {
    "gate_only": ("clips",),
    "realtime": ("vispeak", "videofdb"),
    "audio_only": ("videofdb",),
    "frames": ("vispeak", "streamingbench", "ovo", "mlvu"),
    "shard": scoring.PUBLISHED,
    **scoring.TAKEN_BY,
}


def _shard(argument: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", argument)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{argument!r:.60} is not I/N with I from 1 to N, as 2/4")
    return int(match[1]), int(match[2])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("benchmarks")
    group.add_argument(
        "--benchmark",
        choices=scoring.NAMES,
        metavar="NAME",
        help=f"run and score one of: {', '.join(scoring.NAMES)}",
    )
    group.add_argument("--gate-only", action="store_true", help="clips: load no model")
    group.add_argument("--audio-only", action="store_true", help="videofdb: send no frames")
    group.add_argument(
        "--frames",
        type=scoring.positive,
        metavar="N",
        help="with --no-gate: the most frames that the model sees at once (64)",
    )
    group.add_argument("--shard", type=_shard, metavar="I/N", help="run every Nth row from the Ith")
    scoring.add_arguments(group)


def refuse_stray_flags(options: argparse.Namespace) -> None:
    """Raise InputError if a `replay` of plain clips was given a benchmark's flag."""
    if options.gate_only:
        raise InputError(
            "--gate-only goes with --benchmark; for single clips use `edge-agent gestures`"
        )
    for flag in _TAKEN_BY.keys() - {"realtime"}:
        if getattr(options, flag):
            raise InputError(f"--{flag.replace('_', '-')} goes with --benchmark; leave it out")


def run(options: argparse.Namespace) -> int:
    if len(options.clips) > 1 or options.out is None or options.say:
        raise InputError("--benchmark takes one DATA_DIR and --out DIR, and no --say")
    scoring.refuse_flags(options, options.benchmark, _TAKEN_BY)
    if options.benchmark == "clips":
        from edge_agent.cli.clips import run_clips

        return run_clips(options)
    if options.frames and not options.no_gate:
        raise InputError("--frames goes with --no-gate; the deployed agent picks its own frames")
    if options.realtime and options.no_gate and options.benchmark == "vispeak":
        raise InputError("the paper's protocol keeps no clock; leave out --realtime or --no-gate")

    from edge_agent.cli.results import run_benchmark

    return run_benchmark(options, Path(options.clips[0]))
