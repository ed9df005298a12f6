"""Formats output for the terminal: a timeline of events, tables, and errors."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TextIO

from edge_agent.messages import Event

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_STAGE_ORDER = (
    *("gate", "preprocess", "encoder", "audio", "mixer", "decoder", "head"),
    *("end_of_turn", "recognition", "first_token", "token", "voice", "first_sound"),
)


def plain(text: str) -> str:
    """Return `text` on one line, with control characters replaced so that it is safe to print."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def print_error(error: Exception) -> None:
    """Print `error` as one line on standard error."""
    print(f"edge-agent: {plain(str(error))}", file=sys.stderr, flush=True)


def table(rows: Sequence[Sequence[str]], *, words: int = 1) -> str:
    """Format `rows` as a table. The first `words` columns align left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(width) if index < words else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return "\n".join(f"  {line}".rstrip() for line in lines)


def latency_table(summary: Mapping[str, Mapping[str, float]]) -> str:
    rows = [["stage", "count", "median ms", "95th ms"]]
    for stage in [
        *(s for s in _STAGE_ORDER if s in summary),
        *sorted({*summary} - {*_STAGE_ORDER}),
    ]:
        count, median, p95 = (summary[stage][key] for key in ("count", "median_ms", "p95_ms"))
        rows.append([stage.replace("_", " "), f"{count:.0f}", f"{median:.1f}", f"{p95:.1f}"])
    return table(rows)


class Timeline:
    """An event sink that prints a line for each event that a person would want to see."""

    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._colour = out.isatty() and not os.environ.get("NO_COLOR")
        # A reply's event arrives when the reply ends, but carries the time of its trigger. Lines
        # are held back meanwhile, so that they print in time order.
        self._waiting: list[str] | None = None
        self._about = ""

    def _styled(self, text: str, style: str) -> str:
        return f"\033[{_STYLES[style]}m{text}\033[0m" if self._colour else text

    def _line(self, event: Event, label: str, text: str, style: str) -> str:
        return f"{event['t']:8.2f} s  {self._styled(f'{label:<12}', style)} {plain(text)}".rstrip()

    def _heading(self, event: Event) -> str:
        about = ""
        if "model" in event:
            parts = "; ".join(f"{part}: {name}" for part, name in event["backends"].items())
            about = f"Model {plain(event['model'])}\n  {self._styled(parts, 'dim')}\n"
        new, self._about = ("" if about == self._about else about), about
        return f"{new}\n{self._styled(plain(event['source']), 'bold')}"

    def _describe(self, event: Event) -> str | None:
        match event["type"]:
            case "start":
                return self._heading(event)
            case "gesture":
                return self._line(event, "gesture", event["kind"], "yellow")
            case "state" if event["state"] == "asleep":
                return self._line(event, "asleep", "", "dim")
            case "heard":
                return self._line(event, "visitor", f"“{event['text']}”", "cyan")
            case "reply":
                about = f"{event['task']}, first token in {event['latency_ms']:.0f} ms"
                about += "" if event["by"] == "model" else f", by {event['by']}"
                line = self._line(event, "agent", f"“{event['text']}”", "green")
                return f"{line}  {self._styled(f'({about})', 'dim')}"
            case "alert":
                return self._line(event, "alert", event["kind"], "red")
            case "interrupted":
                text = f"by {event['cause']} in {event['latency_ms']:.0f} ms"
                return self._line(event, "interrupted", text, "red")
            case "recovered":
                return self._line(event, "recovered", event["part"], "green")
            case "fault" if event["part"] != "source":  # a bad source gets an error line
                return self._line(event, "fault", event["message"], "red")
        return None

    def __call__(self, event: Event) -> None:
        line = self._describe(event)
        lines = [] if line is None else [line]
        if event["type"] == "state" and event["state"] == "speaking":
            self._waiting = []
        elif event["type"] in ("reply", "state", "start"):
            lines, self._waiting = lines + (self._waiting or []), None
        if self._waiting is not None:
            self._waiting += lines
        elif lines:
            print(*lines, sep="\n", file=self._out, flush=True)
