"""The service's log. It never holds a visitor's words, nor a reply's, which may repeat them."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from edge_agent.messages import Event

_log = logging.getLogger(__name__)
_SYSLOG = {logging.INFO: 6, logging.WARNING: 4}  # priorities; anything worse is 3


def log_event(event: Event) -> None:
    """Log a line for `event`, if it is of a type that an operator needs to see."""
    match event["type"]:
        case "start":
            parts = "; ".join(f"{part}: {name}" for part, name in event.get("backends", {}).items())
            _log.info("watching %s with %s (%s)", event["source"], event.get("model"), parts)
        case "fault":
            _log.warning("%(part)s: %(message)s", event)
        case "recovered":
            _log.info("%(part)s: working again", event)
        case "alert":
            _log.warning("alert: %(kind)s (%(id)s)", event)
        case "reply":
            level = logging.WARNING if "alert" in event else logging.INFO
            about = event.get("watch", event["by"])
            _log.log(level, "reply: %s (%s) in %.0f ms", event["task"], about, event["latency_ms"])
        case "interrupted":
            _log.info("interrupted by %(cause)s", event)
        case "state" if event["state"] == "asleep":
            _log.info("asleep")


class _Handler(logging.Handler):
    """Writes warnings to standard error and the rest to `screen`, with journald's priorities."""

    def __init__(self, screen: TextIO, clean: Callable[[str], str]) -> None:
        super().__init__()
        self._screen, self._clean = screen, clean

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"<{_SYSLOG.get(record.levelno, 3)}>" if "JOURNAL_STREAM" in os.environ else ""
        out = self._screen if record.levelno < logging.WARNING else sys.stderr
        try:
            out.write(f"{prefix}{self._clean(record.getMessage())}\n")
            out.flush()
        except OSError:
            if record.name == __name__:  # the dispatcher reports it as a fault
                raise


@contextmanager
def logging_to(screen: TextIO, clean: Callable[[str], str]) -> Iterator[None]:
    """Send the package's log to `screen` and standard error, with `clean` applied to each line."""
    package, handler = logging.getLogger("edge_agent"), _Handler(screen, clean)
    package.setLevel(logging.INFO)
    package.addHandler(handler)
    package.propagate = False  # a library may have given the root logger a handler
    try:
        yield
    finally:
        package.removeHandler(handler)
        package.propagate = True
