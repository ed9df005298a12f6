"""Streams one reply at a time to the loudspeaker. A reply can be cancelled between tokens."""

from functools import partial

from edge_agent.agent.clauses import first_clause
from edge_agent.agent.clock import Clock
from edge_agent.agent.echo_filter import RecentSpeech
from edge_agent.agent.events import Events
from edge_agent.agent.playback import Playback, VoiceOutput
from edge_agent.agent.priority import rule_of
from edge_agent.agent.reply import Reply
from edge_agent.agent.reply_writer import ReplyWriter
from edge_agent.config import Config

# The model stays only so far ahead of the voice, so that it can still change its mind, and is
# asked for more when so little is left. A real voice needs a whole clause, and time to make it.
_LEAD_S, _REFILL_S = 1.5, 1.0
_VOICED_LEAD_S, _VOICED_REFILL_S = 5.0, 2.0
_NEVER = float("inf")


class ReplyStreamer:
    """Paces the writer by the voice, and writes the `reply`, `sound` and `interrupted` events."""

    def __init__(
        self,
        config: Config,
        writer: ReplyWriter,
        clock: Clock,
        events: Events,
        voice: VoiceOutput | None,
    ) -> None:
        """With no `voice`, a reply lasts as long as it would take to say."""
        self._writer, self._clock, self._events, self._voice = writer, clock, events, voice
        self._words_per_minute, self._hung_s = config.agent.words_per_minute, config.service.hung_s
        self._lead, self._refill = (
            (_VOICED_LEAD_S, _VOICED_REFILL_S) if voice else (_LEAD_S, _REFILL_S)
        )
        self._playback = Playback(self._words_per_minute)
        self._reported = False
        self._began_at = 0.0  # by Clock.measured
        self.recent = RecentSpeech()
        self.lag = 0.0  # seconds for which a frame keeps the model from writing
        self.reply: Reply | None = None

    @property
    def speaking(self) -> bool:
        """Whether there is a reply, and it has its first words."""
        reply = self.reply
        return reply is not None and (bool(reply.parts) or reply.latency_ms is not None)

    @property
    def said(self) -> str | None:
        """What has been said aloud of the present reply, or None if there is none."""
        return None if self.reply is None else self._playback.said(self._clock.now())

    @property
    def due(self) -> float:
        """When the reply next needs attention: more words, its end, or giving up on the model."""
        reply, writer = self.reply, self._writer
        if reply is None or self._playback.coming:
            return _NEVER
        silent_at = self._playback.silent_at(self._clock.now())
        if reply.written:
            return silent_at
        if writer.awaiting:
            return max(silent_at, writer.progress_at) + min(rule_of(reply).patience_s, self._hung_s)
        return silent_at - self._refill - self.lag

    def ends_within(self, seconds: float, now: float) -> bool:
        written = self.reply is not None and self.reply.written
        return written and self._playback.silent_at(now) - now <= seconds

    def begin(self, reply: Reply) -> None:
        """Start to say `reply`, which the model may have begun to write by itself."""
        self.reply, self._playback = reply, Playback(self._words_per_minute)
        self._reported, self._began_at = False, self._clock.measured()
        if not reply.written and reply is not self._writer.reply:
            self._writer.start(reply)
            self._hand_over(reply, whole=True)
        self.update()

    def update(self) -> None:
        """Pass new words to the voice, and ask for those that should not wait for it."""
        reply, writer = self.reply, self._writer
        if reply is not None:
            self._hand_over(reply, whole=reply.written)
            if reply.written:
                self._report(reply)
        if writer.reply is None or writer.awaiting:
            return
        if writer.protected or writer.reply is not reply:
            writer.ask_for(_NEVER)
        elif writer.reply.latency_ms is None:  # so that no frame gets in before the first clause
            self._ask_for_more()

    def tick(self) -> Reply | None:
        """Do what is due. Return the reply if it has just been said to its end."""
        reply = self.reply
        if reply is None or self._clock.now() < self.due:
            return None
        if reply.written:
            self.update()
            self.reply = None
            self._writer.spoken(reply, self._clock.now())
            return reply
        if self._writer.awaiting:
            self._writer.give_up()
            self.update()
        else:
            self._ask_for_more()
        return None

    def cut(self, cause: str, t: float) -> str:
        """Cut the present reply short, and return what was said of it."""
        reply, said = self.reply, self.said or ""
        assert reply is not None
        self.hush()
        latency_ms = round((self._clock.measured() - t) * 1000, 1)
        self._events("interrupted", t, cause=cause, latency_ms=latency_ms, said=said)
        self._writer.spoken(reply, t, cut_at=said)
        return said

    def hush(self) -> None:
        """Silence the voice, and drop the reply with whatever of it is queued."""
        if (reply := self.reply) is None:
            return
        if self._voice is not None:
            self._voice.hush()
        self.recent.cut(self._clock.now())
        if self.speaking:
            self._report(reply)
        self.reply = None

    def _ask_for_more(self) -> None:
        now = self._clock.now()
        ahead = max(0.0, self._playback.silent_at(now) - now)
        self._writer.ask_for(max(1.0, (self._lead + self.lag - ahead) * self._playback.rate))

    def _hand_over(self, reply: Reply, *, whole: bool) -> None:
        """Give the voice each new clause. Unless `whole`, the last may be unfinished and waits."""
        playback = self._playback
        if reply.retracted_to is not None:
            playback.handed, reply.retracted_to = min(playback.handed, reply.retracted_to), None
        while rest := reply.text[playback.handed :]:
            length = first_clause(rest, complete=whole) if self._voice else len(rest)
            if not length:
                return
            playback.handed += length
            playback.coming.append(rest[:length])
            if self._voice is None:
                self._queued(reply, playback, None)
            else:
                self._voice.say(
                    rest[:length], partial(self._queued, reply, playback), reply.language
                )

    def _queued(self, reply: Reply, playback: Playback, seconds: float | None) -> None:
        self.recent.add(playback.queue(seconds, self._clock.now()))
        if seconds is not None and len(playback.segments) == 1:
            latency_ms = round((self._clock.measured() - reply.t) * 1000, 1)
            self._events("sound", self._clock.now(), task=reply.task, latency_ms=latency_ms)

    def _report(self, reply: Reply) -> None:
        if self._reported:
            return
        self._reported = True
        if reply.latency_ms is None:
            began_at = self._began_at if reply.script or reply.opener else self._clock.measured()
            latency_ms = round((began_at - reply.t) * 1000, 1)
        else:
            latency_ms = reply.latency_ms
        options = reply.asks.options if reply.asks else ()
        extra = {
            "watch": reply.watch,
            "opener": reply.opener,
            "alert": reply.alert and reply.alert.id,
            "language": reply.language,
            "options": [{"label": each.label, "text": each.answer.text} for each in options],
        }
        self._events(
            "reply",
            reply.t,
            task=reply.task,
            text=reply.text[reply.unreported :].strip(),
            by="script" if reply.parts and not reply.generated.strip() else "model",
            latency_ms=latency_ms,
            responder=reply.responder,
            basis=reply.basis,
            parts=[{"text": part.text.strip(), "by": part.by} for part in reply.parts],
            **{key: value for key, value in extra.items() if value},
            **({} if reply.open is None else {"open": reply.open}),
        )
