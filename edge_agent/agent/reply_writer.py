"""Gets the words of one reply at a time from the model, and tries again if the model fails."""

from collections.abc import Callable

from edge_agent.agent.clock import Clock
from edge_agent.agent.guard import censor
from edge_agent.agent.model_context import ModelContext
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.priority import rule_of
from edge_agent.agent.reply import Reply
from edge_agent.agent.requests import (
    AddFrame,
    AddTurn,
    Done,
    Failed,
    Generate,
    React,
    Refused,
    Result,
    TruncateReply,
)
from edge_agent.messages import Frame, ReplyEnded, Token

_TRIES = 3
_FRESH_S = 1.0  # a frame that is encoded already, and no older, will do for a question


class ReplyWriter:
    """Fills in `Reply.parts`. The reply being written need not be the one that is being said."""

    def __init__(
        self,
        context: ModelContext,
        clock: Clock,
        newest: Callable[[], Frame | None],
        phrases: Phrases,
        *,
        takes_prompts: bool,
    ) -> None:
        """Unless the model `takes_prompts`, it reacts in its own words and ignores an opening."""
        self._context, self._clock, self._newest = context, clock, newest
        self._phrases, self._takes_prompts = phrases, takes_prompts
        self.reply: Reply | None = None
        self.awaiting = False  # more has been asked of the model
        self.progress_at = 0.0  # when the model was last asked, or last answered
        self._in_cache: Reply | None = None  # the last reply of the model's conversation
        self._lost: Reply | None = None  # one that a failure took out of it, while it was said
        self._tries = 0
        self._to_repeat = ""  # of an earlier try's words, which may have been said already

    @property
    def protected(self) -> bool:
        """Whether the model must be left alone until this reply is written."""
        return self.reply is not None and rule_of(self.reply).written_first

    def start(self, reply: Reply) -> None:
        """Put in the fixed words that can be said at once, and prompt the model for the rest."""
        prompt = reply.prompt
        early = prompt.opening if isinstance(prompt, React) and reply.opens_early else ""
        reply.add(reply.script or early, "script")
        if prompt is not None:
            reply.opener = reply.text
            self.follow(reply)
            self._prompt(reply)
            return
        reply.written = True
        if reply.turn is not None and reply.turn.text:
            self.abandon(reply.t)
            self._context.begin(AddTurn(reply.turn.text, reply.script), reply.t)
            self._in_cache = reply

    def follow(self, reply: Reply) -> None:
        """Put the model's next words into `reply`. The one before ends where it is."""
        self._close()
        self.reply = self._in_cache = reply
        self._tries, self._to_repeat = 1, ""
        self.awaiting, self.progress_at = False, self._clock.now()

    def ask_for(self, characters: float) -> None:
        self.awaiting, self.progress_at = True, self._clock.now()
        self._context.send(Generate(characters), self.progress_at)

    def take(self, result: Result) -> None:
        """Act on a result of the conversation's."""
        reply, what = self.reply, result.what
        if isinstance(what, Failed):
            self._retry()
        if reply is None or not self._context.is_current(result):
            return
        self.progress_at = self._clock.now()
        if isinstance(what, Token):
            if reply.latency_ms is None:
                reply.latency_ms = round((result.at - reply.t) * 1000, 1)
            self._add(reply, what.text)
        elif isinstance(what, Done):
            self.awaiting = False
        elif isinstance(what, ReplyEnded):
            self._finish(reply)
        elif isinstance(what, Refused) and result.request.work is reply.prompt:
            self._in_cache = None
            self.give_up()

    def abandon(self, t: float) -> None:
        """Stop the model, which may have begun a reply that has not reached the agent."""
        self._close()
        self._context.stop(t)

    def give_up(self) -> None:
        """End the reply without the model. A visitor who is owed an answer gets an apology."""
        if (reply := self.reply) is None:
            return
        if reply.turn is not None and (reply.generated or not reply.fallback):
            reply.add_sentence(self._phrases.text("apology"), "script")
            reply.fallback = ""
        self._finish(reply)
        self._context.stop(self._clock.now())

    def spoken(self, reply: Reply, t: float, cut_at: str | None = None) -> None:
        """Note that the voice is done with `reply`. If it was cut, only `cut_at` was heard."""
        if reply is self._lost:
            self._context.invalidate()
        if cut_at is not None and reply is self._in_cache:
            if reply.latency_ms is not None:
                self._context.send(TruncateReply(cut_at), t)
            self.abandon(t)
        self._lost = None
        self._in_cache = None if reply is self._in_cache else self._in_cache

    def sync(self, t: float) -> None:
        """Rebuild the cache if the visit has changed, unless that would break a warning off."""
        if self._context.stale and not self.protected:
            self._close()
            self._in_cache = None
            self._context.rebuild(t)

    def _prompt(self, reply: Reply) -> None:
        assert reply.prompt is not None
        frames = list(reply.frames)
        blind = not (self._context.has_frame or any(isinstance(f, AddFrame) for f in frames))
        if blind and (newest := self._newest()) is not None:
            since = min(reply.turn.since if reply.turn else newest.t, newest.t - _FRESH_S)
            frames.insert(0, AddFrame(newest, since))
        self._context.stop(reply.t)
        for work in frames:
            self._context.send(work, work.frame.t if isinstance(work, AddFrame) else reply.t)
        self._context.begin(reply.prompt, reply.t)

    def _retry(self) -> None:
        reply, now = self.reply, self._clock.now()
        self._context.rebuild(now)
        if reply is None or reply.prompt is None or self._tries >= _TRIES:
            self._lost, self._in_cache = self._in_cache or self._lost, None
            self.give_up()
            return
        # Decoding is greedy, so the same words should come again, and are then skipped.
        self._tries, self._to_repeat = self._tries + 1, reply.generated
        self.awaiting, self.progress_at = False, now
        self._prompt(reply)

    def _add(self, reply: Reply, text: str) -> None:
        if self._to_repeat:
            shared = min(len(text), len(self._to_repeat))
            if text[:shared] != self._to_repeat[:shared]:
                self.give_up()
                return
            text, self._to_repeat = text[shared:], self._to_repeat[shared:]
        begun, reply.generated = bool(reply.generated.strip()), reply.generated + text
        if begun:
            reply.add(text, "model")
        elif text.strip():
            self._add_first(reply, text)
        if censor(reply, self._phrases.main):
            if not reply.text.strip():
                reply.add(reply.fallback or self._phrases.text("declined"), "script")
                reply.basis = reply.basis if reply.fallback else "decline"
            self._finish(reply)
            self._context.stop(self._clock.now())

    def _add_first(self, reply: Reply, text: str) -> None:
        """Add the model's first words, which bring the prompt's opening with them."""
        opening = reply.prompt.opening.strip() if isinstance(reply.prompt, React) else ""
        said = bool(reply.opener) and not reply.script
        if opening and text.lstrip().startswith(opening) and (said or self._takes_prompts):
            if not said:
                reply.add_sentence(opening, "script")
            reply.add(text.lstrip()[len(opening) :], "model")
        elif reply.parts:
            reply.unreported = len(reply.opener) * said
            reply.add(f" {text.lstrip()}", "model")
        else:
            reply.add(text, "model")

    def _finish(self, reply: Reply) -> None:
        if reply.fallback and not reply.generated.strip():
            if reply.fallback.startswith(reply.opener):
                reply.add(reply.fallback[len(reply.opener) :], "script")
            else:
                reply.add_sentence(reply.fallback, "script")
        if reply.closing:
            reply.add_sentence(reply.closing, "script")
        self._close()

    def _close(self) -> None:
        if self.reply is not None:
            self.reply.written, self.reply = True, None
