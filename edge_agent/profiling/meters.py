"""Measures power and memory use while the profiler runs."""

import os
import re
import statistics
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge_agent.backends.ggml import free_gpu_memory
from edge_agent.profiling.board import read
from edge_agent.profiling.report import Power
from edge_agent.profiling.sensors import Reading, read_sensors

_EVERY_S = 0.2


@contextmanager
def sampling(root: Path) -> Iterator[list[Reading]]:
    """Sample the sensors during the block. Yield the list of readings, at least one by the end."""
    readings, over = list[Reading](), threading.Event()

    def sample() -> None:
        while not over.wait(_EVERY_S):
            readings.append(read_sensors(root))

    thread = threading.Thread(target=sample, name="sensors", daemon=True)
    thread.start()
    try:
        yield readings
        readings.append(read_sensors(root))
    finally:
        over.set()
        thread.join()


def power_of(readings: list[Reading], frame_s: float) -> Power:
    """Summarise sensor `readings`. `frame_s`, the seconds per frame, gives the energy per frame."""
    drawn = [each.watts for each in readings if each.watts is not None]
    slowed = [each.throttled for each in readings if each.throttled is not None]
    watts = statistics.fmean(drawn) if drawn else None
    return Power(
        mode=readings[-1].power_mode,
        watts=None if watts is None else round(watts, 2),
        joules_per_frame=None if watts is None else round(watts * frame_s, 3),
        celsius=max((each.celsius for each in readings if each.celsius is not None), default=None),
        throttled=any(slowed) if slowed else None,
    )


def _number(text: str, key: str) -> int:
    found = re.search(rf"^{key}:\s*(\d+)", text, re.MULTILINE)
    return int(found[1]) if found else 0


def _available() -> int:
    return _number(read(Path("/proc/meminfo")), "MemAvailable") * 1024


class Memory:
    """A memory meter. Create it before anything is loaded, and read it before anything is freed."""

    def __init__(self, *, jetson: bool) -> None:
        with suppress(OSError):  # forget this process's peak so far, which may be a trial's
            Path("/proc/self/clear_refs").write_text("5")
        self._jetson = jetson
        self._available = _available()
        self._gpu = None if jetson else free_gpu_memory()

    def peak_gb(self) -> float:
        """Return the peak resident GB of this process and its children, such as text-to-speech."""
        statuses = map(read, Path("/proc").glob("[0-9]*/status"))
        ours = (s for s in statuses if os.getpid() in (_number(s, "Pid"), _number(s, "PPid")))
        resident = sum(_number(status, "VmHWM") for status in ours) * 1024
        # What a Jetson's GPU takes is missing from a process's own count.
        return round(max(resident, self._available - _available() if self._jetson else 0) / 1e9, 3)

    def gpu_gb(self) -> float | None:
        """Return the GB of GPU memory taken since creation, or None if it has none of its own."""
        return None if self._gpu is None else round((self._gpu - (free_gpu_memory() or 0)) / 1e9, 3)
