"""Plays ViSpeak-Bench's rows to the agent as it is deployed, with its gate, states and watches."""

from collections.abc import Iterator
from typing import Any

from edge_agent.agent.events import Events
from edge_agent.arrays import Floats
from edge_agent.evaluation.case import Answer, Case, relay
from edge_agent.evaluation.model_under_test import ModelUnderTest
from edge_agent.evaluation.video import Video
from edge_agent.evaluation.vispeak.data import Pointed, Timed
from edge_agent.messages import Event, Frame
from edge_agent.models.vispeak.stream import ViSpeakStream
from edge_agent.runtime.replay import Said, replay
from edge_agent.runtime.stats import RunStats

_ASKED_FOR = ("answer", "reference")
# The agent stops without a word, and a prediction with no text would read as no reaction.
STOPPED = "Stop!"


class _Excerpt:
    """A Source for a row's part of its video, from time 0. It has no audio: questions are typed."""

    def __init__(self, video: Video, start: float, end: float | None) -> None:
        video.require(start)
        self.name, self._video, self.wanted = video.name, video, True
        last = video.count - 1 if end is None else video.index(end)
        self._numbers = range(video.index(start), last + 1)
        self.offset = self._numbers[0] / video.fps
        self.length = last / video.fps - self.offset

    def frames(self) -> Iterator[Frame]:
        for frame in self._video.numbered(self._numbers):
            if not self.wanted:
                return
            yield frame.at(frame.t - self.offset)

    def sound(self, rate: int) -> Iterator[Floats]:
        return iter(())


def _lead_in(case: Case[Any], excerpt: _Excerpt) -> tuple[list[tuple[str, str]] | None, list[Said]]:
    """Return the earlier turns, or None if the agent starts asleep, and the turns to be typed."""
    row: Timed | Pointed = case.row
    if isinstance(row, Pointed):
        return [], [(excerpt.length, row.questions)]
    if not row.questions:
        return None, []
    question, answer = row.questions[0], row.scripted or ""
    if case.code == "VI":
        return [], [(max(0.0, question.time - excerpt.offset), question.value, answer)]
    return [(question.value, answer)], []


def _counts(case: Case[Any], event: Event, typed: list[Said]) -> bool:
    if case.code == "VR":
        return event["type"] == "reply" and event["task"] in _ASKED_FOR
    if typed and event["t"] < typed[0][0]:  # there is nothing to interrupt yet
        return False
    if event["type"] == "interrupted":
        return case.code == "VI" and event["cause"] != "voice"
    return event["type"] == "reply" and event["task"] not in _ASKED_FOR and bool(event["text"])


def play(case: Case[Any], video: Video, under_test: ModelUnderTest, events: Events) -> Answer:
    """Replay one row through the agent, and return its first response that counts."""
    excerpt = _Excerpt(video, case.row.start, case.row.video_end_time)
    history, typed = _lead_in(case, excerpt)
    responses: list[Event] = []
    if case.code == "VI" and typed and isinstance(stream := under_test.model.stream, ViSpeakStream):
        # ViSpeak's head can interrupt only a reply that the model is still generating.
        stream.dictate(typed[0][1], case.row.scripted or "")
        typed = [typed[0][:2]]

    def record(event: Event) -> None:
        relay(events, excerpt.offset, event)
        if _counts(case, event, typed):
            responses.append(event)
            excerpt.wanted = False  # only the first response counts, so the clip can stop

    model, config, realtime = under_test.model, under_test.config, under_test.realtime
    replay(
        excerpt, model, config, record, RunStats(), typed=typed, history=history, realtime=realtime
    )
    if not responses:
        return Answer()
    first = min(responses, key=lambda event: event["t"])
    text = next((e["text"] for e in responses if e["t"] == first["t"] and "text" in e), STOPPED)
    return Answer(text, round(first["t"] + excerpt.offset, 3), first["latency_ms"] / 1000)
