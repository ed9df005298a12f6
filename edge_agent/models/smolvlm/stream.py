"""SmolVLM as a stream.

The decoder has two sequences. The side one holds only the newest frame, and watches are asked
there, so no conversation can change a score. The main one holds the conversation, and is given a
frame only when somebody is about to speak of it.
"""

import re
from collections.abc import Iterator

import numpy as np

from edge_agent.arrays import Floats, Picture
from edge_agent.backends.llama_batch import MOST_OUTPUTS
from edge_agent.errors import InputError
from edge_agent.messages import FrameScores, ModelOutput, ReplyEnded, Token
from edge_agent.models.bundle import TOKENIZER
from edge_agent.models.context import Context, Kind, Mark
from edge_agent.models.parts import Parts
from edge_agent.models.placement import decoder_device, reuses_patches
from edge_agent.models.smolvlm.frame_slot import FrameSlot, alike
from edge_agent.models.smolvlm.settings import Settings, Template
from edge_agent.models.stream import Head, Pause, Watches, no_pause
from edge_agent.models.text import Detokeniser, Vocabulary
from edge_agent.models.vision import Encoded, Vision
from edge_agent.timing import Stopwatch

_REPLY_TOKENS = 96
_REACTION_LETTERS = 24  # a reaction ends with the sentence that reaches this length
_FRAME_ROOM = 128  # positions for a frame and its fences; the questions of a pass get the rest
_PREPARED_LASTS = 3  # further frames, after which a question is about the newest again
_SENTENCE_END = re.compile(r"[^\d\s][.!?][\"')]?$")


class SmolStream:
    """A chat model behind the `Stream` interface, with watches in place of a trained head."""

    hears = crops = False
    own_head: Head | None = None

    def __init__(self, parts: Parts) -> None:
        self._embed = parts.embed
        settings = parts.bundle.settings(Settings)
        self._vocabulary = Vocabulary(parts.bundle.file(TOKENIZER))
        self._template = template = Template(self._vocabulary)
        self.vision = Vision(parts, settings.tile, settings.mean, settings.std)
        self._head = parts.graph("head")
        fitted = parts.bundle.manifest.calibrations.values()
        self._fitted = {fit.question: parts.graph(fit.part) for fit in fitted if fit.part != "head"}
        self._context = Context(parts.decoder, parts.capacity)
        self._scene = Context(parts.decoder.side, parts.decoder.side.capacity)
        self._limit = min(parts.config.max_reply_tokens or _REPLY_TOKENS, parts.capacity // 4)
        self._reuses = reuses_patches(parts.bundle, parts.config)
        # A GPU evaluates a whole frame in the time of one pass.
        piecewise = self._reuses and decoder_device(parts.config) == "cpu"
        closing = self._embed(template.after_frame)
        self._watched = FrameSlot(self._scene, closing, piecewise=piecewise)
        self._shown = FrameSlot(self._context, closing, piecewise=piecewise)
        for context in (self._context, self._scene):
            context.begin(Kind.SYSTEM)
            context.extend(self._embed(template.start), ())
        self._bare = self._context.length
        self.reset()

    def reset(self) -> None:
        self.forget()

    def forget(self, *, keep_scene: bool = False) -> None:
        if not keep_scene:
            self.vision.forget()
            self._scene.clear()
            self._watched.release()
            self._newest: Floats | None = None
            self._scored: tuple[Floats, Watches, FrameScores] | None = None
        self._context.clear()
        self._shown.release()
        self._discussed: tuple[Floats, Mark] | None = None  # the conversation's last frame
        self._prepared_for = 0  # frames, for which the open turn keeps the frame that it has
        self._in_turn = False  # whether the cache ends in an open user turn
        self._cued = False  # whether that turn has a frame that must stay
        self._unevaluated: list[int] = []  # these ride along with the next batch
        self._draft: Detokeniser | None = None
        self._quoted = False
        self._persona = ""
        self._persona_at: Mark | None = None  # the end of the question that it last came with
        self._reply_start: Mark | None = None  # of the last reply, if it is remembered
        self._turn_start = self._standing()
        self._aside: tuple[Mark, list[int]] | None = None  # what to go back to afterwards

    def see(
        self,
        picture: Picture,
        *,
        cue: bool = False,
        watches: Watches = (),
        exact: bool = False,
        between: Pause = no_pause,
    ) -> Iterator[ModelOutput]:
        encoded, watches = self.vision(picture, exact=exact, between=between), tuple(watches)
        tokens = self._newest = encoded.tokens
        self._prepared_for -= 1
        time = Stopwatch()
        time.restart(encoded.ms)
        if not cue and self._scored and self._scored[0] is tokens and self._scored[1] == watches:
            scored = self._scored[2]
            yield FrameScores(
                scored.scores,
                dict.fromkeys(scored.ms, 0.0) | time.take(),
                scored.hidden,
                scored.drift,
            )
            return

        questions = [self._embed(self._question(question)) for _, question in watches]
        with time("decoder"):
            if cue:
                self.stop()  # a chat cannot take a frame in the middle of a reply
                batch = self._into_chat(tokens, close=bool(questions))
                states = self._answers(self._context, batch, questions)
                if not self._shown.closed:
                    self._unevaluated = list(self._template.after_frame)
                self._keep_frame()
                self._cued = True
            else:
                self._require_room(questions)
                batch = self._into_scene(encoded, close=bool(questions))
                states = self._answers(self._scene, batch, questions)
        scores, hidden = {}, {}
        for (name, question), state in zip(watches, states, strict=True):
            with time("head"):
                scores[name] = float(self._fitted.get(question, self._head)(state[None])[0, 0])
            hidden[name] = state
        scored = FrameScores(scores, time.take(), hidden, encoded.drift)
        if not cue:
            self._scored = tokens, watches, scored
        yield scored

    def prepare(self, picture: Picture, between: Pause = no_pause) -> None:
        encoded = self.vision(picture, between=between)
        tokens = self._newest = encoded.tokens
        if self._reuses and self._context.length == self._bare:
            # The first turn borrows it from there, where it outlasts the `forget` of waking.
            self._answers(self._scene, self._into_scene(encoded, close=False), [])
        elif self._draft is None:
            self._prepared_for = 0
            self._answers(self._context, self._frame_for_turn(tokens), [])
            self._prepared_for = _PREPARED_LASTS

    def hear(self, second: Floats) -> Iterator[ModelOutput]:
        return iter(())

    def ask(self, text: str) -> Iterator[ModelOutput]:
        return self._reply(text, None)

    def react(
        self, instruction: str, opening: str = "", aside: bool = False
    ) -> Iterator[ModelOutput]:
        # After an opening quotation mark the model speaks to the visitor, not about them.
        return self._reply(instruction, opening, aside)

    def write(self) -> Iterator[ModelOutput]:
        if self._draft is not None:
            yield from self._next_token(self._draft)

    def stop(self) -> None:
        if self._draft is not None:
            self._close()

    def unsay(self, said: str) -> None:
        if self._reply_start is not None and self._context.rewind(self._reply_start):
            self._unevaluated = self._vocabulary.encode(f" {said}") + self._template.after_reply
            self._shown.release()
            self._in_turn = self._cued = False

    def told(self, question: str, answer: str) -> None:
        asked, given = self._turn(question), self._vocabulary.encode(f" {answer}")
        self._context.require_room(len(asked) + len(given))
        self._context.extend(self._embed(self._open_turn() + asked + given), ())
        self._reply_start = self._context.mark(back=len(given))
        self._end_turn(back=len(asked) + len(given))
        self._unevaluated = list(self._template.after_reply)

    def set_persona(self, text: str) -> None:
        """Give `text` with the next question, and again whenever that turn has been evicted.

        As a system prompt it would keep the first turn from borrowing the watches' frame.
        """
        self._persona, self._persona_at = f"{text} ", None

    def _into_scene(self, encoded: Encoded, *, close: bool) -> Floats:
        """Update the side sequence, and return the vectors that are left to evaluate there."""
        opening = []
        if self._watched.held is None:
            self._scene.begin(Kind.SCENE)
            opening = self._template.user + self._template.before_frame
        rest = self._watched.update(encoded.tokens, whole=not encoded.rough, close=close)
        return np.concatenate([self._embed(opening), rest])

    def _into_chat(self, tokens: Floats, *, close: bool = True) -> Floats:
        """Put a frame into the open turn, and return the vectors that are left to evaluate."""
        if self._reuses and self._context.length == self._bare and self._watched.held is not None:
            # A conversation begins just as the side sequence does, so its frame is there already.
            self._turn_start = self._standing()
            self._context.borrow(self._scene)
            self._shown.take_over(self._watched)
            self._in_turn, self._unevaluated = True, []
        opening = self._open_turn()
        if self._shown.held is None:
            opening += self._template.before_frame
        rest = self._shown.update(tokens, whole=False, close=close)
        return np.concatenate([self._embed(opening), rest])

    def _frame_for_turn(self, tokens: Floats | None) -> Floats:
        """Call `_into_chat`, unless the turn has its frame or the chat has one just like it."""
        if (
            tokens is None
            or self._cued
            or (self._prepared_for > 0 and self._shown.held is not None)
        ):
            return self._embed([])
        if self._shown.held is None and self._discussed is not None:
            old, mark = self._discussed
            if self._reuses and alike(tokens, old) and self._context.holds(mark):
                return self._embed([])
        return self._into_chat(tokens)

    def _keep_frame(self, back: int = 0) -> None:
        """Make the frame that ends `back` positions before the end part of the conversation."""
        if self._shown.held is not None:
            self._discussed = self._shown.held, self._context.mark(back)
        self._shown.release()

    def _end_turn(self, back: int) -> None:
        self._keep_frame(back)
        self._in_turn = self._cued = False

    def _turn(self, text: str) -> list[int]:
        # The chat format has a space after "User:" unless a frame comes first.
        return self._question(text if self._in_turn else f" {text}")

    def _reply(self, text: str, opening: str | None, aside: bool = False) -> Iterator[ModelOutput]:
        fixed = [] if opening is None else self._template.quote + self._vocabulary.encode(opening)
        most = len(self._turn(self._persona + text) + fixed) + self._limit
        self._context.require_room(most)
        if aside:  # it is about the newest frame, in a turn that is taken back whole
            self._prepared_for = 0
            self._aside = self._turn_start if self._in_turn else self._standing()
        frame = self._frame_for_turn(self._newest)
        space, lead_in = "" if self._in_turn else " ", self._open_turn()
        if persona := self._persona:
            self._context.make_room(len(frame) + len(lead_in) + most)
            persona *= not (self._persona_at and self._context.holds(self._persona_at))
        question = self._question(space + persona + text) + fixed
        batch = np.concatenate([frame, self._embed(lead_in + question)])
        self._quoted, self._draft = (
            opening is not None,
            Detokeniser(self._vocabulary, opening or ""),
        )
        logits = self._context.extend(batch).logits
        self._end_turn(back=len(question))
        if persona:
            self._persona_at = self._context.mark(back=len(fixed))
        self._reply_start = None if aside else self._context.mark(back=len(fixed))
        return iter(list(self._take_token(self._draft, logits, None)))

    def _question(self, text: str) -> list[int]:
        return self._vocabulary.encode(text) + self._template.after_question

    def _require_room(self, questions: list[Floats]) -> None:
        room = self._scene.capacity - _FRAME_ROOM
        if (longest := max(map(len, questions), default=0)) > room:
            raise InputError(
                f"a watch's question needs {longest} positions, and {room} are left for it; "
                "shorten it, or raise model.context"
            )

    def _answers(self, context: Context, batch: Floats, questions: list[Floats]) -> list[Floats]:
        """Evaluate `batch`, and in the same pass each question as if it alone came next."""
        passes, room = [list[Floats]()], self._scene.capacity - _FRAME_ROOM
        for asked in questions:
            full = len(passes[-1]) == MOST_OUTPUTS or sum(map(len, passes[-1])) + len(asked) > room
            if passes[-1] and full:
                passes.append([])
            passes[-1].append(asked)
        states: list[Floats] = []
        for branches in passes if len(batch) or questions else ():
            # Copies, since each row is the tail of a row of logits, which it would keep alive.
            states += list(context.extend(batch, (), branches).hidden.copy())
            batch = batch[:0]
        return states

    def _standing(self) -> tuple[Mark, list[int]]:
        """Return the end of the conversation, and the tokens that are yet to follow it."""
        return self._context.mark(), list(self._unevaluated)

    def _open_turn(self) -> list[int]:
        """Open a user's turn, and return the tokens that must come before its content."""
        if self._in_turn:
            closing, self._unevaluated = self._unevaluated, []
            return closing
        self._in_turn, self._turn_start = True, self._standing()
        closing, self._unevaluated = self._unevaluated, []
        self._context.begin(Kind.TURN, after=len(closing))
        return closing + self._template.user

    def _next_token(self, draft: Detokeniser) -> Iterator[ModelOutput]:
        time = Stopwatch()
        with time("token"):
            logits = self._context.extend(self._embed(self._unevaluated)).logits
        return self._take_token(draft, logits, time.take()["token"])

    def _take_token(
        self, draft: Detokeniser, logits: Floats, ms: float | None
    ) -> Iterator[ModelOutput]:
        token = int(logits[0].argmax())
        self._unevaluated = []
        over = token == self._template.end
        if not over:
            self._unevaluated = [token]
            text = draft.add(token)
            if self._quoted and '"' in text:
                text, over = text.partition('"')[0], True
            yield Token(text, ms)
        # Ending at a full stop sounds better than breaking off at the limit.
        enough = (
            len(draft.text) >= _REACTION_LETTERS
            if self._quoted
            else len(draft.ids) > self._limit / 2
        )
        rounded_off = enough and _SENTENCE_END.search(draft.text)
        if over or rounded_off or len(draft.ids) >= self._limit:
            self._close()
            yield ReplyEnded()

    def _close(self) -> None:
        self._unevaluated = self._unevaluated + self._template.after_reply
        self._draft = None
        if self._aside is not None:
            (mark, self._unevaluated), self._aside = self._aside, None
            if not self._context.rewind(mark):
                self.forget(keep_scene=True)
