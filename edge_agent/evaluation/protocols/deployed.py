"""The deployed protocol: the model has what the kiosk gives it, recent frames and visit memory."""

import itertools
import math

from edge_agent.agent.events import Events
from edge_agent.agent.language import load_language
from edge_agent.agent.requests import RecallFrames
from edge_agent.agent.visit import Turn, Visit
from edge_agent.config.memory import MemoryConfig
from edge_agent.evaluation.case import Answer
from edge_agent.evaluation.protocols.protocol import (
    CUE,
    Backlog,
    ProactiveWindow,
    Question,
    asked,
    replied,
    shown,
)
from edge_agent.evaluation.video import Video
from edge_agent.memory.frame_recall import FrameRecall
from edge_agent.messages import ReplyStarted
from edge_agent.models.stream import SAMPLE_RATE, Stream
from edge_agent.responders.recall import RecallResponder


class Deployed:
    def __init__(self, stream: Stream, config: MemoryConfig) -> None:
        self._stream, self._recall = stream, FrameRecall(stream, config)

    def answer(self, video: Video, question: Question, events: Events) -> Answer:
        video.require(question.start)
        stream = self._stream
        end = video.length if question.end is None else min(question.end, video.length)
        times = [end - back for back in range(math.floor(end - question.start), -1, -1)]
        held_from = times[-self._recall.holds :][0]
        track = video.track(held_from, end) if question.sound and stream.hears else None
        stream.reset()
        self._recall.clear()
        for t, picture in zip(times, video.pictures([video.index(t) for t in times]), strict=True):
            self._recall.note(t, picture)
            if t < held_from:  # it would have left the model's context by the time of the question
                continue
            shown(stream.see(picture), t, events)
            at = round(t * SAMPLE_RATE)
            if track is not None and at + SAMPLE_RATE <= len(track):
                list(stream.hear(track[at : at + SAMPLE_RATE]))
            stream.stop()  # only its answer to the question counts
        backlog, asks = Backlog(), Turn(end, "visitor", question.prompt)
        reply = RecallResponder().respond(Visit(question.start, load_language()), asks)
        with backlog.timing(end):
            for wanted in reply.frames if reply else ():
                assert isinstance(wanted, RecallFrames)
                for moment in self._recall.recall(wanted.around):
                    list(stream.see(moment.decode(), cue=True, exact=True))
        return asked(stream, question.prompt, "answer", end, backlog, events)

    def keep_watch(self, video: Video, window: ProactiveWindow, events: Events) -> Answer:
        """Return the first unprompted reply, from a watch on each frame or from a trained head."""
        video.require(window.start)
        stream, backlog = self._stream, Backlog()
        stream.reset()
        for _, text in window.texts if stream.own_head else ():
            stream.told(text, "")
        last = min(window.last_poll, video.length)
        times = list(itertools.takewhile(lambda t: t <= last, itertools.count(window.start + 1)))
        for t, picture in zip(times, video.pictures([video.index(t) for t in times]), strict=True):
            with backlog.timing(t):
                seen = list(stream.see(picture, watches=[(CUE, window.is_it_there)]))
            scores = shown(seen, t, events)
            if any(isinstance(what, ReplyStarted) for what in seen):
                return replied(stream, seen, "proactive", t, backlog, events)
            if scores.get(CUE, 0) > 0.5:
                return asked(stream, window.what_to_say, "proactive", t, backlog, events)
        return Answer()
