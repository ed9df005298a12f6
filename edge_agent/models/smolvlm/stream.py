"""SmolVLM as a stream.

The cache holds the conversation so far, then a user turn that is kept open with the newest frame
in it. A question therefore costs only its own tokens, and the next frame takes the last one's
place without moving anything.
"""

import re
from collections import deque
from collections.abc import Iterator

import numpy as np

from edge_agent.arrays import Floats, Picture
from edge_agent.backends.llama_batch import MOST_OUTPUTS
from edge_agent.models.bundle import TOKENIZER
from edge_agent.models.context import Context, Kind, Mark
from edge_agent.models.guard import Varying
from edge_agent.models.parts import Parts
from edge_agent.models.smolvlm.settings import Settings, Template
from edge_agent.models.stream import Ended, Happening, Head, Saw, Watches, Wrote
from edge_agent.models.text import Draft, Vocabulary
from edge_agent.models.unchanged import Lookout
from edge_agent.timing import Stopwatch

_REPLY_TOKENS = 96
_REACTION_LETTERS = 24  # a reaction ends with the sentence that reaches this length
_QUESTIONS_MAY_FILL = 0.25  # of the cache, in one pass
_SENTENCE_END = re.compile(r"[^\d\s][.!?][\"')]?$")


class SmolStream:
    hears = crops = False
    own_head: Head | None = None

    def __init__(self, parts: Parts) -> None:
        self._embed = parts.embed
        self._settings = parts.bundle.settings(Settings)
        self._vocabulary = Vocabulary(parts.bundle.file(TOKENIZER))
        self._template = Template(self._vocabulary)
        self._vision, self._head = Varying(parts.graph("vision")), parts.graph("head")
        fitted = parts.bundle.manifest.calibrations.values()
        self._fitted = {fit.question: parts.graph(fit.part) for fit in fitted if fit.part != "head"}
        self._context = Context(parts.decoder, parts.capacity)
        self._limit = min(parts.config.max_reply_tokens or _REPLY_TOKENS, parts.capacity // 4)
        self._time = Stopwatch()
        self._look = Lookout(self._encode, self._time, skip=parts.config.skip_unchanged)
        self._context.begin(Kind.SYSTEM)
        self._context.extend(self._embed(self._template.start), ())
        self.reset()

    def reset(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._context.clear()
        self._look.forget()
        self._time.take()
        self._seen: tuple[Floats, Watches, Saw] | None = None  # the last frame
        self._in_turn = False  # whether the cache ends in an open user turn
        self._replaceable = 0  # the positions of a last frame that nobody has asked about
        self._unevaluated: list[int] = []  # these ride along with the next batch
        self._draft: Draft | None = None
        self._quoted = False
        self._reply_start: Mark | None = None  # of the last reply, if it is remembered
        self._aside: tuple[int, int] | None = None  # the turn's length and `_replaceable` before it
        self._held: deque[Happening] = deque()  # written early, to make way for a frame

    def see(
        self, picture: Picture, *, cue: bool = False, watches: Watches = ()
    ) -> Iterator[Happening]:
        # A chat cannot take a frame in the middle of a reply.
        while self._draft is not None:
            self._held.extend(self._next_token(self._draft))
        tokens, watches = self._look(picture), tuple(watches)
        if self._replaceable and not cue and self._seen:
            old_tokens, old_watches, saw = self._seen
            if tokens is old_tokens and watches == old_watches:  # it is in the cache, and scored
                yield Saw(saw.scores, dict.fromkeys(saw.ms, 0.0) | self._time.take(), saw.hidden)
                return
        template = self._template
        frame = np.concatenate(
            [self._embed(template.before_frame), tokens, self._embed(template.after_frame)]
        )
        self._context.retract(self._replaceable)
        self._replaceable = 0 if cue else len(frame)
        batch = np.concatenate([self._embed(self._open_turn()), frame])
        with self._time("decoder"):
            states = self._answers(batch, [question for _, question in watches])
        scores, hidden = {}, {}
        for (name, question), state in zip(watches, states, strict=True):
            with self._time("head"):
                scores[name] = float(self._fitted.get(question, self._head)(state[None])[0, 0])
            hidden[name] = state
        saw = Saw(scores, self._time.take(), hidden)
        self._seen = tokens, watches, saw
        yield saw

    def hear(self, second: Floats) -> Iterator[Happening]:
        return iter(())

    def ask(self, text: str) -> Iterator[Happening]:
        return self._reply(text, None)

    def react(
        self, instruction: str, opening: str = "", aside: bool = False
    ) -> Iterator[Happening]:
        # After an opening quotation mark the model speaks to the visitor, not about them.
        return self._reply(instruction, opening, aside)

    def write(self) -> Iterator[Happening]:
        if self._held:
            yield self._held.popleft()
        elif self._draft is not None:
            yield from self._next_token(self._draft)

    def stop(self) -> None:
        self._held.clear()
        if self._draft is not None:
            self._close()

    def unsay(self, said: str) -> None:
        if self._reply_start is not None and self._context.rewind(self._reply_start):
            self._unevaluated = self._vocabulary.encode(f" {said}") + self._template.after_reply
            self._in_turn, self._replaceable = False, 0

    def told(self, question: str, answer: str) -> None:
        asked, given = self._turn(question), self._vocabulary.encode(f" {answer}")
        self._context.require_room(len(asked) + len(given))
        self._context.extend(self._embed(self._open_turn() + asked + given), ())
        self._reply_start = self._context.mark(back=len(given))
        self._in_turn, self._replaceable = False, 0
        self._unevaluated = list(self._template.after_reply)

    def _turn(self, text: str) -> list[int]:
        # The chat format has a space after "User:" unless a frame follows.
        return self._question(text if self._in_turn else f" {text}")

    def _reply(self, text: str, opening: str | None, aside: bool = False) -> Iterator[Happening]:
        fixed = [] if opening is None else self._template.quote + self._vocabulary.encode(opening)
        question = self._turn(text) + fixed
        self._context.require_room(len(question) + self._limit)
        self._aside = (
            (self._context.newest_length, self._replaceable) if aside and self._in_turn else None
        )
        self._unevaluated = self._open_turn() + question
        self._in_turn, self._replaceable, self._quoted = False, 0, opening is not None
        self._draft = Draft(self._vocabulary, opening or "")
        first = list(self._next_token(self._draft))
        self._reply_start = None if self._aside else self._context.mark(back=len(fixed))
        return iter(first)

    def _question(self, text: str) -> list[int]:
        return self._vocabulary.encode(text) + self._template.after_question

    def _encode(self, picture: Picture) -> Floats:
        with self._time("preprocess"):
            pixels = self._settings.pixels(picture)
        with self._time("encoder"):
            return self._vision(pixels)

    def _answers(self, batch: Floats, questions: list[str]) -> list[Floats]:
        """Evaluate `batch`, and in the same pass each question as if it alone came next."""
        passes, room = [list[Floats]()], self._context.capacity * _QUESTIONS_MAY_FILL
        for asked in (self._embed(self._question(question)) for question in questions):
            full = len(passes[-1]) == MOST_OUTPUTS or sum(map(len, passes[-1])) + len(asked) > room
            if passes[-1] and full:
                passes.append([])
            passes[-1].append(asked)
        states: list[Floats] = []
        for branches in passes:
            # Copies, since each row is the tail of a row of logits, which it would keep alive.
            states += list(self._context.extend(batch, (), branches).hidden.copy())
            batch = batch[:0]
        return states

    def _open_turn(self) -> list[int]:
        """The tokens that must come before a user's content."""
        if self._in_turn:
            return []
        self._in_turn = True
        closing, self._unevaluated = self._unevaluated, []
        self._context.begin(Kind.TURN, after=len(closing))
        return closing + self._template.user

    def _next_token(self, draft: Draft) -> Iterator[Happening]:
        with self._time("token"):
            logits = self._context.extend(self._embed(self._unevaluated)).logits
            token = int(logits[0].argmax())
        ms = self._time.take()["token"]
        self._unevaluated = []
        over = token == self._template.end
        if not over:
            self._unevaluated = [token]
            text = draft.add(token)
            if self._quoted and '"' in text:
                text, over = text.partition('"')[0], True
            yield Wrote(text, ms if len(draft.ids) > 1 else None)
        # Ending at a full stop sounds better than breaking off at the limit.
        enough = (
            len(draft.text) >= _REACTION_LETTERS
            if self._quoted
            else len(draft.ids) > self._limit / 2
        )
        rounded_off = enough and _SENTENCE_END.search(draft.text)
        if over or rounded_off or len(draft.ids) >= self._limit:
            self._close()
            yield Ended()

    def _close(self) -> None:
        self._unevaluated = self._unevaluated + self._template.after_reply
        self._draft = None
        if self._aside is not None:
            length, self._replaceable = self._aside
            self._context.retract(self._context.newest_length - length)
            self._in_turn, self._unevaluated = True, []
