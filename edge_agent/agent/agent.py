"""Decides what each gesture, word and score means. It opens no device and has no clock."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from edge_agent.agent import gesture_intents, priority, speech_intents
from edge_agent.agent.alert import AlertUpdate
from edge_agent.agent.alert_tracker import watch_reply
from edge_agent.agent.clock import Clock
from edge_agent.agent.conversation import Conversation, Dialogue
from edge_agent.agent.echo_filter import without_echo
from edge_agent.agent.events import Events
from edge_agent.agent.observation import Observation
from edge_agent.agent.playback import VoiceOutput
from edge_agent.agent.reply import Reply
from edge_agent.agent.requests import (
    AddAudio,
    Failed,
    Observe,
    Prepare,
    Refused,
    Request,
    Result,
)
from edge_agent.agent.visit import Turn
from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.messages import (
    Attention,
    Frame,
    FrameScores,
    GateResult,
    Gesture,
    Listening,
    Reading,
    ReplyStarted,
    Speech,
)

_EARLY_ANSWER_S = 2.0  # people answer before a question is quite finished
_SLOW_FRAME_S, _LONGEST_LAG_S = 0.15, 6.0
_AWAY_S = 2.5  # of an empty view, after which whoever comes may be somebody else
_HELD_SECONDS = 3  # of sound, while the model writes a warning
_LAST_SOUND_S = 2.5  # after a spoken turn, in which a model that hears may still react to it


@dataclass(frozen=True)
class Mode:
    """What the agent needs to know of its runtime and its model."""

    gated: bool = True  # otherwise it is always awake, and the model decides when to speak
    live: bool = False  # it hides the model's delays by starting early
    hears: bool = False  # the model takes sound
    takes_prompts: bool = True  # otherwise the model was trained to react in its own words
    transcribes: bool = False  # speech also arrives as words


class Agent:
    """Takes timestamped input on one thread, and gives out events and requests to the model."""

    def __init__(
        self,
        config: Config,
        dialogue: Dialogue,
        submit: Callable[[Request], None],
        clock: Clock,
        events: Events,
        mode: Mode,
        voice: VoiceOutput | None = None,
    ) -> None:
        self._hello_s, self._clock, self._events = config.agent.hello_s, clock, events
        self._mode, self._dialogue = mode, dialogue
        self._listens_asleep = config.hearing.emergencies_asleep
        self._talk = talk = Conversation(
            config,
            dialogue,
            submit,
            clock,
            events,
            voice,
            gated=mode.gated,
            takes_prompts=mode.takes_prompts,
        )
        self._streamer, self._language, self.frames = talk.streamer, talk.language, talk.frames
        self._remarked: dict[str, float] = {}  # the episode of each watch's last remark
        self._answered_at = -float("inf")  # by a model that heard the sound itself
        self._transcribed_at = -float("inf")  # when a spoken turn last ended in words
        self._early_reading: Reading | None = None  # of a spoken turn, while its end is awaited
        self._held_audio: deque[Floats] = deque(maxlen=_HELD_SECONDS)

    @property
    def state(self) -> str:
        return self._talk.state

    @property
    def awake(self) -> bool:
        """Whether a visit is in progress."""
        return self._talk.visit is not None

    @property
    def said(self) -> str | None:
        """What has been said aloud of the present reply, or None if there is none."""
        return self._streamer.said

    @property
    def options(self) -> tuple[str, ...]:
        """The labels of the options that the visitor may choose among now."""
        asked = self._talk.visit and self._talk.visit.open_question(self._clock.now())
        return tuple(option.label for option in asked.options) if asked else ()

    @property
    def busy(self) -> bool:
        """Whether a reply is under way or waiting."""
        return bool(self._streamer.reply or self._talk.queue or self._talk.deferred)

    @property
    def due(self) -> float:
        """When `tick` next has something to do."""
        return self._talk.due

    @property
    def listening(self) -> Listening:
        if self._streamer.reply is not None:
            return Listening.OVER_VOICE
        now = self._clock.now()
        heeding = self.awake or self._talk.turns.is_faced(now) or self._talk.alerts.concerned(now)
        return Listening.QUIET if heeding or self._listens_asleep else Listening.OFF

    @property
    def attention(self) -> Attention:
        if self.awake:
            return Attention.AWAKE
        # Anybody may stop a warning, or answer it.
        asking = self._talk.alerts.check_in(self._clock.now()) is not None
        return Attention.EVERYTHING if self._streamer.reply or asking else Attention.ASLEEP

    def tick(self) -> None:
        self._talk.tick()

    def hush(self) -> None:
        """Fall silent, before the runtime closes."""
        self._streamer.hush()

    def end_visit(self) -> None:
        self._talk.end_visit(now := self._clock.now())
        self._talk.advance(now)

    def announce(self, text: str) -> None:
        """Say `text` for the building, once the kiosk and the visitor are silent."""
        now = self._clock.now()
        self._talk.offer(Reply("announcement", now, "operator", "announcement", text), "", now)

    def acknowledge(self, phrase: str = "acknowledgement", basis: str = "talk") -> None:
        """Say a fixed phrase, for an input that must have a reply and has got none."""
        talk, now = self._talk, self._clock.now()
        language = talk.visit.language if talk.visit else self._language
        answer = self._dialogue.phrases.answer(basis, language, phrase)
        talk.offer(Reply.giving(answer, Turn(now, "visitor"), "talk"), "", now)

    def resume(self, t: float, exchanges: Sequence[tuple[str, str]]) -> None:
        """Be in the middle of a visit, with these questions and answers behind it."""
        visit = self._talk.begin_visit(t)
        visit.began = -float("inf")
        for question, answer in exchanges:
            visit.record(Turn(t, "visitor", question))
            visit.record(Turn(t, "kiosk", answer, in_reply_to=question))
            visit.pending = speech_intents.question_in(visit.language, answer, "", float("inf"))
        self._talk.context.invalidate()
        self._talk.advance(t)

    def on_frame(self, frame: Frame, whole: Frame, result: GateResult | None) -> None:
        """Take the gate's `result` for a `whole` frame, of which the model sees `frame`."""
        t, talk = frame.t, self._talk
        self.frames.take(frame, whole, result)
        if result is not None:
            talk.turns.see(t, result)
            talk.alerts.see(t, result)
            self._follow_visitor(t, result)
            for gesture in result.gestures:
                self._on_gesture(gesture, frame)
        talk.advance(t)
        being_asked = self._streamer.reply is None and talk.turns.is_taken(t)
        if self._mode.live and (early := self.frames.to_prepare(being_asked=being_asked)):
            talk.context.send(Prepare(early), t)

    def on_audio(self, t: float, second: Floats) -> None:
        """Pass on a second of sound that ends at `t`, for a model that hears."""
        if not self.awake:
            self._held_audio.clear()
            return
        self._held_audio.append(second)
        # A cry for help would make the model break its warning off.
        while self._held_audio and not self._talk.writer.protected:
            self._talk.context.send(AddAudio(self._held_audio.popleft()), t)

    def on_speech(self, speech: Speech) -> None:
        """Take a spoken turn so far. Its words go the way of typed ones once it is final."""
        talk, reply, t = self._talk, self._streamer.reply, max(speech.t, self._clock.now())
        yields = reply is not None and priority.NEW_TURN in priority.rule_of(reply).cut_by
        listening = self.awake or yields or talk.turns.is_faced(self._clock.now())
        heeded = talk.turns.heeds(speech, listening=listening) and not (reply and reply.ends_visit)
        own = self._streamer.recent.audible(speech.began, speech.ended)
        if heeded and self._mode.hears and not (self.awake or reply or own or speech.final):
            talk.begin_visit(t)  # the model must be awake to hear the rest
            talk.advance(t)
        text = self._visitors_words(speech, own)
        stop = self._language.is_phrase("stop", text)
        turn = replace(self._turn(t, text, speech.began), overheard=not heeded)
        self._early_reading = None if speech.final else turn.reading
        urgent = self._is_urgent(turn) or (stop and reply is not None)
        if not (text and (heeded or urgent)):
            return
        if talk.visit is not None:
            talk.visit.last_active = t
        unanswered = urgent or self._answered_at <= speech.began
        if speech.final:
            self._transcribed_at = t
            self._on_words(turn, unanswered, ended=round(speech.ended, 3), ms=speech.ms)
        elif unanswered or stop:
            talk.stop(priority.STOP_WORD if stop else priority.NEW_TURN, "voice", t)
            talk.advance(t)

    def on_text(self, t: float, text: str) -> None:
        """Take a typed turn."""
        self._on_words(self._turn(t, text), unanswered=True)

    def on_alert_update(self, update: AlertUpdate) -> None:
        """Tell the visitor what has become of an alert."""
        talk, now = self._talk, self._clock.now()
        talk.queue.drop(lambda waiting: waiting.updates == update.id)  # it is no longer true
        if notice := talk.alerts.notice(update, now, talk.visit):
            talk.offer(notice, "alert", now)

    def on_result(self, result: Result) -> None:
        """Take what the model has made of a request."""
        what, request, talk = result.what, result.request, self._talk
        if isinstance(what, FrameScores | Observation):
            self._events("frame", request.t, scores=what.scores, ms=what.ms)
            # A frame that was skipped as unchanged says nothing of the model's speed.
            if self._mode.live and what.ms.get("encoder"):
                self._streamer.lag = min(sum(what.ms.values()) / 1000, _LONGEST_LAG_S)
            if isinstance(what, Observation) and isinstance(request.work, Observe):
                talk.context.observed(request.t)
                self._on_observation(what, request.work.frame)
        elif isinstance(what, ReplyStarted):
            self._on_own_reply(what.task, result)
        else:
            if isinstance(what, Failed | Refused):
                self._events("fault", self._clock.now(), part="model", message=what.message)
            talk.writer.take(result)
        talk.advance(self._clock.now())

    def _follow_visitor(self, t: float, result: GateResult) -> None:
        if (visit := self._talk.visit) is None or not result.somebody:
            return
        if visit.person_id is None:
            visit.person_id = result.person
        elif result.person not in (None, visit.person_id):
            self._talk.end_visit(t)
            return
        if t - visit.last_seen >= _AWAY_S:
            visit.returned_at = t
        visit.last_seen, visit.last_active = t, max(t, visit.last_active)

    def _turn(self, t: float, text: str, began: float = float("inf")) -> Turn:
        answer = speech_intents.yes_or_no(self._language, text)
        reading, read = self._early_reading, self._dialogue.read
        if reading is None or reading.text != text:
            reading = read(text) if read is not None and text else None
        return Turn(t, "visitor", text, answer=answer, began=began, since=began, reading=reading)

    def _is_urgent(self, turn: Turn) -> bool:
        """Return True for words that count whoever says them, and whatever is being said."""
        return self._talk.answers_check_in(turn) is not None or speech_intents.calls_for_help(
            self._language, turn.text, turn.reading, speech_intents.OVERHEARD_EMERGENCY
        )

    def _visitors_words(self, speech: Speech, own: str) -> str:
        """Return the transcript without the kiosk's `own` words, or "" for a backchannel."""
        visit, language = self._talk.visit, self._language
        asked = visit.open_question(speech.began) if visit and not self._streamer.reply else None
        afterwards = speech.began >= self._streamer.recent.ended
        if asked and afterwards and speech_intents.is_expected_answer(language, asked, speech.text):
            return speech.text
        text = without_echo(language, speech.text, own)
        idle = speech_intents.is_backchannel(language, text, over_voice=bool(own))
        return "" if idle and not (asked or self._is_urgent(self._turn(0, text))) else text

    def _on_words(self, turn: Turn, unanswered: bool, **about: object) -> None:
        """Act on a whole turn, spoken or typed."""
        talk, t, reply = self._talk, turn.t, self._streamer.reply
        stop = self._language.is_phrase("stop", turn.text)
        goodbye = self._language.is_phrase("goodbye", turn.text)
        if reply is not None and reply.ends_visit and not (stop or goodbye):
            talk.end_visit(t, "voice")
        # A goodbye is only answered in a visit, and only once.
        idle = goodbye and (not self.awake or (reply is not None and reply.ends_visit))
        if not (stop or idle):
            talk.begin_visit(t)
        self._events("heard", t, text=turn.text, **about)
        if stop:
            talk.stop(priority.STOP_WORD, "voice", t)
        elif unanswered and not idle:
            talk.take_turn(replace(turn, pointed_at=self.frames.pointed_at(t)))
        talk.advance(t)

    def _on_gesture(self, gesture: Gesture, frame: Frame) -> None:
        talk, t, reply = self._talk, frame.t, self._streamer.reply
        ending = self._streamer.ends_within(_EARLY_ANSWER_S, t)
        asked = talk.visit and talk.visit.open_question(t)
        choosing = bool(asked and asked.options)
        kind = gesture_intents.kind_in_context(
            self._language, gesture.kind, self._topic(ending), choosing=choosing
        )
        answer = gesture_intents.as_answer(kind)
        turn = Turn(t, "visitor", gesture=kind, answer=answer, began=gesture.began, frames=(frame,))
        leaving = reply is not None and reply.ends_visit
        addressed = talk.answers_check_in(turn) is not None
        if choosing and kind.startswith("count_"):  # it need not wait for the last option
            addressed = True
        elif addressed and leaving:
            talk.end_visit(t, kind)
        elif kind == "wave" and not leaving:
            addressed, turn = self._heeds_wave(gesture, t), self._with_wave_frames(turn, frame)
        if addressed:
            talk.begin_visit(max(t, self._clock.now()))
        self._events("gesture", t, kind=kind, **gesture.details)
        if addressed:
            talk.take_turn(turn)
        elif talk.stop(kind, kind, t) or talk.visit is None or leaving or kind == "wave":
            return
        elif reply is None:
            if kind in gesture_intents.STOP_GESTURES:
                talk.writer.abandon(t)
            talk.take_turn(turn)
        elif ending and reply.alert is None and kind != "head_nod":
            talk.visit.early_answer = talk.visit.early_answer or turn

    def _topic(self, ending: bool) -> str:
        """Return the words that a gesture may be answering."""
        reply, visit = self._streamer.reply, self._talk.visit
        if reply is not None:
            return reply.text if ending and reply.text.rstrip().endswith("?") else ""
        if visit is None or not visit.transcript:
            return ""
        return f"{visit.transcript[-1].in_reply_to} {visit.transcript[-1].text}"

    def _heeds_wave(self, wave: Gesture, t: float) -> bool:
        """Return True if a wave is a hello or a goodbye. A newcomer's ends the last visit."""
        talk, reply = self._talk, self._streamer.reply
        if (visit := talk.visit) is None:
            return True
        if talk.alerts.concerned(t) or (reply is not None and reply.alert is not None):
            return False  # it may come from the floor
        if wave.began - visit.returned_at <= self._hello_s:
            talk.end_visit(t, "wave")
            return True
        return wave.began - visit.began > self._hello_s

    def _with_wave_frames(self, turn: Turn, frame: Frame) -> Turn:
        """Attach frames of a wave. Each that a slow model has yet to encode is a long silence."""
        if self._mode.live and not 0 < self._streamer.lag <= _SLOW_FRAME_S:
            return replace(turn, since=self.frames.shows_waver_since(turn.began))
        return (
            turn if self.awake else replace(turn, frames=self.frames.frames_of(turn.began, frame))
        )

    def _on_observation(self, found: Observation, frame: Frame) -> None:
        talk, t = self._talk, max(frame.t, self._clock.now())
        # Every alert is raised before anything is said of the first.
        warnings = [talk.alerts.on_finding(a, frame, found.scores[a.name]) for a in found.alerts]
        for warning in warnings:
            talk.offer(warning, "model", t)
        new = [each for each in found.remarks if self._remarked.get(each.name) != each.episode]
        remarks = [(watch_reply(finding, frame), finding) for finding in new]
        for remark, finding in sorted(remarks, key=lambda pair: priority.remark_order(pair[0])):
            talk.offer(remark, "model", t)
            if self._streamer.reply is remark:
                self._remarked[finding.name] = finding.episode

    def _words_will_answer(self) -> bool:
        """Return True if the sound that a model reacts to is a turn that goes to the responders.

        The model's own answer would be said before any emergency, refusal or fact was found.
        """
        now, talk = self._clock.now(), self._talk
        if not (self._mode.transcribes and self._dialogue.read) or talk.writer.reply is not None:
            return False
        return talk.turns.is_speaking(now) or now - self._transcribed_at < _LAST_SOUND_S

    def _on_own_reply(self, task: str, result: Result) -> None:
        """Take up a reply that the model began by itself. Its alert counts even if it is late."""
        talk, t, speaking = self._talk, result.request.t, self._streamer.reply
        alert = talk.alerts.on_head(t) if task == "proactive" else None
        if not talk.context.is_current(result):
            return
        if task == "answer" and self._words_will_answer():
            talk.writer.abandon(t)
            return
        if task == "answer":
            self._answered_at = t
        reply = Reply(task, t, "model", "camera", alert=alert)
        talk.writer.follow(reply)
        if task == "interruption":  # the model has seen a palm
            talk.stop("stop_palm", "model", t)
        if speaking is not None and speaking.ends_visit and alert is None:
            talk.end_visit(t, "model")
        else:
            talk.offer(reply, "model", t)
