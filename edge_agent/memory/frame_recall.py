"""Keeps key frames of one visit, in RAM only, for questions about what happened earlier."""

from collections import deque

from edge_agent.arrays import Picture
from edge_agent.config.memory import MemoryConfig
from edge_agent.memory import search
from edge_agent.memory.keyframes import KeyFrames, Moment
from edge_agent.models.stream import Stream

_STREAM_IN_CONTEXT = 30  # recent frames that a model with a trained head is sure to have in context


class FrameRecall:
    """Remembers a visit's key frames, and picks those to show the model again."""

    def __init__(self, stream: Stream, config: MemoryConfig) -> None:
        self._config = config
        # How many of the newest frames the model has in context.
        self.holds = _STREAM_IN_CONTEXT if stream.own_head else 1
        self.clear()

    def clear(self) -> None:
        self._frames = KeyFrames(self._config.visit_frames)
        self._held: deque[float] = deque(maxlen=self.holds)

    def note(self, t: float, picture: Picture) -> None:
        """Remember a frame, if it shows something new."""
        if self._config.enabled:
            self._held.append(max([t, *self._held]))
            self._frames.offer(self._held[-1], picture)

    def recall(self, around: float | None) -> list[Moment]:
        """Return the key frame nearest the time `around`, or a few from all over the visit.

        Frames still in the model's context are left out, so an unchanged scene costs nothing.
        """
        moments = self._frames.moments
        gone = [m for m in moments if max(end for _, end in m.spans) < self._held[0]]
        gone = [moment for moment in gone if moment is not self._frames.current]
        if not gone:
            return []
        if around is None:
            return search.spread(gone, max(1, self._config.recalled // 2))
        meant = search.nearest(moments, around)
        return [meant] if meant in gone else []
