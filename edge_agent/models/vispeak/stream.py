"""ViSpeak on a stream that has no end and no known future (docs/vispeak.md)."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence

import numpy as np

from edge_agent.arrays import Floats, Picture
from edge_agent.messages import FrameScores, ModelOutput, ReplyEnded, ReplyStarted, Token
from edge_agent.models.context import Kind, Mark
from edge_agent.models.parts import Parts
from edge_agent.models.stream import Head, Pause, Watches, no_pause
from edge_agent.models.text import Detokeniser
from edge_agent.models.vispeak.network import WINDOW, Network
from edge_agent.models.vispeak.tokens import SYSTEM_PROMPTS

_REPLY_TOKENS = 512
_SCORE = "informative"
_PAUSE = 64  # idle positions

# The hidden state before a segment's separator, and the token predicted at the separator.
_Taken = Generator[ModelOutput, None, tuple[Floats, int]]


class ViSpeakStream:
    """Interleaves frames, sound and text with the reply, and lets the head start one."""

    def __init__(self, parts: Parts) -> None:
        self.hears = parts.config.audio_tokens
        self._network = network = Network(parts)
        self.crops = not network.settings.pad_to_square
        self._tokens, self._context = network.tokens, network.context
        self._threshold = parts.config.threshold or network.threshold
        self.own_head: Head | None = Head(_SCORE, WINDOW, self._threshold)
        self._limit = min(parts.config.max_reply_tokens or _REPLY_TOKENS, parts.capacity // 4)
        self._dictated: tuple[str, list[int]] = "", []
        self._context.begin(Kind.SYSTEM)
        network.step(network.text(SYSTEM_PROMPTS["vispeak"]), (), ())
        self.reset()

    def reset(self) -> None:
        self.forget()
        # The head stays high for as long as an event lasts, and one event deserves one reply.
        self._armed = True

    def forget(self, *, keep_scene: bool = False) -> None:
        self._context.clear()
        if not keep_scene:
            self._network.vision.forget()
        self._next: list[int] = []  # the agent's tokens at the next positions; after them, silence
        self._draft: Detokeniser | None = None
        self._script: deque[int] = deque()  # what the open reply is made to say
        self._reply_start: tuple[Mark, int] | None = None  # of the last reply, and its marker
        self._window: deque[float] = deque(maxlen=WINDOW)

    def see(
        self,
        picture: Picture,
        *,
        cue: bool = False,
        watches: Watches = (),
        exact: bool = False,
        between: Pause = no_pause,
    ) -> Iterator[ModelOutput]:
        network = self._network
        hidden, token = yield from self._take(network.frame(picture, exact=exact, between=between))
        score = network.score(hidden)
        yield FrameScores({_SCORE: score}, network.time.take(), {_SCORE: hidden})
        self._armed |= score < self._threshold / WINDOW
        if self._armed and not cue:
            self._window.append(score)
        # After a silent frame the logits always favour speaking, so only the head starts a reply.
        marks_own = self._draft is not None and token in self._tokens.markers
        if sum(self._window) > self._threshold and not marks_own:
            yield from self._start(self._tokens.to_sight, "proactive")
        elif self._draft is not None:
            yield from self._follow(self._draft, token)

    def prepare(self, picture: Picture, between: Pause = no_pause) -> None:
        self._network.vision(picture, between=between)

    def hear(self, second: Floats) -> Iterator[ModelOutput]:
        _, token = yield from self._take(self._network.sound(second))
        if self._draft is not None:
            yield from self._follow(self._draft, token)
        elif token in self._tokens.markers:
            yield from self._start(token, "answer")

    def ask(self, text: str) -> Iterator[ModelOutput]:
        yield from self._take_text(text, self._limit)
        (question, script), self._dictated = self._dictated, ("", [])
        yield from self._start(self._tokens.to_text, script=script if question in text else ())

    def dictate(self, question: str, answer: str) -> None:
        """When next asked `question`, write `answer`. Unlike with `told`, it may break that off."""
        self._dictated = question, [*self._tokens.vocabulary.encode(answer), self._tokens.end]

    def told(self, question: str, answer: str) -> None:
        given = [self._tokens.to_text, *self._tokens.vocabulary.encode(answer)]
        list(self._take_text(question, len(given)))
        self._context.promote()
        self._reply_start = self._context.mark(), given[0]
        self._force(given, [self._tokens.end])

    def set_persona(self, text: str) -> None:
        segment = self._network.text(text)
        self._context.require_room(len(segment) + self._limit)
        self._context.begin(Kind.PERSONA)
        self._network.step(segment, (), ())

    def unsay(self, said: str) -> None:
        """Cut the last reply down to `said`. The frames that it ran over leave with it."""
        if self._reply_start is not None and self._context.rewind(self._reply_start[0]):
            given = [self._reply_start[1], *self._tokens.vocabulary.encode(said)]
            self._force(given, self._tokens.broken_off)

    def _force(self, given: list[int], ending: list[int]) -> None:
        self._network.step(np.repeat(self._network.idle, len(given), axis=0), given, ())
        self._next = ending

    def _take_text(self, text: str, reply: int) -> Iterator[ModelOutput]:
        segment = self._network.text(text)
        self._context.require_room(len(segment) + reply)
        if self._next == self._tokens.broken_off:
            # In training a frame always lies between a broken-off reply and the next question.
            yield from self._take(np.repeat(self._network.idle, _PAUSE, axis=0))
        yield from self._take(segment)

    def react(
        self, instruction: str, opening: str = "", aside: bool = False
    ) -> Iterator[ModelOutput]:
        return self._start(self._tokens.to_sight)

    def write(self) -> Iterator[ModelOutput]:
        """Write one token. It is paired with an idle user, so it need not wait for a frame."""
        if (draft := self._draft) is not None:
            self._network.time.take()
            token = int(self._network.step(self._network.idle, self._next).logits.argmax())
            yield from self._follow(draft, token, sum(self._network.time.take().values()))

    def stop(self) -> None:
        if self._draft is not None:
            self._next, self._draft = self._tokens.broken_off, None

    def _take(self, segment: Floats) -> _Taken:
        """Evaluate a segment: step by step while a reply runs over it, the rest as one batch."""
        if self._draft is None:
            self._context.begin(Kind.SCENE, after=len(self._next))
        hidden, done = segment[0], 0
        while (draft := self._draft) is not None:
            output = self._network.step(segment[done : done + 1], self._next)
            done += 1
            if done == len(segment):
                return hidden, int(output.logits.argmax())
            hidden = output.hidden[0]
            yield from self._follow(draft, int(output.logits.argmax()), at_once=False)
        rest = segment[done:]
        output = self._network.step(rest, self._next, (-2, -1)[-len(rest) :])
        self._next = []
        return output.hidden[0] if len(rest) > 1 else hidden, int(output.logits[-1].argmax())

    def _start(
        self,
        marker: int,
        task: str | None = None,
        *,
        at_once: bool = True,
        script: Sequence[int] = (),
    ) -> Iterator[ModelOutput]:
        """Open a reply. `task` is given when the model, not the agent, decided to speak."""
        self._context.promote()
        if self._draft is not None:
            self._context.begin(Kind.TURN)
        # A place in the middle of a segment is not one to go back to.
        self._reply_start = (self._context.mark(), marker) if at_once else None
        self._next, self._draft = [marker], Detokeniser(self._tokens.vocabulary)
        self._window.clear()
        self._armed &= marker != self._tokens.to_sight
        self._script = deque(script)
        if task is not None:
            yield ReplyStarted(task)
        if at_once:
            yield from self.write()

    def _follow(
        self, draft: Detokeniser, token: int, ms: float | None = None, *, at_once: bool = True
    ) -> Iterator[ModelOutput]:
        """Act on the token that the model chose in mid-reply."""
        tokens = self._tokens
        if self._script and not (token == tokens.to_sight and draft.ids):
            token = self._script.popleft()
        if token in tokens.markers and draft.ids:
            task = "interruption" if token == tokens.to_sight else "answer"
            yield from self._start(token, task, at_once=at_once)
        elif token in (tokens.end, tokens.pad) or len(draft.ids) >= self._limit:
            # Silence is imposed after the end token, or the model may resume an old reply.
            self._next, self._draft = [tokens.end], None
            yield ReplyEnded()
        else:
            self._next = [token]
            yield Token(draft.add(token), ms)
