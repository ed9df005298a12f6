"""Failures that a user can act on. Each message is one line: the cause, then the remedy."""

import logging
import traceback
from pathlib import Path

_log = logging.getLogger(__name__)


class AgentError(Exception):
    """The machine, the network or a back end let us down."""

    exit_status = 1


class InputError(AgentError):
    """Something that the user supplied is wrong."""

    exit_status = 2


def brief(error: BaseException, limit: int = 200) -> str:
    """Return a library's error as a clause that fits inside one of our lines."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    text = " ".join(text.split()).rstrip(".")
    return text if len(text) <= limit else text[: limit - 1] + "…"


def describe_fault(error: Exception) -> str:
    """Return the message for a `fault` event, and log where an unexpected `error` came from.

    An unexpected error's own text is left out of both, since it may quote a visitor.
    """
    if isinstance(error, AgentError | OSError):
        return brief(error, 400)
    name, calls = type(error).__name__, traceback.extract_tb(error.__traceback__)
    places = " > ".join(f"{Path(call.filename).name}:{call.lineno}" for call in calls[-6:])
    _log.error("unexpected %s at %s", name, places)
    return f"unexpected {name}; report it, with the line that the log has for it"
