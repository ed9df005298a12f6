"""Download, export and build all that `run` will need, so that it needs no network."""

import argparse
from pathlib import Path

from edge_agent.cli.options import add_config, config_from
from edge_agent.cli.terminal import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "--copy-to", type=Path, metavar="DIR", help="copy the models to a cache for another device"
    )
    what.add_argument(
        "--network", action="store_true", help="only print the addresses that `run` would need"
    )
    add_config(parser)


def run(options: argparse.Namespace) -> int:
    from edge_agent.models.engines import Slot, engine_status
    from edge_agent.models.load import find_bundle
    from edge_agent.service import prepare

    config = config_from(options)
    if options.network:
        print(*prepare.network_needs(config))
    elif options.copy_to:
        prepare.copy_models(config, options.copy_to)
    else:
        for folder in prepare.fetch(config):
            print(plain(f"Ready: {folder}"), flush=True)
        bundle = find_bundle(config.model.bundle)
        for engine in engine_status(bundle, config.model):
            Slot(bundle, config.model, engine.part).ready()
            print(plain(f"Ready: {engine.path}"), flush=True)
    return 0
