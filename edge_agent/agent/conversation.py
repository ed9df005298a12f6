"""Holds the visit, puts its turns to the responders, and gives the voice to one reply at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from edge_agent.agent import priority, speech_intents
from edge_agent.agent.alert_tracker import AlertTracker
from edge_agent.agent.clock import Clock
from edge_agent.agent.events import Events
from edge_agent.agent.frame_selector import FrameSelector
from edge_agent.agent.model_context import ModelContext
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.playback import VoiceOutput
from edge_agent.agent.reply import Reply, Responder
from edge_agent.agent.reply_streamer import ReplyStreamer
from edge_agent.agent.reply_writer import ReplyWriter
from edge_agent.agent.requests import Request
from edge_agent.agent.turn_tracker import TurnTracker
from edge_agent.agent.visit import Answer, Turn, Visit
from edge_agent.config import Config
from edge_agent.errors import describe_fault
from edge_agent.messages import Reading

_QUESTION_LASTS_S = 60.0
_RECHECK_S = 0.25  # while a reply waits for quiet
_NEVER = float("inf")


# Runs slow work off the agent's thread, and then on it the call that the work returns.
Defer = Callable[[Callable[[], Callable[[], None]]], None]


@dataclass(frozen=True)
class Dialogue:
    """What the agent reads and answers turns with."""

    responders: Sequence[Responder]
    phrases: Phrases
    read: Callable[[str], Reading] | None = None
    defer: Defer = lambda work: work()()


class Conversation:
    """The agent's state. `Agent` decides what its inputs mean, and calls this with the outcome."""

    def __init__(
        self,
        config: Config,
        dialogue: Dialogue,
        submit: Callable[[Request], None],
        clock: Clock,
        events: Events,
        voice: VoiceOutput | None,
        *,
        gated: bool,
        takes_prompts: bool,
    ) -> None:
        """Unless it is `gated`, nothing can wake it, so a visit is always in progress."""
        self._dialogue, self._clock, self._events = dialogue, clock, events
        self._gated, self._empty_s = gated, config.agent.empty_s
        self.language = dialogue.phrases.main
        self.frames = FrameSelector(config.agent)
        self.turns = TurnTracker(config.hearing)
        self.alerts = AlertTracker(dialogue.phrases, events)
        self.context = ModelContext(submit, config.site.persona)
        self.writer = ReplyWriter(
            self.context,
            clock,
            lambda: self.frames.newest,
            dialogue.phrases,
            takes_prompts=takes_prompts,
        )
        self.streamer = ReplyStreamer(config, self.writer, clock, events, voice)
        self.queue = priority.ReplyQueue()
        self.visit: Visit | None = None
        self.deferred: Reply | None = None  # that waits for a second opinion
        self.state = ""
        self._checked_at = 0.0
        if not gated:
            self.begin_visit(0.0)
        self.advance(0.0)

    @property
    def due(self) -> float:
        """When `tick` next has something to do."""
        waiting = self.queue and self.streamer.reply is None
        recheck_at = self._checked_at + _RECHECK_S if waiting else _NEVER
        return min(self.streamer.due, self._visit_ends_at, recheck_at)

    @property
    def _visit_ends_at(self) -> float:
        if self.visit is None or not self._gated or self.streamer.reply or self.deferred:
            return _NEVER
        return self.visit.last_active + self._empty_s

    def tick(self) -> None:
        now = self._clock.now()
        if (reply := self.streamer.tick()) is not None:
            self._spoken(reply, reply.text.strip(), now, whole=True)
            if self.visit is not None and (early := self.visit.early_answer) is not None:
                self.visit.early_answer = None
                self._set_state(now)
                self.take_turn(early)
        elif now >= self._visit_ends_at:
            self.end_visit(now)
        self.advance(now)

    def begin_visit(self, t: float) -> Visit:
        """Return the visit in progress, which begins at `t` if there is none."""
        if self.visit is None:
            self.visit = Visit(t, self.language, last_active=t, last_seen=t)
            self._events.visit = self.visit.id
            self.context.follow(self.visit)
        return self.visit

    def end_visit(self, t: float, cause: str = "end") -> None:
        """Delete the visit, with its replies and frames. A warning goes on."""
        visit, reply = self.visit, self.streamer.reply
        if visit is None:
            return
        self.visit = self.deferred = None
        if reply is not None and priority.rule_of(reply).ends_with_visit:
            self.streamer.cut(cause, t)
        self.queue.drop(lambda waiting: priority.rule_of(waiting).ends_with_visit)
        self._events.visit = None
        self.turns.visitor_left(t)
        self.frames.forget()
        self.streamer.recent.forget(self._clock.now())
        self.context.follow(None)
        if not self._gated:
            self.begin_visit(t)
        self._set_state(t)

    def take_turn(self, turn: Turn) -> None:
        """Give a visitor's turn to the first responder that will answer it."""
        visit, now = self.visit, max(turn.t, self._clock.now())
        assert visit is not None
        visit.last_active, visit.pending = now, visit.open_question(now)
        if (needs_help := self.answers_check_in(turn)) is not None:
            visit.pending = self.alerts.check_in(now)
            self.alerts.answered(needs_help=needs_help)
        if turn.reading is not None:
            visit.language = speech_intents.language_of(turn.reading, visit.language)
        replies = (responder.respond(visit, turn) for responder in self._dialogue.responders)
        if (reply := next(filter(None, replies), None)) is None:
            return
        reply.turn, visit.pending, visit.early_answer = turn, None, None
        if reply.alert is not None:
            self.alerts.raise_alert(reply.alert)
        self.deferred = None
        if reply.second_opinion is None:
            self.offer(reply, turn.gesture or "voice", now)
        else:
            self.stop(priority.NEW_TURN, "voice", now)
            self.deferred = reply
            self._dialogue.defer(partial(self._ask_opinion, reply, reply.second_opinion))

    def _ask_opinion(self, reply: Reply, ask: Callable[[], Answer]) -> Callable[[], None]:
        """Wait for a second opinion, on any thread. Return the call that acts on it."""
        try:
            return partial(self._take_opinion, reply, ask(), None)
        except Exception as error:
            return partial(self._take_opinion, reply, None, describe_fault(error))

    def _take_opinion(self, reply: Reply, better: Answer | None, fault: str | None) -> None:
        now, turn = self._clock.now(), reply.turn
        if fault is not None:
            self._events("fault", now, part="chooser", message=fault)
        if reply is not self.deferred or turn is None:
            return
        if better is not None:
            reply = Reply.giving(better, turn, "chooser")
        self.deferred, reply.turn = None, turn
        self.offer(reply, "voice", now)

    def answers_check_in(self, turn: Turn) -> bool | None:
        """If `turn` answers a warning's question, return whether it says that help is needed."""
        now = self._clock.now()
        later = self.visit and self.visit.open_question(now)
        if later and later.expects == "yes_no":
            return None
        return speech_intents.needs_help(self.language, self.alerts.check_in(now), turn)

    def offer(self, reply: Reply, cause: str, t: float) -> None:
        """Start `reply`, queue it or drop it, as the priority table says."""
        if (speaking := self.streamer.reply) is not None and priority.interrupts(reply, speaking):
            self.cut(cause, t)
        if self.visit is not None:
            reply.visit_id = self.visit.id
            if reply.turn is not None:
                self.visit.record(reply.turn)
                self._note_answer(self.visit, reply)
        self.queue.add(reply, self.streamer.reply)
        self.advance(t)

    def _note_answer(self, visit: Visit, reply: Reply) -> None:
        """Let the next turn build on `reply`. People ask on before it has ended."""
        if reply.script:
            visit.last_answer = reply.answer
        if reply.fact is not None:
            visit.last_fact = reply.fact

    def stop(self, by: str, cause: str, t: float) -> bool:
        """Cut the present reply short if the table lets `by` do so. Return True if it did."""
        reply = self.streamer.reply
        if by in (priority.STOP_WORD, "stop_palm"):
            self.deferred = None
        if reply is None or by not in priority.rule_of(reply).cut_by:
            return False
        self.cut(cause, t)
        self.queue.drop(lambda waiting: priority.rule_of(waiting).ends_with_visit)
        return True

    def cut(self, cause: str, t: float) -> None:
        reply = self.streamer.reply
        assert reply is not None
        if self.visit is not None:
            self.visit.early_answer = None
        self._spoken(reply, self.streamer.cut(cause, t), t, whole=False)
        self._set_state(t)

    def advance(self, t: float) -> None:
        """Bring the model's cache up to date, start the next reply, and report the state."""
        now = self._checked_at = max(t, self._clock.now())
        self.writer.sync(t)
        asking = self.visit is not None and self.visit.open_question(now) is not None
        quiet = not (asking or self.turns.is_taken(now))
        if reply := self.queue.take(now, free=self.streamer.reply is None, quiet=quiet):
            if reply.visit_id != (self.visit and self.visit.id):
                reply.turn = None  # its words belong to a visit that has ended
            if self.visit is not None and (reply.alert or reply.asks):
                self.visit.pending = reply.asks and replace(reply.asks, deadline=_NEVER)
            self._set_state(t)
            self.streamer.begin(reply)
        self.streamer.update()
        self._set_state(t)

    def _spoken(self, reply: Reply, said: str, t: float, *, whole: bool) -> None:
        self.alerts.spoken(reply, t)
        if (visit := self.visit) is None:
            self.context.invalidate()  # ViSpeak would otherwise carry it into the next reply
            return
        visit.last_active = t
        if reply.visit_id != visit.id:
            return
        if reply.ends_visit:
            self.end_visit(t)
        elif reply.watch is None and reply.updates is None:
            asked = reply.turn.text if reply.turn else ""
            visit.record(Turn(reply.t, "kiosk", said, responder=reply.responder, in_reply_to=asked))
            deadline = t + _QUESTION_LASTS_S
            question = speech_intents.question_in(visit.language, said, reply.responder, deadline)
            visit.pending = question if whole else None
            if reply.asks is not None:
                visit.pending = replace(reply.asks, deadline=deadline)
            if reply.prompt is not None and said:
                visit.last_answer = replace(reply.answer, text=said)

    def _set_state(self, t: float) -> None:
        state = "speaking" if self.streamer.speaking else "listening" if self.visit else "asleep"
        if state != self.state:
            self.state = state
            self._events("state", t, state=state)
