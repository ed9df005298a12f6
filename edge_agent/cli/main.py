"""The `edge-agent` program. Commands import their heavy parts only when they run."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from edge_agent import __version__
from edge_agent.cli import (
    ask,
    calibrate,
    chat,
    check,
    demo,
    doctor,
    engine,
    export,
    gestures,
    prepare,
    profile,
    replay,
    run,
    score,
)
from edge_agent.cli.terminal import print_error
from edge_agent.errors import AgentError, InputError, brief

_COMMANDS = (
    *(demo, run, chat, check, replay, gestures, ask, score),
    *(export, calibrate, engine, prepare, profile, doctor),
)
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="edge-agent", description="An offline kiosk agent that speaks up by itself."
    )
    parser.add_argument("--version", action="version", version=f"edge-agent {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _COMMANDS:
        name = module.__name__.rpartition(".")[2]
        # Abbreviated flags would break as soon as a later release added a similar one.
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _explain(error: Exception) -> AgentError:
    if isinstance(error, AgentError):
        return error
    if isinstance(error, ImportError) and ".so" in str(error):
        return AgentError(
            f"a system library is missing ({brief(error)}); "
            "run `sudo apt-get install libgl1 libglib2.0-0`"
        )
    if isinstance(error, MemoryError):
        return AgentError("out of memory; close other programs or choose a smaller model")
    return AgentError(
        f"unexpected {type(error).__name__} ({brief(error)}); "
        "run it again with PYTHONDEVMODE=1 and report the traceback"
    )


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. An error is printed as one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        options = _parser().parse_args(arguments)
        return int(options.run(options))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        if sys.flags.dev_mode and not isinstance(error, AgentError):
            raise
        known = _explain(error)
        print_error(known)
        return known.exit_status
