"""Cuts a to-and-fro movement into strokes."""

from collections import deque
from dataclasses import dataclass

_DROPOUT_S = 0.27  # of missing samples, after which the movement starts again
_QUICKEST_S = 0.075  # a stroke


@dataclass(frozen=True)
class Sample:
    t: float
    x: float  # along the movement
    y: float = 0.0  # across it


@dataclass(frozen=True)
class Stroke:
    start: Sample
    end: Sample
    moving_at: float  # when it last grew by more than jitter

    @property
    def length(self) -> float:
        return abs(self.end.x - self.start.x)

    @property
    def drift(self) -> float:
        return abs(self.end.y - self.start.y)


class Swing:
    """A stroke counts once it has covered `least`, and grows until the movement turns back."""

    def __init__(self, *, slowest_s: float) -> None:
        self._slowest_s = slowest_s
        self._lead_in: deque[Sample] = deque()
        self._fed_at = self._turned_at = -float("inf")
        self.recent: deque[Stroke] = deque(maxlen=8)  # alternating, with no pause between them

    def add(self, sample: Sample, least: float) -> bool:
        """Whether a new stroke has just come to count."""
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
        """When the last `count` strokes began, if there are that many and they keep to one line."""
        if len(self.recent) < count:
            return None
        first, *rest = list(self.recent)[-count:]  # the first may be the move into position
        drift, length = sum(s.drift for s in rest), sum(s.length for s in rest)
        # Nothing alive turns round within one frame and back in the next; landmarks do.
        alive = all(s.end.t - s.start.t >= _QUICKEST_S for s in (first, *rest[:-1]))
        return first.start.t if alive and drift < most_drift * length else None
