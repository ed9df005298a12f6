"""What a threshold on a score would have done on labelled clips."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_agent.arrays import Array, Floats
from edge_agent.evaluation.clips import REPLY_LATE_S
from edge_agent.evaluation.labels import Label
from edge_agent.timing import SLACK_S

_BEFORE_S = 0.3  # labels are not exact


@dataclass(frozen=True)
class Trace:
    """One clip, as one watch saw it."""

    name: str
    times: Array
    hidden: Floats
    events: Sequence[Label]
    period_s: float

    @property
    def quiet(self) -> Array:
        """Frames before any event. After one, what the label describes may well go on."""
        return np.asarray(
            self.times < min((e.start for e in self.events), default=np.inf) - _BEFORE_S
        )

    @property
    def clear(self) -> Array:
        """Frames in the second half of an event, or the one nearest to it."""
        chosen = np.zeros(len(self.times), bool)
        for event in self.events:
            middle = (event.start + event.end) / 2
            inside = (self.times >= middle) & (self.times < event.end)
            inside[np.argmin(np.abs(self.times - middle))] |= not inside.any()
            chosen |= inside
        return chosen


@dataclass(frozen=True)
class Alarms:
    peaks: Array  # the highest level in time for each event
    quiet: list[Array]  # the levels before any event, clip by clip
    hours: float

    @staticmethod
    def of(traces: Sequence[Trace], levels: Sequence[Array]) -> "Alarms":
        peaks = [
            level[
                (trace.times >= event.start - SLACK_S) & (trace.times <= event.end + REPLY_LATE_S)
            ].max(initial=0)
            for trace, level in zip(traces, levels, strict=True)
            for event in trace.events
        ]
        quiet = [level[trace.quiet] for trace, level in zip(traces, levels, strict=True)]
        seconds = sum(trace.quiet.sum() * trace.period_s for trace in traces)
        return Alarms(np.array(peaks), quiet, float(seconds) / 3600)

    def found(self, threshold: float) -> int:
        return int((self.peaks > threshold).sum())

    def false(self, threshold: float) -> int:
        """A run of frames above the threshold is one alarm."""
        return sum(
            int((np.diff(level > threshold, prepend=False) & (level > threshold)).sum())
            for level in self.quiet
        )

    @property
    def levels(self) -> Array:
        return np.asarray(np.unique(np.concatenate([self.peaks, *self.quiet])))

    @property
    def separation(self) -> float:
        """The chance that an event's peak is above a quiet frame."""
        quiet = np.sort(np.concatenate(self.quiet))
        return float(np.searchsorted(quiet, self.peaks).mean() / len(quiet))

    def threshold_for(self, per_hour: float) -> float:
        """The lowest that keeps to the rate, moved half-way up to the next event for margin."""
        levels = np.unique(np.concatenate(self.quiet))[::-1]
        lowest = levels[0]
        for level in levels[1:]:
            if self.false(level) > per_hour * self.hours:
                break
            lowest = level
        above = self.peaks[self.peaks > lowest]
        return float((lowest + above.min()) / 2 if len(above) else lowest)
