"""Show a site's facts as they were understood, and score a file of visits."""

import argparse
from pathlib import Path

from edge_agent.cli.options import add_config, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "visits",
        nargs="?",
        type=Path,
        metavar="VISITS.json",
        help="turns, and what each should get",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_config(parser, model=False)


def run(options: argparse.Namespace) -> int:
    import json

    from edge_agent.cli.site_report import site_text
    from edge_agent.evaluation.site import check_site

    report = check_site(config_from(options), options.visits)
    print(json.dumps(report, indent=2) if options.json else site_text(report))
    return 0
