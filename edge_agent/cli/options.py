"""Arguments that several commands share."""

import argparse
from pathlib import Path

from edge_agent.config import Config, load_config, usable_cores


def add_config(parser: argparse.ArgumentParser, *, model: bool = True) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a YAML configuration file")
    if model:
        parser.add_argument(
            "--model", metavar="BUNDLE", help="a bundle's folder, or a hub name to export once"
        )


def add_events(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--events", metavar="FILE", help="write events as JSON Lines; - is standard output"
    )


def add_realtime(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--realtime", action="store_true", help="keep to the clock, and drop frames when late"
    )


def config_from(options: argparse.Namespace) -> Config:
    config = load_config(options.config)
    # In real time the gate runs beside the model, and misses gestures if it has no core.
    if getattr(options, "realtime", False) and "threads" not in config.model.model_fields_set:
        config = config.with_model(threads=usable_cores(spare=1))
    model = getattr(options, "model", None)
    return config.with_model(bundle=model) if model else config
