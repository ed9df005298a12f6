"""The upstream protocol: runs ViSpeak by its authors' benchmark procedure."""

from collections.abc import Sequence

from edge_agent.agent.events import Events
from edge_agent.arrays import Floats
from edge_agent.evaluation.case import Answer
from edge_agent.evaluation.protocols.protocol import Backlog, ProactiveWindow, Question, reported
from edge_agent.evaluation.video import Video
from edge_agent.export import patterns
from edge_agent.models.parts import Parts
from edge_agent.models.vispeak.network import Network
from edge_agent.models.vispeak.reference import Outcome, Procedure, run_reference
from edge_agent.models.vispeak.segments import Segment, interleave, sampled_frames

AFTER_THE_VIDEO = 100_000  # the time that upstream gives to a closing question


class Upstream:
    def __init__(self, parts: Parts, most: int) -> None:
        self._network, self._most, self._hears = Network(parts), most, parts.config.audio_tokens
        # First calls allocate and tune, which must not count as the first clip's time.
        run_reference(
            self._network, [Segment("image", 0, patterns.picture(0))], Procedure(trailing=1)
        )

    def _segments(
        self,
        video: Video,
        start: float,
        end: float | None,
        texts: Sequence[tuple[float, str]],
        track: Floats | None = None,
    ) -> list[Segment]:
        video.require(start)
        numbers = sampled_frames(video.count, video.fps, start, end, self._most)
        pictures = dict(zip(numbers, video.pictures(numbers), strict=True))
        return interleave(numbers, pictures, video.fps, texts, track)

    def _log(self, segments: Sequence[Segment], outcome: Outcome, events: Events) -> None:
        for segment, score, ms in zip(segments, outcome.scores, outcome.ms, strict=False):
            if segment.kind == "image":
                events("frame", segment.time, scores={"informative": score}, ms=ms)

    def answer(self, video: Video, question: Question, events: Events) -> Answer:
        end = video.length if question.end is None else min(question.end, video.length)
        track = video.track(question.start, end + 1) if question.sound and self._hears else None
        texts = [(max(AFTER_THE_VIDEO, end), question.prompt)]
        segments = self._segments(video, question.start, question.end, texts, track)
        procedure = Procedure("video", "lm", "last", question.trailing)
        outcome, backlog = run_reference(self._network, segments, procedure), Backlog()
        self._log(segments, outcome, events)
        backlog.add(end, sum(outcome.ms[-1].values()) / 1000)
        return reported("answer", outcome.text, end, backlog, events)

    def keep_watch(self, video: Video, window: ProactiveWindow, events: Events) -> Answer:
        segments = self._segments(video, window.start, window.end, window.texts)
        outcome = run_reference(self._network, segments, window.procedure, window.forced)
        self._log(segments, outcome, events)
        if outcome.time is None:
            return Answer()
        backlog = Backlog()
        for segment, ms in zip(segments, outcome.ms, strict=False):
            backlog.add(segment.time, sum(ms.values()) / 1000)
        return reported("proactive", outcome.text, outcome.time, backlog, events)
