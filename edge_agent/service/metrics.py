"""The kiosk's status in Prometheus's text format."""

import os
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from edge_agent import __version__
from edge_agent.service.status import Status

_COUNTERS = {
    "reply": ("replies_total", "task", "Replies."),
    "gesture": ("gestures_total", "kind", "Gestures recognised."),
    "interrupted": ("interruptions_total", "cause", "Replies cut short."),
    "fault": ("faults_total", "part", "Faults."),
    "frame": ("model_frames_total", "", "Frames that the model saw."),
    "heard": ("questions_total", "", "Spoken and typed turns."),
}


def resident_bytes(pid: int | str = "self") -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _family(name: str, about: str, label: str, values: Mapping[str, float]) -> Iterator[str]:
    yield f"# HELP edge_agent_{name} {about}"
    yield f"# TYPE edge_agent_{name} {'counter' if name.endswith('_total') else 'gauge'}"
    for key, value in values.items():
        labels = f'{{{label}="{key}"}}' if label else ""
        yield f"edge_agent_{name}{labels} {float(value)!r}"


def _families(status: Status) -> Iterator[tuple[str, str, str, Mapping[str, float]]]:
    health, counts = status.health(), status.counts()
    stages = status.stats.stages.summary(last=1000)
    healthy = health["status"] in ("ok", "degraded")
    yield "info", "The release.", "version", {__version__: 1}
    yield "healthy", "Whether frames, gate and model make progress.", "", {"": healthy}
    yield "fault", "Parts that are out of order now.", "part", dict.fromkeys(health["faults"], 1)
    states = {state: state == status.state for state in ("asleep", "listening", "speaking")}
    yield "state", "What the agent is doing.", "state", states
    for kind, (name, label, about) in _COUNTERS.items():
        values = {key: count for (each, key), count in counts.items() if each == kind}
        yield name, about, label, values if label else {"": values.get("", 0)}
    yield "dropped_total", "Input that came too late.", "before", status.stats.dropped
    for name in ("median", "p95"):
        seconds = {stage: round(row[f"{name}_ms"] / 1000, 6) for stage, row in stages.items()}
        yield f"stage_{name}_seconds", "Over a stage's last 1,000 readings.", "stage", seconds
    yield "model_pace_ratio", "Of its configured rate; lower when hot.", "", {"": status.pace}
    if status.celsius is not None:
        yield "temperature_celsius", "The board's hottest sensor.", "", {"": status.celsius}
    yield "resident_memory_bytes", "Of the main process.", "", {"": resident_bytes()}
    yield "threads", "Python threads.", "", {"": threading.active_count()}
    yield "open_files", "File descriptors.", "", {"": len(os.listdir("/proc/self/fd"))}


def metrics(status: Status) -> str:
    return "".join(f"{line}\n" for family in _families(status) for line in _family(*family))
