"""Arguments that several commands share."""

import argparse
import os
from pathlib import Path

from edge_agent.config import Config, load_config
from edge_agent.config.profile import Profile, apply_profile, load_profile
from edge_agent.profiling.board import detect_board


def add_config(parser: argparse.ArgumentParser, *, model: bool = True) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a YAML configuration file")
    parser.add_argument(
        "--profile", metavar="NAME", help="a device profile's name or file (default: the board's)"
    )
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


def profile_from(options: argparse.Namespace, config: Config) -> tuple[str, Profile]:
    """Return the name and content of the requested device profile, or else of the board's."""
    if name := getattr(options, "profile", None) or config.profile:
        return name, load_profile(name)
    board = detect_board()
    profile = load_profile(board.profile)
    # A PC may be set up with or without its GPU, so a profile that was only detected must not
    # choose the devices.
    kept = profile if board.jetson else profile.without("encoder_device", "decoder_device")
    return board.profile, kept


def config_from(options: argparse.Namespace) -> Config:
    """Return the configuration file's settings, with the device profile and the flags applied."""
    own = load_config(options.config)
    config = apply_profile(own, profile_from(options, own)[1])
    if "threads" not in own.model.model_fields_set:
        # In real time the gate runs beside the model, and misses gestures if it has no core.
        cores = len(os.sched_getaffinity(0)) - bool(getattr(options, "realtime", False))
        config = config.with_model(threads=max(1, min(config.model.threads, cores)))
    model = getattr(options, "model", None)
    return config.with_model(bundle=model) if model else config
