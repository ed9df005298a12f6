"""Questions put to the model as the kiosk holds it: the newest frames, and a visit's memory."""

import itertools
import math

from edge_agent.agent.events import Events
from edge_agent.bench.case import Answer
from edge_agent.bench.video import Video
from edge_agent.bench.viewers.viewer import CUE, Backlog, Question, Vigil, asked, replied, shown
from edge_agent.config.memory import MemoryConfig
from edge_agent.memory.visit import Remembering
from edge_agent.models.stream import SAMPLE_RATE, Began, Stream


class Deployed:
    def __init__(self, stream: Stream, config: MemoryConfig) -> None:
        self._stream = Remembering(stream, config)

    def answer(self, video: Video, question: Question, events: Events) -> Answer:
        video.require(question.start)
        stream = self._stream
        end = video.length if question.end is None else min(question.end, video.length)
        times = [end - back for back in range(math.floor(end - question.start), -1, -1)]
        held_from = times[-stream.holds :][0]
        track = video.track(held_from, end) if question.sound and stream.hears else None
        stream.reset()
        for t, picture in zip(times, video.pictures([video.index(t) for t in times]), strict=True):
            if t < held_from:  # it would have left the model's context by the time of the question
                stream.note(picture)
                continue
            shown(stream.see(picture), t, events)
            at = round(t * SAMPLE_RATE)
            if track is not None and at + SAMPLE_RATE <= len(track):
                list(stream.hear(track[at : at + SAMPLE_RATE]))
            stream.stop()  # only its answer to the question counts
        return asked(stream, question.prompt, "answer", end, Backlog(), events)

    def keep_watch(self, video: Video, vigil: Vigil, events: Events) -> Answer:
        """As a watch does: on each new frame alone, or by the model's own head."""
        video.require(vigil.start)
        stream, backlog = self._stream, Backlog()
        stream.reset()
        for _, text in vigil.texts if stream.own_head else ():
            stream.told(text, "")
        last = min(vigil.last_poll, video.length)
        times = list(itertools.takewhile(lambda t: t <= last, itertools.count(vigil.start + 1)))
        for t, picture in zip(times, video.pictures([video.index(t) for t in times]), strict=True):
            with backlog.timing(t):
                seen = list(stream.see(picture, watches=[(CUE, vigil.is_it_there)]))
            scores = shown(seen, t, events)
            if any(isinstance(what, Began) for what in seen):
                return replied(stream, seen, "proactive", t, backlog, events)
            if scores.get(CUE, 0) > 0.5:
                return asked(stream, vigil.what_to_say, "proactive", t, backlog, events)
        return Answer()
