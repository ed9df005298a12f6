"""When to wake, answer, warn, stop and forget. It opens no device and reads no clock of its own."""

from collections.abc import Callable, Sequence

from edge_agent.agent import gesture_intents, speech_intents
from edge_agent.agent.clock import Clock
from edge_agent.agent.events import Events
from edge_agent.agent.frame_selector import FrameSelector
from edge_agent.agent.observation import Finding, Observation
from edge_agent.agent.reply_streamer import ReplyStreamer
from edge_agent.agent.requests import (
    AddAudio,
    AddFrame,
    AddTurn,
    Ask,
    ClearContext,
    Failed,
    Observe,
    Prepare,
    React,
    Refused,
    Request,
    Result,
)
from edge_agent.agent.turn_tracker import TurnTracker, visitors_words
from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.messages import (
    Attention,
    Frame,
    FrameScores,
    GateResult,
    Gesture,
    Listening,
    ReplyStarted,
    Speech,
)
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.speech.blocks import Blocks
from edge_agent.speech.output import SpeechOutput

_EARLY_ANSWER_S = 2.0  # people answer before a question is quite finished
_SLOW_FRAME_S, _LONGEST_LAG_S = 0.15, 6.0


class Agent:
    def __init__(
        self,
        config: Config,
        submit: Callable[[Request], None],
        clock: Clock,
        events: Events,
        *,
        gated: bool = True,
        mouth: SpeechOutput | None = None,
        facts: Callable[[str], str | None] | None = None,
        hears: bool = False,
        crops: bool = False,
        live: bool = False,
    ) -> None:
        """Without a gate it is always awake, and the model alone decides when to speak.

        `facts` answers a question about the site. `hears` and `crops` describe the model.
        """
        self._config, self._clock, self._events = config, clock, events
        self._facts, self._hears, self._live = facts, hears, live
        self._voice = ReplyStreamer(
            submit, clock, events, config.agent.words_per_minute, mouth, openers=live
        )
        self.frames = FrameSelector(config, crops=crops)
        self._alerts: dict[str, Finding] = {}  # that wait for another warning to end
        self._remarked: dict[str, float] = {}  # the episode of each watch's last remark
        self._gated, self.awake = gated, not gated
        self._woke_at = self._active_at = 0.0
        self._floor = TurnTracker(config.hearing)
        self._answered_at = -float("inf")  # by a model that heard the sound itself
        self._seconds = Blocks(SAMPLE_RATE)
        self._persona = config.site.persona  # until the model has been told it in this visit
        self._last_heard = self._last_said = ""
        self._waiting: tuple[Gesture, Frame] | None = None  # for the voice to finish
        self.state = ""
        self._announce(0.0)

    @property
    def said(self) -> str | None:
        """Of the reply that is under way."""
        reply = self._voice.reply
        return None if reply is None else reply.said(self._clock.now())

    @property
    def leaving(self) -> bool:
        """Whether it is saying goodbye."""
        return self._task == "termination"

    @property
    def listening(self) -> Listening:
        if self._task is not None:
            return Listening.OVER_VOICE
        heeding = self.awake or self._floor.is_faced(self._clock.now())
        return Listening.QUIET if heeding else Listening.OFF

    @property
    def due(self) -> float:
        """When `tick` next has something to do."""
        return self._voice.due

    @property
    def attention(self) -> Attention:
        if self.awake:
            return Attention.AWAKE
        return Attention.EVERYTHING if self._task else Attention.ASLEEP  # anyone may stop a warning

    def on_frame(self, frame: Frame, sighting: GateResult | None) -> None:
        t = frame.t
        frame = self.frames.take(frame, sighting)
        if sighting is not None:
            self._floor.see(t, sighting)
            for gesture in sighting.gestures:
                self._on_gesture(gesture, frame)
            if sighting.somebody or self._task:
                self._active_at = t
            elif self.awake and t - self._active_at >= self._config.agent.empty_s:
                self._sleep(t)
        self._warn(t)
        being_asked = self._task is None and self._floor.is_taken(t)
        if self._live and (early := self.frames.to_prepare(being_asked=being_asked)):
            self._voice.send(Prepare(early), t)
        self._announce(t)

    def on_sound(self, t: float, samples: Floats) -> None:
        """`samples` end at `t`."""
        if self._hears:
            for second in self._seconds(samples):
                if self.awake:
                    self._voice.send(AddAudio(second), t)

    def on_speech(self, speech: Speech) -> None:
        t, task = max(speech.t, self._clock.now()), self._task
        listening = self.listening is not Listening.OFF
        if not self._floor.heeds(speech, listening=listening) or task == "termination":
            return
        own = self._voice.said_during(speech.began, speech.ended)
        if self._hears and not (self.awake or task or own or speech.final):
            self._wake(t)  # the model must be awake to hear the rest
        asked = task is None and self._last_said.rstrip().endswith("?")
        if not (text := visitors_words(speech.text, own, asked=asked)):
            return
        self._active_at = t
        # People cry out when somebody falls, and that must not silence the warning.
        unanswered = self._answered_at <= speech.began and task != "anomaly"
        if task is not None and (unanswered or speech_intents.is_stop(text)):
            self._interrupt("voice", t)
        if not speech.final:
            return
        self._events("heard", t, text=text, ended=round(speech.ended, 3), ms=speech.ms)
        if unanswered and not speech_intents.is_stop(text):
            if not speech_intents.is_goodbye(text):
                self._reply_to(t, text, began=speech.began)
            elif self.awake and self._gated:
                self._say_goodbye("voice", t, [])

    def on_text(self, t: float, text: str, answer: str | None = None) -> None:
        """Given an `answer`, that is said in place of the model's."""
        self._events("heard", t, text=text)
        self._reply_to(t, text, answer)

    def resume(self, t: float, turns: Sequence[tuple[str, str]]) -> None:
        """Be in the middle of a visit, with these questions and answers behind it."""
        self._wake(t)
        self._woke_at = -float("inf")
        for self._last_heard, self._last_said in turns:
            self._voice.send(AddTurn(self._last_heard, self._last_said), t)

    def _reply_to(
        self, t: float, text: str, answer: str | None = None, *, began: float = float("inf")
    ) -> None:
        """`began` is when the visitor started to speak."""
        region = self.frames.pointed_at(t) if gesture_intents.refers_to_something(text) else None
        self._interrupt("voice", t)
        frame = region or (None if self.awake else self.frames.newest)
        if not self.awake:
            self._wake(t)
        if frame is not None:
            self._show(AddFrame(frame) if region else AddFrame(frame, since=began))
        self._active_at, self._last_heard = t, text
        if answer is None and region is None and self._facts is not None:
            answer = self._facts(text)
        work = Ask(self._in_character(text)) if answer is None else AddTurn(text, answer)
        self._voice.begin("reference" if region else "answer", t, work)
        self._announce(t)

    def _in_character(self, prompt: str) -> str:
        """Not a system prompt: that would shift every watch's score, even while asleep."""
        persona, self._persona = self._persona, ""
        return f"{persona} {prompt}" if persona else prompt

    def on_result(self, result: Result) -> None:
        what, request = result.what, result.request
        if isinstance(what, FrameScores | Observation):
            self._events("frame", request.t, scores=what.scores, ms=what.ms)
            # A frame that was skipped as unchanged says nothing of the model's speed.
            if self._live and what.ms.get("encoder"):
                self._voice.lag = min(sum(what.ms.values()) / 1000, _LONGEST_LAG_S)
            if isinstance(what, Observation):
                self._on_observation(what, request.t)
        elif isinstance(what, Failed):
            self._events("fault", self._clock.now(), part="model", message=what.message)
        elif isinstance(what, Refused) and isinstance(request.work, Observe):
            self._events("fault", request.t, part="model", message=what.message)
        elif not self._voice.is_current(result):
            return
        elif isinstance(what, ReplyStarted):
            self._on_own_reply(what.task, request.t)
        elif isinstance(what, Refused):
            self._events("fault", request.t, part="model", message=what.message)
            # The others end as a reply with no words does, with their script or advice.
            if self._task not in ("anomaly", "wake", "termination"):
                self._voice.drop()
        else:
            self._voice.take(result)
        self._announce(self._clock.now())

    def hush(self) -> None:
        self._voice.drop()

    def tick(self) -> None:
        finished, now = self._voice.tick(), self._clock.now()
        if finished is None:
            return
        waiting, self._waiting = self._waiting, None
        self._last_said = finished.text
        if finished.task == "termination" or not self.awake:
            self._sleep(now)
        self._announce(now)
        self._warn(now)
        if waiting is not None and self._task is None:
            self._answer(*waiting)

    @property
    def _task(self) -> str | None:
        return self._voice.reply.task if self._voice.reply else None

    def _on_gesture(self, gesture: Gesture, frame: Frame) -> None:
        t, reply = frame.t, self._voice.reply
        ending = reply is not None and reply.ends_within(_EARLY_ANSWER_S, t)
        context = f"{self._last_heard} {self._last_said}"
        if reply is not None:
            context = reply.text if ending and reply.text.rstrip().endswith("?") else ""
        kind = gesture_intents.kind_in_context(gesture.kind, context)
        self._events("gesture", t, kind=kind, **gesture.details)
        gesture = Gesture(kind, gesture.began)
        if reply is None:
            if kind in gesture_intents.INTERRUPTIONS and self.awake:
                self._voice.stop(t)  # the model may have begun a reply that has not reached us
            self._answer(gesture, frame)
        elif kind in gesture_intents.INTERRUPTIONS:
            self._interrupt(kind, t)
        elif reply.task == "termination":
            return
        elif kind == "wave" and reply.task != "anomaly" and self.awake:
            self._answer(gesture, frame)
        elif kind == "wave" or (ending and kind != "head_nod" and self._waiting is None):
            self._waiting = gesture, frame

    def _answer(self, gesture: Gesture, frame: Frame) -> None:
        now, prompts = max(frame.t, self._clock.now()), self._config.prompts
        if gesture.kind != "wave":
            if self.awake and (reaction := gesture_intents.reaction(gesture.kind, self._last_said)):
                self._last_heard = ""
                self._react("gesture", reaction, frame.t, [AddFrame(frame)])
        elif not self.awake:
            frames = self._frames_of_wave(gesture, self.frames.frames_of(gesture.began, frame))
            self._interrupt("wave", now)
            self._wake(now)
            opening = prompts.greeting_opening if self._live else ""
            greeting = React(self._in_character(prompts.greeting), opening)
            self._react("wake", greeting, frame.t, frames)
        elif gesture.began - self._woke_at > self._config.agent.hello_s:
            self._say_goodbye("wave", frame.t, self._frames_of_wave(gesture, [frame]))

    def _frames_of_wave(self, wave: Gesture, best: list[Frame]) -> list[AddFrame]:
        """Each frame that a slow model has yet to encode would be a long silence."""
        if not self._live or 0 < self._voice.lag <= _SLOW_FRAME_S:
            return [AddFrame(frame) for frame in best]
        return [AddFrame(best[-1], since=self.frames.shows_waver_since(wave.began))]

    def _say_goodbye(self, cause: str, t: float, frames: list[AddFrame]) -> None:
        prompts = self._config.prompts
        self._interrupt(cause, max(t, self._clock.now()))
        self._react("termination", React(prompts.goodbye, prompts.goodbye_opening), t, frames)

    def _on_observation(self, found: Observation, t: float) -> None:
        """A warning goes before any other speech; the other watches wait for silence."""
        speaking_of = self._voice.reply and self._voice.reply.watch
        for alert in found.alerts:
            if alert.name != speaking_of:
                self._alerts.setdefault(alert.name, alert)
        self._warn(t)
        for remark in sorted(found.remarks, key=lambda remark: remark.watch.task != "wake"):
            if self._task is None and self._remarked.get(remark.name) != remark.episode:
                self._remarked[remark.name] = remark.episode
                self._speak_of(remark, t, t)

    def _warn(self, now: float) -> None:
        if self._alerts and self._task != "anomaly":
            alert = self._alerts.pop(next(iter(self._alerts)))
            self._speak_of(alert, alert.episode, now)

    def _speak_of(self, finding: Finding, t: float, now: float) -> None:
        watch, leaving = finding.watch, self.leaving
        self._interrupt("model", now)
        if leaving and self.frames.newest is not None:  # the scene was forgotten with the visitor
            self._show(AddFrame(self.frames.newest))
        reaction = React(watch.prompt, watch.opening, aside=True)
        self._voice.begin(watch.task, t, reaction, finding.name, watch.say)

    def _on_own_reply(self, task: str, t: float) -> None:
        leaving = self.leaving
        self._voice.cut("model", t, unsay=False)  # the model has moved on already
        if task == "answer":
            self._answered_at = t
        if leaving:
            self._sleep(t)
        else:
            self._voice.begin(task, t)

    def _react(self, task: str, reaction: React, t: float, frames: list[AddFrame]) -> None:
        self._voice.stop(t)
        for frame in frames:
            self._show(frame)
        self._voice.begin(task, t, reaction)
        self._announce(t)

    def _show(self, show: AddFrame) -> None:
        self._voice.send(show, show.frame.t)

    def _interrupt(self, cause: str, t: float) -> None:
        task, self._waiting = self._task, None
        if task is not None:
            self._last_said = ""
        self._voice.cut(cause, t)
        if task == "termination" or (task and not self.awake):
            self._sleep(t)
        else:  # even in silence: the model may have begun a reply that has not reached us
            self._voice.stop(t)
        self._announce(t)

    def _wake(self, t: float) -> None:
        self._voice.send(ClearContext(keep_scene=True), t)  # the watches have shown it passers-by
        self.awake, self._woke_at, self._active_at = True, t, t
        self._announce(t)

    def _sleep(self, t: float) -> None:
        visited, self.awake, self._waiting = self.awake, False, None
        self._persona = self._config.site.persona
        self._floor.visitor_left(t)
        self._voice.forget()
        self._last_heard = self._last_said = ""
        if visited:
            self.frames.forget()
        self._voice.stop(t)
        self._voice.send(ClearContext(keep_scene=not visited), t)

    def _announce(self, t: float) -> None:
        state = "speaking" if self._voice.speaking else "listening" if self.awake else "asleep"
        if state != self.state:
            self.state = state
            self._events("state", t, state=state)
