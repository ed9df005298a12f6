"""Failures that a user can act on. Each message is one line: the cause, then the remedy."""


class AgentError(Exception):
    """The machine, the network or a back end let us down."""

    exit_status = 1


class InputError(AgentError):
    """Something that the user supplied is wrong."""

    exit_status = 2


def brief(error: BaseException, limit: int = 200) -> str:
    """A foreign error as a clause that fits inside one of our lines."""
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    text = " ".join(text.split()).rstrip(".")
    return text if len(text) <= limit else text[: limit - 1] + "…"
