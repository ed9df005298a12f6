"""Fit a bundle to a site: INT8 ranges from its clips, and watches from labelled ones."""

import argparse
import math
from pathlib import Path

from edge_agent.cli.options import add_config, config_from
from edge_agent.errors import InputError
from edge_agent.yaml_file import read_yaml


def _rate(argument: str) -> float:
    try:
        if 0 <= (rate := float(argument)) < math.inf:
            return rate
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{argument!r:.60} is not a number from 0 up")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "clips", nargs="+", metavar="CLIP", help="video files, or one folder with a labels.json"
    )
    parser.add_argument("--recipe", type=Path, metavar="FILE", help="a YAML recipe, as in calib/")
    parser.add_argument(
        "--false-alarms",
        type=_rate,
        default=0.1,
        metavar="N",
        help="wanted, an hour (default: 0.1)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("calibration"),
        metavar="DIR",
        help="for the watches' report (default: calibration)",
    )
    add_config(parser)


def run(options: argparse.Namespace) -> int:
    from edge_agent.cli.calibration_report import describe_ranges, report_fits
    from edge_agent.evaluation.fit import FEWEST_CLIPS, fit_watches, targets_of
    from edge_agent.evaluation.labels import read_labels
    from edge_agent.export.forms import Recipe
    from edge_agent.models.calibrate import calibrate
    from edge_agent.models.edit import editing
    from edge_agent.models.load import find_bundle, open_model
    from edge_agent.sources.clip import Clip

    config = config_from(options)
    recipe = read_yaml(options.recipe, Recipe) if options.recipe else Recipe()
    labelled = len(options.clips) == 1 and Path(options.clips[0]).is_dir()
    items = (
        [item for item in read_labels(Path(options.clips[0])) if not item.still] if labelled else []
    )
    clips = [Clip(name) for name in ([item.path for item in items] if labelled else options.clips)]
    with editing(find_bundle(config.model.bundle).folder) as edit:
        if labelled and not targets_of(open_model(edit.bundle, config.model), config, items):
            raise InputError(
                f"{options.clips[0]}: no watch has {FEWEST_CLIPS} clips with events of its name "
                f"and {FEWEST_CLIPS} without; label more clips, or name the video files to fit "
                "only the INT8 ranges"
            )
        # The ranges come first, because the watches must be fitted to the encoder as it will run.
        report = describe_ranges(edit.bundle, calibrate(edit, clips, recipe))
        if labelled:
            fits = fit_watches(
                edit, open_model(edit.bundle, config.model), config, items, options.false_alarms
            )
            report += "\n\n" + report_fits(fits, options.false_alarms, options.out)
    print(report)
    return 0
