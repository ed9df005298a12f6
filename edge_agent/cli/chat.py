"""Try the kiosk's conversation by typing, with no camera, sound or vision model."""

import argparse

from edge_agent.cli.options import add_config, add_events, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser, model=False)
    add_events(parser)


def run(options: argparse.Namespace) -> int:
    from edge_agent.cli.chatting import chat_on_terminal

    return chat_on_terminal(config_from(options), options.events)
