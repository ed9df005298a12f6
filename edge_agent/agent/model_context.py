"""Keeps the model's cache in step with the visit, from which it can always be rebuilt."""

from collections.abc import Callable

from edge_agent.agent.requests import (
    AddFrame,
    AddTurn,
    ClearContext,
    Request,
    Result,
    SetPersona,
    Stop,
    Work,
)
from edge_agent.agent.visit import Visit

TURNS_IN_CONTEXT = 8  # exchanges that a rebuilt cache holds, and that any cache is taken to hold


class ModelContext:
    """Sends the conversation's requests, and tells their results from those that come too late."""

    def __init__(self, submit: Callable[[Request], None], persona: str) -> None:
        self._submit, self._persona = submit, persona
        self._epoch = 0
        self._visit: Visit | None = None
        self._keep_scene = True
        self.stale = False  # the cache does not match the visit
        self.has_frame = False  # the model has seen one since the cache was cleared
        self._cleared_at = -float("inf")

    def send(self, work: Work, t: float) -> None:
        self.has_frame |= isinstance(work, AddFrame)
        self._submit(Request(work, t, self._epoch))

    def begin(self, work: Work, t: float) -> None:
        """Send `work`, and ignore the results of all that was sent before it."""
        self._epoch += 1
        self.send(work, t)

    def stop(self, t: float) -> None:
        """Have the model close whatever it is writing, and ignore what it still sends."""
        self.begin(Stop(), t)

    def is_current(self, result: Result) -> bool:
        return result.request.epoch == self._epoch

    def observed(self, t: float) -> None:
        """Note that the model has seen the frame of time `t`."""
        self.has_frame |= t >= self._cleared_at

    def follow(self, visit: Visit | None) -> None:
        """Make the cache that of `visit`, from the next `rebuild` on."""
        # The encoder's state shows the last visitor, so it leaves with them.
        self._keep_scene &= self._visit is None
        self._visit, self.stale = visit, True

    def invalidate(self) -> None:
        self.stale = True

    def rebuild(self, t: float) -> None:
        """Clear the cache, and fill it with the persona and the visit's last exchanges."""
        self.stop(t)
        self.send(ClearContext(self._keep_scene), t)
        self.stale, self.has_frame, self._keep_scene = False, False, True
        self._cleared_at = t
        if self._visit is None:
            return
        if self._persona:
            self.send(SetPersona(self._persona), t)
        for turn in self._visit.exchanges[-TURNS_IN_CONTEXT:]:
            self.send(AddTurn(turn.in_reply_to, turn.text), t)
