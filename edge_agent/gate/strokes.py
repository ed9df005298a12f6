"""Cuts a to-and-fro movement into strokes."""

from collections import deque
from dataclasses import dataclass

_DROPOUT_S = 0.27  # seconds without samples, after which the movement starts again
_QUICKEST_S = 0.075  # the least time that a real stroke takes


@dataclass(frozen=True)
class Sample:
    """A position at time `t`."""

    t: float
    x: float  # along the movement
    y: float = 0.0  # across it


@dataclass(frozen=True)
class Stroke:
    """A movement in one direction, between two turning points."""

    start: Sample
    end: Sample
    moving_at: float  # when it last grew by more than jitter

    @property
    def length(self) -> float:
        return abs(self.end.x - self.start.x)

    @property
    def drift(self) -> float:
        """The distance moved across the stroke's direction."""
        return abs(self.end.y - self.start.y)


class Swing:
    """Splits a stream of positions into alternating strokes.

    A stroke counts once it has covered the distance `least`, and grows until the movement reverses.
    """

    def __init__(self, *, slowest_s: float) -> None:
        self._slowest_s = slowest_s
        self._lead_in: deque[Sample] = deque()
        self._fed_at = self._turned_at = -float("inf")
        self.recent: deque[Stroke] = deque(maxlen=8)  # alternating, with no pause between them

    def add(self, sample: Sample, least: float) -> bool:
        """Add a position. Return True if a new stroke has just reached the length `least`."""
        if sample.t - self._fed_at > _DROPOUT_S:
            self._lead_in.clear()
            self.recent.clear()
        if sample.t - self._turned_at > self._slowest_s:
            self.recent.clear()
        self._fed_at = sample.t
        self._lead_in.append(sample)
        while sample.t - self._lead_in[0].t > self._slowest_s:
            self._lead_in.popleft()
        if not self.recent:
            origin = max(self._lead_in, key=lambda earlier: abs(earlier.x - sample.x))
            return abs(origin.x - sample.x) >= least and self._begin(origin, sample)
        last = self.recent[-1]
        onward = (sample.x - last.end.x) * (1 if last.end.x > last.start.x else -1)
        if onward > 0:
            moving_at = sample.t if onward > 0.1 * least else last.moving_at
            self.recent[-1] = Stroke(last.start, sample, moving_at)
        return -onward >= least and self._begin(last.end, sample)

    def _begin(self, start: Sample, sample: Sample) -> bool:
        self.recent.append(Stroke(start, sample, sample.t))
        self._turned_at = sample.t
        self._lead_in.clear()
        return True

    def began(self, count: int, *, most_drift: float) -> float | None:
        """Return when the last `count` strokes began, or None if too few or not along one line."""
        if len(self.recent) < count:
            return None
        first, *rest = list(self.recent)[-count:]  # the first may be the move into position
        drift, length = sum(s.drift for s in rest), sum(s.length for s in rest)
        # A real limb cannot reverse in one frame and again in the next, but landmark jitter can.
        alive = all(s.end.t - s.start.t >= _QUICKEST_S for s in (first, *rest[:-1]))
        return first.start.t if alive and drift < most_drift * length else None
