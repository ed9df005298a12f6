"""The two clocks: a replay's, and the real one."""

import time


class VideoClock:
    """Stands still while the machine computes, so that a replay is the same on any machine."""

    def __init__(self) -> None:
        self._now = -float("inf")
        self._moved_at = 0.0

    def advance(self, t: float) -> None:
        if t > self._now:
            self._now, self._moved_at = t, time.perf_counter()

    def now(self) -> float:
        return self._now

    def measured(self) -> float:
        return self._now + time.perf_counter() - self._moved_at


class WallClock:
    """Counts real seconds."""

    def __init__(self) -> None:
        self.restart()

    def restart(self, at: float | None = None) -> None:
        """Count from now, or from `at` by `time.monotonic`, which no change of the date moves."""
        self.start = time.monotonic() if at is None else at

    def now(self) -> float:
        return time.monotonic() - self.start

    def measured(self) -> float:
        return self.now()
