"""The papers' protocol for a model with no trained head: show it frames, and poll each second."""

import itertools

from edge_agent.agent.events import Events
from edge_agent.errors import InputError
from edge_agent.evaluation.case import Answer
from edge_agent.evaluation.protocols.protocol import (
    CUE,
    Backlog,
    ProactiveWindow,
    Question,
    asked,
    show_afresh,
    shown,
)
from edge_agent.evaluation.video import Video
from edge_agent.models.stream import Stream
from edge_agent.models.vispeak.segments import sampled_frames

_POSITIONS_A_FRAME, POSITIONS_FOR_TEXT = 67, 2048


class Polled:
    def __init__(self, stream: Stream, most: int, positions: int) -> None:
        room = (positions - min(POSITIONS_FOR_TEXT, positions // 2)) // _POSITIONS_A_FRAME
        if most > room:
            raise InputError(
                f"{most} frames do not fit in the model's {positions} positions; "
                f"give --frames {room} or fewer"
            )
        self._stream, self._most = stream, most

    def _show(self, video: Video, numbers: list[int], events: Events) -> None:
        show_afresh(self._stream, video.numbered(numbers), events)

    def answer(self, video: Video, question: Question, events: Events) -> Answer:
        video.require(question.start)
        numbers = sampled_frames(video.count, video.fps, question.start, question.end, self._most)
        self._show(video, sorted(set(numbers))[-self._most :], events)
        t = video.length if question.end is None else min(question.end, video.length)
        return asked(self._stream, question.prompt, "answer", t, Backlog(), events)

    def keep_watch(self, video: Video, window: ProactiveWindow, events: Events) -> Answer:
        """Poll the model once a second, and return its reply at the first yes.

        A poll adds its frame to the context, and its question is then removed. The answer is yes
        when the model ranks "Yes" above "No" as the first word of its reply.
        """
        video.require(window.start)
        backlog, numbers = Backlog(), [video.index(window.start)]
        with backlog.timing(window.start):
            self._show(video, numbers, events)
        polls = itertools.takewhile(
            lambda t: t <= window.last_poll, itertools.count(window.start + 1)
        )
        times = [t for t in polls if t - 1 < video.length]
        due = [video.index(t) for t in times]
        for t, number, picture in zip(times, due, video.pictures(due), strict=True):
            with backlog.timing(t):
                # Drop half the frames, so that the context is seldom rebuilt.
                if len(numbers) >= self._most:
                    numbers = numbers[1::2]
                    self._show(video, numbers, events)
                numbers.append(number)
                seen = self._stream.see(picture, cue=True, watches=[(CUE, window.is_it_there)])
                scores = shown(seen, t, events)
            if scores[CUE] > 0.5:
                return asked(self._stream, window.what_to_say, "proactive", t, backlog, events)
        return Answer()
