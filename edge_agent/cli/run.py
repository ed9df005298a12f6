"""Run the live kiosk: camera, microphone, voice and page."""

import argparse
import math

from edge_agent.cli.options import add_config, add_events


def _seconds(argument: str) -> float:
    try:
        if 0 < (seconds := float(argument)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{argument!r:.40} is not a number of seconds above 0")


def _port(argument: str) -> int:
    if argument.isdecimal() and len(argument) <= 5 and int(argument) <= 65535:
        return int(argument)
    raise argparse.ArgumentTypeError(f"{argument!r:.40} is not a port from 0 to 65535")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source",
        metavar="SPEC",
        help="a camera's number, path or name; csi:0; rtsp://…; a GStreamer pipeline; or a file",
    )
    parser.add_argument(
        "--duration", type=_seconds, default=math.inf, metavar="SECONDS", help="stop after this"
    )
    parser.add_argument("--port", type=_port, metavar="N", help="for the page; 0 takes a free one")
    parser.add_argument("--mute", action="store_true", help="use no sound card")
    add_config(parser)
    add_events(parser)
    parser.set_defaults(realtime=True)


def run(options: argparse.Namespace) -> int:
    from edge_agent.cli.running import run_kiosk

    return run_kiosk(options)
