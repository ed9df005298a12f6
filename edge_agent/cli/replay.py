"""Run clips through the agent, each from a fresh state."""

import argparse
import math
from contextlib import closing
from functools import cache
from pathlib import Path

from edge_agent.cli.options import add_config, add_events, add_realtime, config_from
from edge_agent.config import LONGEST_TEXT
from edge_agent.errors import InputError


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
    parser.add_argument(
        "--benchmark", choices=("clips",), metavar="NAME", help="score on labelled data: clips"
    )
    parser.add_argument("--gate-only", action="store_true", help="with --benchmark: load no model")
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
        "--out", type=Path, metavar="DIR", help="write events.jsonl and summary.json here"
    )
    add_config(parser)
    add_events(parser)


def run(options: argparse.Namespace) -> int:
    if options.benchmark:
        from edge_agent.cli.benchmark import run_clips

        return run_clips(options)
    if options.gate_only:
        raise InputError(
            "--gate-only goes with --benchmark; for single clips use `edge-agent gestures`"
        )

    from edge_agent.agent.replay import replay
    from edge_agent.cli.report import Report
    from edge_agent.models.load import load_model

    config = config_from(options)
    # Loaded only once there is a clip worth playing.
    model = cache(lambda: load_model(config.model, measuring=True))
    with closing(Report(options.events, options.out)) as report:
        report.each_clip(
            options.clips,
            lambda clip: replay(
                clip,
                model(),
                config,
                report,
                report.tally,
                typed=options.say,
                realtime=options.realtime,
                gated=not options.no_gate,
            ),
        )
        report.summarise()
    return report.status
