"""The interface of an evaluation protocol, and the helpers that all protocols share."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from edge_agent.agent.events import Events
from edge_agent.evaluation.case import Answer
from edge_agent.evaluation.video import Video
from edge_agent.memory.recording import written
from edge_agent.messages import Frame, FrameScores, ModelOutput
from edge_agent.models.stream import Stream
from edge_agent.models.vispeak.reference import Procedure

CUE = "cue"  # the name of the watch that scores whether the cue is visible


@dataclass(frozen=True)
class Question:
    """A question asked after the video has played from `start` to `end` (None: its end)."""

    prompt: str
    start: float = 0
    end: float | None = None
    sound: bool = False
    trailing: int = 16  # ViSpeak's benchmark scripts cut its reply off after this many tokens


@dataclass(frozen=True)
class ProactiveWindow:
    """A stretch of video in which the model should speak up unprompted, once."""

    start: float
    end: float | None
    # For a model that is polled: the yes/no question, the reply's prompt, and the last poll's time.
    is_it_there: str
    what_to_say: str
    last_poll: float
    # For a model with a trained head, which decides by itself when to speak.
    procedure: Procedure
    texts: Sequence[tuple[float, str]] = ()
    forced: str | None = None


class EvalProtocol(Protocol):
    """A way to show a video to the model: to answer a question, or to wait for it to speak up."""

    def answer(self, video: Video, question: Question, events: Events) -> Answer: ...

    def keep_watch(self, video: Video, window: ProactiveWindow, events: Events) -> Answer: ...


class Backlog:
    """Simulates how far a device that skips no frame falls behind a video in real time."""

    def __init__(self) -> None:
        self._free_at = self._due = -float("inf")

    def add(self, t: float, seconds: float) -> None:
        """Add `seconds` of work that could begin at video time `t`."""
        self._due, self._free_at = t, max(self._free_at, t) + seconds

    @contextmanager
    def timing(self, t: float) -> Iterator[None]:
        """Time the block, and add it as work that could begin at video time `t`."""
        began = time.perf_counter()
        yield
        self.add(t, time.perf_counter() - began)

    @property
    def delay_s(self) -> float:
        """The seconds from when the last work could begin until it finished."""
        return round(self._free_at - self._due, 4)


def shown(outputs: Iterable[ModelOutput], t: float, events: Events) -> dict[str, float]:
    """Consume the outputs of `Stream.see`, emit a `frame` event, and return the frame's scores."""
    scores = {}
    for what in outputs:
        if isinstance(what, FrameScores):
            scores = what.scores
            events("frame", t, scores=scores, ms=what.ms)
    return scores


def show_afresh(stream: Stream, frames: Iterable[Frame], events: Events) -> None:
    """Reset the model, and show it `frames`."""
    stream.reset()
    for frame in frames:
        shown(stream.see(frame.picture, cue=True), frame.t, events)


def reported(task: str, text: str, t: float, backlog: Backlog, events: Events) -> Answer:
    """Emit a `reply` event for `text`, and return it as an Answer."""
    latency_ms = round(backlog.delay_s * 1000, 1)
    events("reply", t, task=task, text=text, by="model", latency_ms=latency_ms)
    return Answer(text, t, backlog.delay_s)


def replied(
    stream: Stream,
    opening: Iterable[ModelOutput],
    task: str,
    t: float,
    backlog: Backlog,
    events: Events,
) -> Answer:
    """Generate the rest of the reply that `opening` begins, timing its first token."""
    with backlog.timing(t):
        words = written(stream, opening)
        text = next(words, "")
    return reported(task, (text + "".join(words)).strip(), t, backlog, events)


def asked(
    stream: Stream, prompt: str, task: str, t: float, backlog: Backlog, events: Events
) -> Answer:
    """Ask the model `prompt`, and return its timed reply."""
    return replied(stream, stream.ask(prompt), task, t, backlog, events)
