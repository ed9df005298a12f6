"""The arguments that `replay --benchmark` and `score` share."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

from edge_agent.errors import InputError

PUBLISHED = ("vispeak", "streamingbench", "ovo", "mlvu", "videofdb")
NAMES = (*PUBLISHED, "clips")
TAKEN_BY: dict[str, Sequence[str]] = {
    **dict.fromkeys(("subtask", "limit", "official", "compare"), PUBLISHED),
    **dict.fromkeys(("judge", "judge_model"), ("vispeak", "mlvu", "videofdb")),
    "split": ("mlvu",),
}


def positive(argument: str) -> int:
    """Parse a command-line argument as a whole number above 0."""
    if not argument.isdecimal() or int(argument) < 1:
        raise argparse.ArgumentTypeError(f"{argument!r:.60} is not a whole number above 0")
    return int(argument)


def add_arguments(group: "argparse._ActionsContainer") -> None:
    group.add_argument(
        "--subtask",
        action="append",
        default=[],
        metavar="NAME",
        help="only this subtask, by its name or code; may be repeated",
    )
    group.add_argument(
        "--limit", type=positive, metavar="N", help="only the first N rows of each subtask"
    )
    group.add_argument(
        "--split", choices=("dev", "test"), help="mlvu: which set, if the folder has both"
    )
    group.add_argument(
        "--official", action="store_true", help="give the upstream scorer's verdicts, oddities too"
    )
    group.add_argument(
        "--judge", metavar="URL", help="an OpenAI-compatible endpoint, for the text scores"
    )
    group.add_argument("--judge-model", metavar="NAME", help="which of its models judges")
    group.add_argument(
        "--compare", type=Path, metavar="DIR", help="set another run's folder beside this one"
    )


def refuse_flags(
    options: argparse.Namespace, name: str, taken_by: Mapping[str, Sequence[str]]
) -> None:
    """Raise InputError for any flag that the benchmark `name` does not take."""
    for flag, names in taken_by.items():
        if getattr(options, flag) and name not in names:
            raise InputError(
                f"--{flag.replace('_', '-')} goes with {', '.join(names)}, not {name}; leave it out"
            )
    if options.judge_model and not options.judge:
        raise InputError("--judge-model names no server; add --judge URL")
