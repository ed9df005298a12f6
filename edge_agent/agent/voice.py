"""Has one reply at a time written and said, and can give it up between any two tokens."""

from collections.abc import Callable

from edge_agent.agent.clock import Clock
from edge_agent.agent.events import Events
from edge_agent.agent.messages import Ask, Done, React, Request, Result, Stop, Work, Write
from edge_agent.agent.reply import Reply
from edge_agent.models.stream import Ended, Wrote

# For a model that has nothing to say where silence would be rude.
_SCRIPT = {"wake": "Hello! How can I help?", "termination": "Goodbye!"}


class Voice:
    def __init__(
        self,
        submit: Callable[[Request], None],
        clock: Clock,
        events: Events,
        words_per_minute: float,
    ) -> None:
        self._submit = submit
        self._clock = clock
        self._events = events
        self._words_per_minute = words_per_minute
        self._epoch = 0
        self.reply: Reply | None = None

    @property
    def speaking(self) -> bool:
        return self.reply is not None and self.reply.started

    @property
    def due(self) -> float:
        return self.reply.due if self.reply else float("inf")

    def send(self, work: Work, t: float) -> None:
        self._submit(Request(work, t, self._epoch))

    def is_current(self, result: Result) -> bool:
        return result.request.epoch == self._epoch

    def begin(
        self,
        task: str,
        t: float,
        work: Ask | React | None = None,
        watch: str | None = None,
        advice: str = "",
    ) -> None:
        """Without `work`, the model has begun by itself."""
        self.reply = Reply(task, t, self._words_per_minute, watch, advice)
        if work is not None:
            self._epoch += 1
            self.send(work, t)

    def stop(self, t: float) -> None:
        """Have the model close whatever it is writing, and ignore what it still sends."""
        self._epoch += 1
        self.send(Stop(), t)

    def cut(self, cause: str, t: float) -> None:
        reply, self.reply = self.reply, None
        if reply is None:
            return
        latency_ms = round((self._clock.measured() - t) * 1000, 1)
        if reply.started and not reply.written:
            self._report(reply)
        said = reply.said(self._clock.now()).strip()
        self._events("interrupted", t, cause=cause, latency_ms=latency_ms, said=said)

    def take(self, result: Result) -> None:
        reply = self.reply
        if reply is None or reply.written:
            return
        match result.what:
            case Wrote(text):
                self._add(reply, text, result.at)
            case Done():
                reply.awaiting = False
            case Ended():
                ending = reply.advice
                if not reply.text.strip():
                    ending = ending or _SCRIPT.get(reply.task, "")
                    reply.by = "script" if ending else "model"
                elif ending:
                    ending = f"{'' if reply.text.rstrip()[-1] in '.!?' else '.'} {ending}"
                self._add(reply, ending, result.at)
                reply.written = True
                self._report(reply)

    def tick(self) -> Reply | None:
        """Returns a reply that has just been said to its end."""
        reply, now = self.reply, self._clock.now()
        if reply is None or now < reply.due:
            return None
        if reply.written:
            self.reply = None
            return reply
        reply.awaiting = True
        self.send(Write(reply.wanted(now)), now)
        return None

    def _add(self, reply: Reply, text: str, at: float) -> None:
        if not reply.started:
            reply.latency_ms = round((at - reply.t) * 1000, 1)
        reply.add(text, self._clock.now())

    def _report(self, reply: Reply) -> None:
        self._events(
            "reply",
            reply.t,
            task=reply.task,
            text=reply.text.strip(),
            by=reply.by,
            latency_ms=reply.latency_ms,
            **({"watch": reply.watch} if reply.watch else {}),
        )
