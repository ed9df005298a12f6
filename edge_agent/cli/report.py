"""Writes a run's events and summary to the terminal and to files."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from edge_agent.agent.events import FORMAT, Events
from edge_agent.cli.terminal import Timeline, latency_table, print_error
from edge_agent.errors import InputError
from edge_agent.files import write_text, writing
from edge_agent.messages import Event
from edge_agent.runtime.stats import RunStats
from edge_agent.sources.clip import Clip
from edge_agent.sources.source import BadSource


class _Log:
    """A JSON Lines log, flushed after each event. An older log stays until the first event."""

    def __init__(self, name: str) -> None:
        self._name = "standard output" if name == "-" else name
        self._file: TextIO | None = sys.stdout if name == "-" else None

    def write(self, event: Event) -> None:
        with writing(self._name):
            if self._file is None:
                Path(self._name).parent.mkdir(parents=True, exist_ok=True)
                self._file = open(self._name, "w", encoding="ascii")  # noqa: SIM115
            self._file.write(json.dumps(event) + "\n")
            self._file.flush()

    def close(self) -> None:
        if self._file is not None and self._file is not sys.stdout:
            # This can only fail on a write whose failure was already reported.
            with suppress(OSError):
                self._file.close()


def _require_log_or_new(name: str) -> None:
    """Raise InputError if `name` is an existing file that is not an event log.

    A slip such as `--events *.mp4` must not overwrite footage.
    """
    if os.path.isfile(name):
        with writing(name), open(name, "rb") as file:
            if file.read(1) not in (b"", b"{"):
                raise InputError(f"{name}: exists and is not an event log; choose another name")


class Report:
    """An event sink that writes the logs and the timeline, and holds the run's stats and status."""

    def __init__(
        self, events: str | None, out: Path | None = None, *, timeline: bool = True
    ) -> None:
        names = [name for name in (events, out and str(out / "events.jsonl")) if name]
        for name in names:
            _require_log_or_new(name)
        self._logs = [_Log(name) for name in dict.fromkeys(names)]
        self._out = out
        self.screen = sys.stderr if events == "-" else sys.stdout
        self._timeline = Timeline(self.screen) if timeline else None
        self.stats = RunStats()
        self.status = 0

    def __call__(self, event: Event) -> None:
        for log in self._logs:
            log.write(event)
        if self._timeline is not None:
            self._timeline(event)

    def close(self) -> None:
        for log in self._logs:
            log.close()

    def each_clip(self, names: Sequence[str], play: Callable[[Clip], None]) -> None:
        """Call `play` on each clip. A bad clip is reported, and the rest still run."""
        played = False
        for name in names:
            try:
                clip = Clip(name)
                played = True
                play(clip)
            except BadSource as error:
                print_error(error)
                self.status = error.exit_status
                if played or len(names) > 1:
                    Events(name, self)("fault", error.t, part="source", message=str(error))

    def summarise(self) -> None:
        """Print the stages' latencies, and write `summary.json` if there is an output folder."""
        stages = self.stats.stages.summary()
        dropped = self.stats.dropped
        if not stages:
            return
        lines = ["", "Latency", latency_table(stages)]
        if any(dropped.values()):
            lines.append(
                "  Dropped as late: {gate} frames before the gate, {model} before the model".format(
                    **dropped
                )
            )
        print(*lines, sep="\n", file=self.screen, flush=True)
        if self._out is not None:
            summary = {"format": FORMAT, "stages": stages, "dropped": dropped}
            write_text(self._out / "summary.json", json.dumps(summary, indent=2) + "\n")
