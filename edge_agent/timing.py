"""Measures how long stages take, and picks frames at a steady rate."""

import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

_KEPT = 10_000  # readings per stage, so that memory stays flat
# Timestamps carry float rounding errors, so times closer than this count as the same moment.
SLACK_S = 1e-3


class Ticker:
    """Picks frames at a steady rate from a stream with arbitrary timestamps."""

    def __init__(self, rate_hz: float) -> None:
        self._period = 1 / rate_hz
        self._next = -float("inf")

    def restart(self, t: float) -> None:
        """Restart the schedule as if a frame had been picked at `t` seconds."""
        self._next = t + self._period

    def due(self, t: float) -> bool:
        """Return True if the frame at `t` seconds is due, and if so count it as picked."""
        if t < self._next - SLACK_S:
            return False
        # Staying on the grid keeps the mean rate; after a gap there is nothing to catch up with.
        self.restart(self._next if t < self._next + self._period - SLACK_S else t)
        return True


class Stages:
    """Recent latencies in milliseconds, by stage. Any thread may add one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._readings: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_KEPT))

    def add(self, stage: str, ms: float) -> None:
        with self._lock:
            self._readings[stage].append(ms)

    def summary(self, last: int = _KEPT) -> dict[str, dict[str, float]]:
        """Return each stage's count, median and p95, over its `last` readings."""
        with self._lock:
            readings = {stage: list(values)[-last:] for stage, values in self._readings.items()}
        return {
            stage: {
                "count": len(values),
                "median_ms": round(float(np.median(values)), 2),
                "p95_ms": round(float(np.percentile(values, 95)), 2),
            }
            for stage, values in readings.items()
        }


class Stopwatch:
    """Adds up the time of each stage within one piece of work."""

    def __init__(self) -> None:
        self._ms: dict[str, float] = {}

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._ms[stage] = self._ms.get(stage, 0) + (time.perf_counter() - start) * 1000

    @contextmanager
    def excluding(self, stage: str) -> Iterator[None]:
        """Subtract the block's time from `stage`, for other work done in the middle of it."""
        start = time.perf_counter()
        yield
        self._ms[stage] = self._ms.get(stage, 0) - (time.perf_counter() - start) * 1000

    def restart(self, ms: Mapping[str, float]) -> None:
        """Replace the totals with `ms`, in milliseconds by stage."""
        self._ms = dict(ms)

    def take(self) -> dict[str, float]:
        """Return the totals in milliseconds by stage, and reset them."""
        ms, self._ms = self._ms, {}
        return {stage: round(value, 2) for stage, value in ms.items()}
