"""Scores frames and finds alerts. An observer is told nothing of visits or of what is said."""

from collections.abc import Callable, Iterable

from edge_agent.agent.observation import Observation
from edge_agent.messages import Frame, FrameScores, ModelOutput
from edge_agent.models.stream import Pause, Stream, no_pause
from edge_agent.observer.watches import WatchTrigger


def _scores(seen: Iterable[ModelOutput], on_output: Callable[[ModelOutput], None]) -> FrameScores:
    """Consume a frame's outputs. Return its scores, and pass every other output to `on_output`."""
    all_scored = []
    for what in seen:
        if isinstance(what, FrameScores):
            all_scored.append(what)
        else:
            on_output(what)
    (scored,) = all_scored
    return scored


class WatchObserver:
    """Scores a frame against the watches' questions, in two stages.

    The first reuses what it can of earlier frames. If that leaves a score too near its threshold to
    be sure of, the frame is scored again with no reuse, and that score counts.
    """

    def __init__(self, stream: Stream, trigger: WatchTrigger) -> None:
        self._stream, self._trigger = stream, trigger

    def observe(self, frame: Frame, between: Pause = no_pause) -> Observation:
        scored = self._look(frame, between, exact=False)
        ms = scored.ms
        if self._trigger.in_doubt(frame.t, scored.scores, scored.drift):
            scored = self._look(frame, between, exact=True)
            ms = {stage: round(first + scored.ms[stage], 2) for stage, first in ms.items()}
        alerts, remarks = self._trigger.update(frame.t, scored.scores)
        return Observation(
            scored.scores, ms, alerts, remarks, self._trigger.suspicious, self._trigger.rests_until
        )

    def _look(self, frame: Frame, between: Pause, *, exact: bool) -> FrameScores:
        watches = self._trigger.questions
        seen = self._stream.see(frame.picture, watches=watches, exact=exact, between=between)
        return _scores(seen, lambda _: None)


class HeadObserver:
    """Scores frames with a model's trained head.

    The head reads the model's one stream, and starts replies in it by itself.
    """

    def __init__(self, stream: Stream, on_output: Callable[[ModelOutput], None]) -> None:
        """`on_output` is given each reply and token that a frame triggers, as it is generated."""
        self._stream, self._on_output = stream, on_output

    def observe(self, frame: Frame, between: Pause = no_pause) -> Observation:
        scored = _scores(self._stream.see(frame.picture, between=between), self._on_output)
        return Observation(scored.scores, scored.ms)
