"""The two clocks: video time for replays, and wall time for live runs."""

import time


class VideoClock:
    """Video time. It stops while the machine computes, so a replay is the same on any machine."""

    def __init__(self) -> None:
        self._now = -float("inf")
        self._moved_at = 0.0

    def advance(self, t: float) -> None:
        if t > self._now:
            self._now, self._moved_at = t, time.perf_counter()

    def now(self) -> float:
        return self._now

    def measured(self) -> float:
        """Return video time plus the real seconds since it last advanced, for timing latencies."""
        return self._now + time.perf_counter() - self._moved_at


class WallClock:
    """Counts real seconds."""

    def __init__(self) -> None:
        self.restart()

    def restart(self, at: float | None = None) -> None:
        """Count from now, or from the `time.monotonic` value `at`. Date changes have no effect."""
        self.start = time.monotonic() if at is None else at

    def now(self) -> float:
        return time.monotonic() - self.start

    def measured(self) -> float:
        return self.now()
