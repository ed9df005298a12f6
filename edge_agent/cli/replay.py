"""Run clips through the agent, each from a fresh state."""

import argparse
import math
from pathlib import Path

from edge_agent.cli import benchmark
from edge_agent.cli.options import add_config, add_events, add_realtime, config_from
from edge_agent.config import LONGEST_TEXT


def _said(argument: str) -> tuple[float, str]:
    seconds, _, text = argument.partition(":")
    text = " ".join(text.split())
    try:
        t = float(seconds)
    except ValueError:
        t = math.nan
    if not (0 <= t < math.inf and text):
        raise argparse.ArgumentTypeError(
            f"{argument!r:.60} is not SECONDS:TEXT, such as '5.5:Where am I?'"
        )
    if len(text) > LONGEST_TEXT:
        raise argparse.ArgumentTypeError(
            f"the text has {len(text):,} characters, and the limit is {LONGEST_TEXT:,}"
        )
    return t, text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "clips", nargs="+", metavar="CLIP", help="a video file, or with --benchmark its DATA_DIR"
    )
    benchmark.add_arguments(parser)
    parser.add_argument(
        "--say",
        type=_said,
        action="append",
        default=[],
        metavar="SECONDS:TEXT",
        help="type this at that time in each clip; may be repeated",
    )
    add_realtime(parser)
    parser.add_argument(
        "--no-gate", action="store_true", help="stay awake, and let the model alone decide"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write the events, a summary and the voice here"
    )
    add_config(parser)
    add_events(parser)


def run(options: argparse.Namespace) -> int:
    if options.benchmark:
        return benchmark.run(options)
    benchmark.refuse_stray_flags(options)

    from edge_agent.cli.replaying import replay_clips

    return replay_clips(options, config_from(options))
