"""Scores frames and finds alerts. An observer is told nothing of visits or of what is said."""

from collections.abc import Callable, Iterable

from edge_agent.agent.observation import Observation
from edge_agent.messages import Frame, FrameScores, ModelOutput
from edge_agent.models.stream import Pause, Stream, no_pause
from edge_agent.observer.watches import WatchTrigger


def _scores(seen: Iterable[ModelOutput], spoke: Callable[[ModelOutput], None]) -> FrameScores:
    """Consume a frame's outputs. Return its scores, and pass every other output to `spoke`."""
    saws = []
    for what in seen:
        if isinstance(what, FrameScores):
            saws.append(what)
        else:
            spoke(what)
    (saw,) = saws
    return saw


class WatchObserver:
    """Scores a frame against the watches' questions, in two stages.

    The first reuses what it can of earlier frames. If that leaves a score too near its threshold to
    be sure of, the frame is scored again with no reuse, and that score counts.
    """

    def __init__(self, stream: Stream, trigger: WatchTrigger) -> None:
        self._stream, self._trigger = stream, trigger

    def observe(self, frame: Frame, between: Pause = no_pause) -> Observation:
        saw = self._look(frame, between, exact=False)
        ms = saw.ms
        if self._trigger.in_doubt(frame.t, saw.scores, saw.drift):
            saw = self._look(frame, between, exact=True)
            ms = {stage: round(first + saw.ms[stage], 2) for stage, first in ms.items()}
        alerts, remarks = self._trigger.update(frame.t, saw.scores)
        return Observation(saw.scores, ms, alerts, remarks, self._trigger.suspicious)

    def _look(self, frame: Frame, between: Pause, *, exact: bool) -> FrameScores:
        watches = self._trigger.questions
        seen = self._stream.see(frame.picture, watches=watches, exact=exact, between=between)
        return _scores(seen, lambda _: None)


class HeadObserver:
    """Scores frames with a model's trained head.

    The head reads the model's one stream, and starts replies in it by itself.
    """

    def __init__(self, stream: Stream, spoke: Callable[[ModelOutput], None]) -> None:
        """`spoke` is called with each reply and token that a frame triggers, as it is generated."""
        self._stream, self._spoke = stream, spoke

    def observe(self, frame: Frame, between: Pause = no_pause) -> Observation:
        saw = _scores(self._stream.see(frame.picture, between=between), self._spoke)
        return Observation(saw.scores, saw.ms)
