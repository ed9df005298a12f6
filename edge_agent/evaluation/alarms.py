"""Counts the detections and false alarms that a threshold would give on labelled clips."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_agent.arrays import Array, Floats
from edge_agent.evaluation.clips import REPLY_LATE_S
from edge_agent.evaluation.labels import Label
from edge_agent.timing import SLACK_S

_BEFORE_S = 0.3  # a margin before each event, since labels are not exact


@dataclass(frozen=True)
class Trace:
    """One watch's hidden states for the sampled frames of one clip, with the clip's events."""

    name: str
    times: Array
    hidden: Floats
    events: Sequence[Label]
    period_s: float

    @property
    def quiet(self) -> Array:
        """A mask of the negative frames: those before any event, which may outlast its label."""
        return np.asarray(
            self.times < min((e.start for e in self.events), default=np.inf) - _BEFORE_S
        )

    @property
    def clear(self) -> Array:
        """A mask of the positive frames: each event's second half, or the frame nearest to it."""
        chosen = np.zeros(len(self.times), bool)
        for event in self.events:
            middle = (event.start + event.end) / 2
            inside = (self.times >= middle) & (self.times < event.end)
            inside[np.argmin(np.abs(self.times - middle))] |= not inside.any()
            chosen |= inside
        return chosen


@dataclass(frozen=True)
class Alarms:
    """A watch's scores on labelled clips, split into events and quiet time."""

    peaks: Array  # each event's highest score while a reply would be in time
    quiet: list[Array]  # the scores before any event, clip by clip
    hours: float

    @staticmethod
    def of(traces: Sequence[Trace], levels: Sequence[Array]) -> "Alarms":
        """Build from `traces` and their `levels`: one array of per-frame scores for each trace."""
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
        """Return the number of events whose peak is above `threshold`."""
        return int((self.peaks > threshold).sum())

    def false(self, threshold: float) -> int:
        """Return the number of false alarms. A run of frames above `threshold` counts once."""
        return sum(
            int((np.diff(level > threshold, prepend=False) & (level > threshold)).sum())
            for level in self.quiet
        )

    @property
    def levels(self) -> Array:
        """Every distinct score, in ascending order."""
        return np.asarray(np.unique(np.concatenate([self.peaks, *self.quiet])))

    @property
    def separation(self) -> float:
        """The probability that an event's peak is above a quiet frame's score (the ROC AUC)."""
        quiet = np.sort(np.concatenate(self.quiet))
        return float(np.searchsorted(quiet, self.peaks).mean() / len(quiet))

    def threshold_for(self, per_hour: float) -> float:
        """Return a threshold that gives at most `per_hour` false alarms an hour.

        It is the lowest such threshold, moved half-way up to the next event's peak for margin.
        """
        levels = np.unique(np.concatenate(self.quiet))[::-1]
        lowest = levels[0]
        for level in levels[1:]:
            if self.false(level) > per_hour * self.hours:
                break
            lowest = level
        above = self.peaks[self.peaks > lowest]
        return float((lowest + above.min()) / 2 if len(above) else lowest)
