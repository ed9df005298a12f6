"""Has one reply at a time written and said, and can give it up between any two tokens."""

from collections import deque
from collections.abc import Callable
from functools import partial

from edge_agent.agent.clauses import first_clause
from edge_agent.agent.clock import Clock
from edge_agent.agent.events import Events
from edge_agent.agent.reply import Reply, SpokenSegment
from edge_agent.agent.requests import (
    AddTurn,
    Ask,
    Done,
    Generate,
    React,
    Request,
    Result,
    Stop,
    TruncateReply,
    Work,
)
from edge_agent.messages import ReplyEnded, Token
from edge_agent.speech.output import SpeechOutput

# For a model that has nothing to say where silence would be rude.
SCRIPT = {"wake": "Hello! How can I help?", "termination": "Goodbye!"}

# The model stays only so far ahead of the voice, so that it can still change its mind, and is
# asked for more when so little is left. A real voice needs a whole clause, and time to make it.
_LEAD_S, _REFILL_S = 1.5, 1.0
_VOICED_LEAD_S, _VOICED_REFILL_S = 5.0, 2.0
_ECHO_S = 0.7  # the longest that the voice takes to come back through the microphone
_NEVER = float("inf")


class ReplyStreamer:
    def __init__(
        self,
        submit: Callable[[Request], None],
        clock: Clock,
        events: Events,
        words_per_minute: float,
        mouth: SpeechOutput | None = None,
        *,
        openers: bool = False,
    ) -> None:
        """With `openers`, a reaction's fixed first words are said without waiting for the model."""
        self._submit, self._clock, self._events = submit, clock, events
        self._words_per_minute, self._mouth, self._openers = words_per_minute, mouth, openers
        self._lead, self._refill = (
            (_VOICED_LEAD_S, _VOICED_REFILL_S) if mouth else (_LEAD_S, _REFILL_S)
        )
        self._epoch = 0
        self._lately: deque[SpokenSegment] = deque(maxlen=64)
        self.lag = 0.0  # how long a frame keeps the model from writing
        self.reply: Reply | None = None

    @property
    def speaking(self) -> bool:
        return self.reply is not None and (self.reply.started or bool(self.reply.opener))

    @property
    def due(self) -> float:
        """When the reply next needs attention: more words, or its end."""
        reply = self.reply
        if reply is None or reply.coming or (reply.awaiting and not reply.written):
            return _NEVER
        silent_at = reply.silent_at(self._clock.now())
        if reply.written:
            return silent_at
        return silent_at - self._refill - self.lag if reply.started else _NEVER

    def said_during(self, start: float, end: float) -> str:
        """What a microphone may have caught of the agent's own words."""
        near = (p.text for p in self._lately if p.start < end and p.end + _ECHO_S > start)
        return "".join(near)

    def send(self, work: Work, t: float) -> None:
        self._submit(Request(work, t, self._epoch))

    def is_current(self, result: Result) -> bool:
        return result.request.epoch == self._epoch

    def begin(
        self,
        task: str,
        t: float,
        work: Ask | React | AddTurn | None = None,
        watch: str | None = None,
        advice: str = "",
    ) -> None:
        """Without `work`, the model has begun by itself."""
        reply = self.reply = Reply(task, t, self._words_per_minute, watch, advice)
        if work is None:
            return
        self._epoch += 1
        if isinstance(work, React) and self._openers and work.opening and task in SCRIPT:
            reply.opener = work.opening
            self._hand(reply, reply.opener)
        self.send(work, t)
        if isinstance(work, AddTurn):
            reply.by = "script"
            self._finish(reply, work.answer, self._clock.measured())
        else:  # at once, so that no frame gets in between the first token and the first clause
            self._ask_for_more(reply, t)

    def stop(self, t: float) -> None:
        """Have the model close whatever it is writing, and ignore what it still sends."""
        self._epoch += 1
        self.send(Stop(), t)

    def cut(self, cause: str, t: float, *, unsay: bool = True) -> None:
        """`unsay` has the model forget the part that was not heard."""
        reply, now = self.reply, self._clock.now()
        if reply is None:
            return
        self.drop()
        latency_ms = round((self._clock.measured() - t) * 1000, 1)
        said = reply.said(now)
        self._events("interrupted", t, cause=cause, latency_ms=latency_ms, said=said)
        if unsay and reply.started:
            self.send(TruncateReply(said), t)

    def drop(self) -> None:
        """Give the reply up, with whatever of it is queued."""
        reply, now = self.reply, self._clock.now()
        self.reply = None
        if reply is None:
            return
        if self._mouth is not None:
            self._mouth.hush()
        begun = [
            SpokenSegment(p.text, p.start, min(p.end, now)) for p in self._lately if p.start <= now
        ]
        self._lately = deque(begun, self._lately.maxlen)
        # Staff must hear of a warning even if it was stopped before its first word.
        if (reply.opener or reply.task == "anomaly") and not reply.started:
            reply.text, reply.by = reply.opener, "script"
            self._report(
                reply, round((min([now, *(p.start for p in reply.pieces)]) - reply.t) * 1e3)
            )
        elif reply.started and not reply.written:
            self._report(reply, reply.latency_ms)

    def forget(self) -> None:
        """Only what may still echo is kept."""
        now = self._clock.now()
        while self._lately and self._lately[0].end + 3 * _ECHO_S < now:
            self._lately.popleft()

    def take(self, result: Result) -> None:
        reply = self.reply
        if reply is None or reply.written:
            return
        match result.what:
            case Token(text):
                self._add(reply, text, result.at)
            case Done():
                reply.awaiting = False
            case ReplyEnded():
                ending = reply.advice
                if not reply.text.strip():
                    ending = ending or SCRIPT.get(reply.task, "")
                    reply.by = "script" if ending else "model"
                elif ending:
                    ending = f"{'' if reply.text.rstrip()[-1] in '.!?' else '.'} {ending}"
                self._finish(reply, ending, result.at)

    def tick(self) -> Reply | None:
        """Returns a reply that has just been said to its end."""
        reply, now = self.reply, self._clock.now()
        if reply is None or now < self.due:
            return None
        if reply.written:
            self.reply = None
            return reply
        self._ask_for_more(reply, now)
        return None

    def _ask_for_more(self, reply: Reply, now: float) -> None:
        reply.awaiting = True
        ahead = max(0.0, reply.silent_at(now) - now)
        self.send(Generate(max(1.0, (self._lead + self.lag - ahead) * reply.rate)), now)

    def _finish(self, reply: Reply, text: str, at: float) -> None:
        reply.written = True
        self._add(reply, text, at)
        self._report(reply, reply.latency_ms)

    def _add(self, reply: Reply, text: str, at: float) -> None:
        if not reply.started:
            reply.latency_ms = round((at - reply.t) * 1000, 1)
        if reply.opener and text and not reply.text:
            # A model that was trained to react takes no opening, and its words follow it.
            same = text.lstrip().startswith(reply.opener)
            text = text.lstrip() if same else f" {text.lstrip()}"
            reply.handed = len(reply.opener) * same
        reply.text += text
        while rest := reply.text[reply.handed :]:
            length = first_clause(rest, complete=reply.written) if self._mouth else len(rest)
            if not length:
                return
            reply.handed += length
            self._hand(reply, rest[:length])

    def _hand(self, reply: Reply, text: str) -> None:
        reply.coming.append(text)
        if self._mouth is None:
            self._queued(reply, None)
        else:
            self._mouth.say(text, partial(self._queued, reply))

    def _queued(self, reply: Reply, seconds: float | None) -> None:
        self._lately.append(reply.queue(seconds, self._clock.now()))
        if seconds is not None and len(reply.pieces) == 1:
            latency_ms = round((self._clock.measured() - reply.t) * 1000, 1)
            self._events("sound", self._clock.now(), task=reply.task, latency_ms=latency_ms)

    def _report(self, reply: Reply, latency_ms: float | None) -> None:
        extra = {"watch": reply.watch, "opener": reply.opener}
        self._events(
            "reply",
            reply.t,
            task=reply.task,
            text=reply.text.strip(),
            by=reply.by,
            latency_ms=latency_ms,
            **{key: value for key, value in extra.items() if value},
        )
