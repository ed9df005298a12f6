"""The kiosk's status as Prometheus metrics."""

import os
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from edge_agent import __version__
from edge_agent.service.status import Status

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_COUNTERS = {
    "reply": ("replies_total", "task", "Replies."),
    "gesture": ("gestures_total", "kind", "Gestures recognised."),
    "interrupted": ("interruptions_total", "cause", "Replies cut short."),
    "fault": ("faults_total", "part", "Faults."),
    "alert": ("alerts_total", "kind", "Alerts raised."),
    "frame": ("model_frames_total", "", "Frames that the model saw."),
    "heard": ("questions_total", "", "Spoken and typed turns."),
}


def resident_bytes(pid: int | str = "self") -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _metric(name: str, about: str, values: float | Mapping[str, float], label: str = "") -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    if not isinstance(values, Mapping):
        return kind(f"edge_agent_{name}", about, values)
    family = kind(f"edge_agent_{name}", about, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


class _StatusCollector(Collector):
    def __init__(self, status: Status) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status
        health, counts = status.health(), status.counts()
        healthy = health["status"] in ("ok", "degraded")
        yield _metric("info", "The release.", {__version__: 1}, "version")
        yield _metric("healthy", "Whether every worker makes progress.", healthy)
        faults = dict.fromkeys(health["faults"], 1)
        yield _metric("fault", "Parts that are out of order now.", faults, "part")
        states = {state: state == status.state for state in ("asleep", "listening", "speaking")}
        yield _metric("state", "What the agent is doing.", states, "state")
        for kind, (name, label, about) in _COUNTERS.items():
            values = {key: count for (each, key), count in counts.items() if each == kind}
            yield _metric(name, about, values if label else values.get("", 0), label)
        waiting, oldest_s = status.outbox.waiting()
        yield _metric("alerts_waiting", "Alerts that a channel has yet to take.", waiting)
        yield _metric("oldest_waiting_alert_seconds", "The age of the oldest of them.", oldest_s)
        yield _metric("dropped_total", "Input that came too late.", status.stats.dropped, "before")
        stages = status.stats.stages.summary(last=1000)
        for name in ("median", "p95"):
            seconds = {stage: round(row[f"{name}_ms"] / 1000, 6) for stage, row in stages.items()}
            about = f"The {name} of each stage's last 1,000 times."
            yield _metric(f"stage_{name}_seconds", about, seconds, "stage")
        yield _metric("model_pace_ratio", "The model's share of its set frame rate.", status.pace)
        if status.celsius is not None:
            yield _metric("temperature_celsius", "The board's hottest sensor.", status.celsius)
        yield _metric(
            "resident_memory_bytes", "The main process's resident memory.", resident_bytes()
        )
        yield _metric("threads", "Python threads.", threading.active_count())
        yield _metric("open_files", "File descriptors.", len(os.listdir("/proc/self/fd")))


def metrics(status: Status) -> bytes:
    """Return the metrics in Prometheus's text format."""
    return generate_latest(_StatusCollector(status))
