"""Play a drawn visitor through the real gate and model."""

import argparse
from contextlib import closing

from edge_agent.cli.options import add_config, add_events, add_realtime, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_realtime(parser)
    add_config(parser)
    add_events(parser)


def run(options: argparse.Namespace) -> int:
    from edge_agent.cli.report import Report
    from edge_agent.models.load import load_model
    from edge_agent.runtime.replay import replay
    from edge_agent.sources.sample import QUESTIONS, Sample

    config = config_from(options)
    with closing(Report(options.events)) as report:
        model = load_model(config.model)
        replay(
            Sample(),
            model,
            config,
            report,
            report.stats,
            typed=QUESTIONS,
            realtime=options.realtime,
        )
        report.summarise()
    return 0
