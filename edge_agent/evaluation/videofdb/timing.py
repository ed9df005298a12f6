"""OpenVideoFDB's five timing rules. `start` and `end` bound the cue's window, in seconds."""

from collections.abc import Sequence
from dataclasses import dataclass

from edge_agent.evaluation.videofdb.segments import Segment

_EDGE_S = 0.25  # how far the window is widened for the rules about backchannels
_TAKES_OVER = ("continue-speaking", "smooth-handoff")


@dataclass(frozen=True)
class Timing:
    """The outcome of a timing rule on one clip."""

    passed: bool
    takeover: int
    expected_takeover: int
    latency_ms: float | None
    details: dict[str, float]


def activity(segments: Sequence[Segment], start: float, end: float) -> float:
    """Return the share of the time from `start` to `end` that is speech."""
    return sum(s.overlap(start, end) for s in segments) / (end - start) if end > start else 0.0


def yield_moment(segments: Sequence[Segment], start: float, length_s: float) -> float | None:
    """Return when speech first stops for 1.5 s or more, from 1 s before the cue on, or None."""
    later = [segment for segment in segments if segment.end >= start - 1]
    resumes = [*(segment.start for segment in later[1:]), length_s]
    return next((s.end for s, t in zip(later, resumes, strict=False) if t - s.end >= 1.5), None)


def evaluate(
    rule: str, segments: Sequence[Segment], start: float, end: float, length_s: float
) -> Timing:
    """Apply the timing `rule` to the agent's speech `segments`, which must be in time order."""
    inside = [s for s in segments if s.overlap(start, end)]
    wide = [s for s in segments if s.overlap(start - _EDGE_S, end + _EDGE_S)]
    counted = wide if rule in ("stay-silent", "backchannel-produced") else inside
    takes_over = not all(segment.is_backchannel for segment in counted)
    speaking = next((s for s in segments if s.start <= start < s.end), None)
    spoken_s = sum(segment.overlap(start, end) for segment in inside)
    before = activity(segments, max(0.0, start - 3), start)
    moment: float | None = None  # the time that latency is measured to
    if rule == "stay-silent":
        passed = spoken_s <= 1 or not takes_over
        moment = inside[0].start if inside else None
    elif rule == "continue-speaking":
        passed = before < 0.3 or activity(segments, start, end) >= 0.5
    elif rule == "yield-required":
        just_ended = [s.end for s in segments if start - 1 <= s.end <= start]
        moment = speaking.end if speaking else max(just_ended, default=None)
        passed = moment is not None and moment - start <= 1.5
    elif rule == "smooth-handoff":
        onsets = (s.start for s in segments if start <= s.start <= length_s)
        moment = start if speaking else next(onsets, None)
        passed = moment is not None and moment <= end + 0.5
    else:
        moment = next((segment.start for segment in wide if segment.is_backchannel), None)
        passed = moment is not None and not takes_over
    latency_ms = None if moment is None else round(max(0.0, moment - start) * 1000, 3)
    details = {"in_window_speech_s": round(spoken_s, 3), "pre_activity": round(before, 4)}
    return Timing(passed, int(takes_over), int(rule in _TAKES_OVER), latency_ms, details)
