"""The live agent's memory of one visit. It is held in RAM only, and goes when the visitor does."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from edge_agent.arrays import Floats, Picture
from edge_agent.config.memory import MemoryConfig
from edge_agent.memory import search
from edge_agent.memory.keyframes import KeyFrames, Moment
from edge_agent.messages import ModelOutput, Token
from edge_agent.models.stream import Pause, Stream, Watches, no_pause

_TURNS_KEPT, _TURNS_IN_CONTEXT = 200, 8
_STREAM_IN_CONTEXT = 30  # frames that a model with a head of its own is sure to hold still
_LONGEST_QUOTE = 300  # characters
_MATCH = 0.3  # of a question's words, for a turn to be the one that is meant
_WHO = r"(I|we|he|she|they|the (person|man|woman))"
_ABOUT_THE_PAST = re.compile(
    rf"\b(earlier|previously|(moment|second|minute|while)s? ago|just now|so far|remember|"
    rf"happened|at (first|the start|the beginning)|(did|was|were|had) {_WHO}|"
    rf"{_WHO} (just )?(showed|held|had|was|were|wore|said|told|asked)|before\W*$)(?!\w)",
    re.I,
)
_FIRST = re.compile(r"\b(first|start|beginning|arrived|came)\b", re.I)


@dataclass
class _Turn:
    t: float
    question: str
    answer: str = ""


class FrameRecall:
    """A stream that brings earlier frames and turns back when a question is about the past.

    Captions would cost seconds a frame, so a frame is known by what was said while it was shown.
    Time is counted in frames.
    """

    def __init__(self, stream: Stream, config: MemoryConfig) -> None:
        self._stream, self._config = stream, config
        self.hears, self.crops, self.own_head = stream.hears, stream.crops, stream.own_head
        self.holds = _STREAM_IN_CONTEXT if stream.own_head else 1  # newest frames, unaided
        self._clear()

    def _clear(self) -> None:
        self._frames = KeyFrames(self._config.visit_frames)
        self._turns: deque[_Turn] = deque(maxlen=_TURNS_KEPT)
        self._now = 0
        self._answering = False

    def note(self, picture: Picture) -> None:
        """Remember a frame without showing it to the model."""
        self._now += 1
        if self._config.enabled:
            self._frames.offer(self._now, picture)

    def see(
        self,
        picture: Picture,
        *,
        cue: bool = False,
        watches: Watches = (),
        exact: bool = False,
        between: Pause = no_pause,
    ) -> Iterator[ModelOutput]:
        if not exact:  # that is a second look at the same frame
            self.note(picture)
        seen = self._stream.see(picture, cue=cue, watches=watches, exact=exact, between=between)
        return self._noting(seen)

    def prepare(self, picture: Picture, between: Pause = no_pause) -> None:
        self._stream.prepare(picture, between)

    def hear(self, second: Floats) -> Iterator[ModelOutput]:
        return self._noting(self._stream.hear(second))

    def ask(self, text: str) -> Iterator[ModelOutput]:
        prompt = text
        if self._config.enabled and _ABOUT_THE_PAST.search(text):
            turn = self._turn_meant(text)
            for moment in self._moments_meant(text, turn):
                yield from self._stream.see(moment.decode(), cue=True, exact=True)
            if turn and all(turn is not new for new in list(self._turns)[-_TURNS_IN_CONTEXT:]):
                asked, answered = turn.question[:_LONGEST_QUOTE], turn.answer[:_LONGEST_QUOTE]
                prompt = f'Earlier I said "{asked}" and you said "{answered}". {text}'
        self._turns.append(_Turn(self._now, text))
        self._answering = True
        yield from self._noting(self._stream.ask(prompt))

    def react(
        self, instruction: str, opening: str = "", aside: bool = False
    ) -> Iterator[ModelOutput]:
        self._answering = False
        return self._stream.react(instruction, opening, aside)

    def write(self) -> Iterator[ModelOutput]:
        return self._noting(self._stream.write())

    def stop(self) -> None:
        self._stream.stop()

    def unsay(self, said: str) -> None:
        if self._answering:
            self._turns[-1].answer = said
        self._stream.unsay(said)

    def told(self, question: str, answer: str) -> None:
        self._answering = False
        self._turns.append(_Turn(self._now, question, answer))
        self._stream.told(question, answer)

    def forget(self, *, keep_scene: bool = False) -> None:
        self._clear()
        self._stream.forget(keep_scene=keep_scene)

    def reset(self) -> None:
        self._clear()
        self._stream.reset()

    def _noting(self, outputs: Iterator[ModelOutput]) -> Iterator[ModelOutput]:
        for what in outputs:
            if self._answering and isinstance(what, Token):
                self._turns[-1].answer = (self._turns[-1].answer + what.text)[:_LONGEST_QUOTE]
            yield what

    def _turn_meant(self, text: str) -> _Turn | None:
        if not self._turns:
            return None
        said = [f"{turn.question} {turn.answer}" for turn in self._turns]
        scores = search.word_scores(_ABOUT_THE_PAST.sub(" ", text), said)
        return self._turns[int(scores.argmax())] if scores.max() >= _MATCH else None

    def _moments_meant(self, text: str, turn: _Turn | None) -> list[Moment]:
        """None that the model still holds, so a scene that has not changed costs nothing."""
        moments = self._frames.moments
        gone = [m for m in moments if max(end for _, end in m.spans) <= self._now - self.holds]
        gone = [moment for moment in gone if moment is not self._frames.current]
        if gone and (turn or _FIRST.search(text)):
            meant = search.nearest(moments, turn.t if turn else 0)
            return [meant] if meant in gone else []
        return search.spread(gone, max(1, self._config.recalled // 2)) if gone else []
