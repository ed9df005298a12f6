"""Decides what the model does next. It has no thread or clock: callers pass in the time.

In order of priority:

1. The conversation, in the order in which it was asked for, with replies a token at a time.
2. A frame that is prepared because a wave or a question has begun.
3. A frame for the watches.

Both kinds of frame also pause while speech-to-text or text-to-speech runs on another thread. A
frame for the watches that has waited for PATIENCE_S is overdue. It lets one more reply begin, and
then shares the time equally with the conversation. This guarantees the watches a minimum rate.
"""

from collections import deque
from dataclasses import replace
from enum import Enum, auto

from edge_agent.agent.requests import (
    AddAudio,
    AddFrame,
    Ask,
    ClearContext,
    Generate,
    Observe,
    Prepare,
    React,
    RecallFrames,
    Request,
    Stop,
)
from edge_agent.messages import Frame

PATIENCE_S = 1.0
_STEPS_TO_START = 2  # the requests that start a reply: its frame, and its question
_WAITING_SOUND = 3  # seconds


class Verdict(Enum):
    """What a background frame does between two stages, when no request has to go first."""

    GO_ON = auto()
    WAIT = auto()
    GIVE_UP = auto()


class Scheduler:
    """Queues the model's requests. At most one frame of each kind waits, so no backlog builds."""

    def __init__(self) -> None:
        self.dropped = 0  # frames and seconds of sound that the model was too late for
        self._conversation: deque[Request] = deque()
        self._early: Request | None = None
        self._watch: Request | None = None
        # The last frame of a cancelled reply, kept because the next reply may have none of its own.
        self._spare: Request | None = None
        self._owed_since: float | None = None  # when the watches began to wait
        self._let_in = 0  # steps of a reply's start that were served ahead of overdue watches
        self._encoded: Frame | None = None  # the last frame that the encoder finished
        self._epoch = 0

    @property
    def empty(self) -> bool:
        return not (self._conversation or self._early or self._watch)

    def submit(self, request: Request, now: float) -> None:
        """Queue `request`, and drop the waiting ones that it supersedes."""
        work = request.work
        if isinstance(work, Observe):
            self.dropped += self._watch is not None
            self._watch = request
            self._owed_since = now if self._owed_since is None else self._owed_since
        elif isinstance(work, Prepare):
            self._early = request
        else:
            self._make_way_for(request)
            self._conversation.append(request)
            self._epoch = request.epoch

    def _make_way_for(self, request: Request) -> None:
        work, waiting = request.work, self._conversation
        if isinstance(work, Ask | React | AddFrame):
            self._early = None  # the reply has begun, so preparing a frame gains nothing
            if isinstance(work, AddFrame):
                self._drop([old for old in waiting if old is self._spare])
        elif isinstance(work, AddAudio):
            sound = [old for old in waiting if isinstance(old.work, AddAudio)]
            self._drop(sound[: 1 - _WAITING_SOUND])
        elif isinstance(work, ClearContext):
            # A clear that drops the scene must not be replaced by a later one that keeps it.
            wipes = [old for old in waiting if old.work == ClearContext()]
            self._conversation, self._early = deque(wipes[:1] if work.keep_scene else ()), None
        elif isinstance(work, Stop):
            frames = [old for old in waiting if isinstance(old.work, AddFrame)]
            self._drop(frames[:-1])
            self._spare = frames[-1] if frames else None
            replies = Ask | React | RecallFrames | Generate | Stop
            kept = (old for old in self._conversation if not isinstance(old.work, replies))
            self._conversation = deque(kept)

    def _drop(self, late: list[Request]) -> None:
        kept = (old for old in self._conversation if not any(old is gone for gone in late))
        self._conversation = deque(kept)
        self.dropped += len(late)

    def _overdue(self, now: float) -> bool:
        return self._owed_since is not None and now - self._owed_since >= PATIENCE_S

    def _watches_go_first(self, now: float) -> bool:
        reply_waits = any(isinstance(old.work, Ask | React) for old in self._conversation)
        return self._overdue(now) and (self._let_in >= _STEPS_TO_START or not reply_waits)

    def _next_in_conversation(self, now: float) -> Request:
        request = self._conversation.popleft()
        work = request.work
        self._let_in += isinstance(work, AddFrame | Ask | React) and self._overdue(now)
        if work == ClearContext() or isinstance(work, RecallFrames):
            self._encoded = None
        elif isinstance(work, AddFrame):
            if self._encoded is not None and self._encoded.t >= work.since:
                return replace(request, work=AddFrame(self._encoded), t=self._encoded.t)
            # The new frame may be a crop, which cannot replace any other frame.
            self._encoded = None
        return request

    def take(self, now: float, *, busy: bool) -> Request | None:
        """Return the next request to begin. `busy` says that other threads need the processor."""
        if not (self._watch and self._watches_go_first(now)):
            if self._conversation:
                return self._next_in_conversation(now)
            if busy:
                return None
            if self._early:
                early, self._early = self._early, None
                return early
        watch, self._watch = self._watch, None
        return watch

    def between(self, frame: Request, now: float, *, busy: bool, served: bool) -> Request | Verdict:
        """Return the request to serve before the next stage of `frame`, or a Verdict.

        `served` is True once the conversation has had as much time as the last stage took.
        """
        assert isinstance(frame.work, Observe | Prepare)
        early, pressing = isinstance(frame.work, Prepare), self._watches_go_first(now)
        if pressing and served:
            return Verdict.GO_ON
        if not self._conversation:
            return Verdict.WAIT if busy and not pressing else Verdict.GO_ON
        work = self._conversation[0].work
        # These need the encoder.
        if isinstance(work, AddFrame | RecallFrames) or work == ClearContext():
            wanted = isinstance(work, AddFrame) and self._is_for(work, frame.work.frame)
            return Verdict.GO_ON if wanted or pressing else Verdict.GIVE_UP
        if early and isinstance(work, Ask | React):  # the reply is about this very frame
            return Verdict.GO_ON
        return self._next_in_conversation(now)

    def _is_for(self, show: AddFrame, begun: Frame) -> bool:
        """Return True if finishing the `begun` frame is the quickest way to serve `show`."""
        ready = self._encoded is not None and self._encoded.t >= show.since
        return not ready and (begun is show.frame or begun.t >= show.since)

    def put_back(self, rest: Request) -> None:
        """Queue what is left of a Generate, unless its reply has been cancelled meanwhile."""
        if rest.epoch == self._epoch:
            self._conversation.appendleft(rest)

    def finished(self, frame: Request, now: float, *, given_up: bool) -> None:
        """Note that a request is over. Requeue a cancelled Observe, unless a newer one waits."""
        if isinstance(frame.work, Observe | Prepare) and not given_up:
            self._encoded = frame.work.frame
        if not isinstance(frame.work, Observe):
            return
        if not given_up:
            self._owed_since, self._let_in = now if self._watch else None, 0
        elif self._watch is None:
            self._watch = frame
        else:
            self.dropped += 1
