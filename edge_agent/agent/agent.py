"""When to wake, answer, warn, stop and forget. It opens no device and reads no clock of its own."""

from collections.abc import Callable, Mapping, Sequence

from edge_agent.agent import meanings, overheard
from edge_agent.agent.clock import Clock
from edge_agent.agent.events import Events
from edge_agent.agent.eyes import Eyes
from edge_agent.agent.floor import Floor, visitors_words
from edge_agent.agent.messages import (
    Ask,
    Failed,
    Forget,
    Play,
    React,
    Refused,
    Request,
    Result,
    Show,
    Tell,
)
from edge_agent.agent.mouth import Mouth
from edge_agent.agent.voice import Voice
from edge_agent.agent.watches import Watcher
from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.gate.sighting import Gesture, Sighting
from edge_agent.gate.tracker import Attention
from edge_agent.models.stream import SAMPLE_RATE, Began, Saw
from edge_agent.sources.source import Frame
from edge_agent.speech.blocks import Blocks
from edge_agent.speech.ear import Listening, Speech

_EARLY_ANSWER_S = 2.0  # people answer before a question is quite finished
_SLOW_FRAME_S, _LONGEST_LAG_S = 0.3, 6.0


class Agent:
    def __init__(
        self,
        config: Config,
        submit: Callable[[Request], None],
        clock: Clock,
        events: Events,
        *,
        gated: bool = True,
        thresholds: Mapping[str, float] | None = None,
        mouth: Mouth | None = None,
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
        self._voice = Voice(
            submit, clock, events, config.agent.words_per_minute, mouth, openers=live
        )
        self.eyes = Eyes(config, crops=crops)
        self._watcher = Watcher(config, thresholds or {}, gated=gated)
        self._gated, self._awake = gated, not gated
        self._woke_at = self._active_at = 0.0
        self._floor = Floor(config.hearing)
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
    def listening(self) -> Listening:
        if self._task is not None:
            return Listening.OVER_VOICE
        heeding = self._awake or self._floor.is_faced(self._clock.now())
        return Listening.QUIET if heeding else Listening.OFF

    @property
    def due(self) -> float:
        """When `tick` next has something to do."""
        return self._voice.due

    @property
    def attention(self) -> Attention:
        if self._awake:
            return Attention.AWAKE
        return Attention.EVERYTHING if self._task else Attention.ASLEEP  # anyone may stop a warning

    def on_frame(self, frame: Frame, sighting: Sighting | None) -> None:
        t = frame.t
        frame = self.eyes.take(frame, sighting)
        if sighting is not None:
            self._floor.see(t, sighting)
            for gesture in sighting.gestures:
                self._on_gesture(gesture, frame)
            if sighting.somebody or self._task:
                self._active_at = t
            elif self._awake and t - self._active_at >= self._config.agent.empty_s:
                self._sleep(t)
        watches = self._watcher.questions
        looking = (self._awake or watches) and self._task != "termination"
        suspicious = self._watcher.suspicious
        # A slow model would still be busy with the frame when the question reaches it.
        if self._voice.lag > _SLOW_FRAME_S and self._floor.is_taken(t):
            looking = looking and suspicious
        if looking and self.eyes.wants(t, awake=self._awake, suspicious=suspicious):
            self._voice.send(Show(frame, watches=watches), t)
        self._announce(t)

    def on_sound(self, t: float, samples: Floats) -> None:
        """`samples` end at `t`."""
        if self._hears:
            for second in self._seconds(samples):
                if self._awake:
                    self._voice.send(Play(second), t)

    def on_speech(self, speech: Speech) -> None:
        t, task = max(speech.t, self._clock.now()), self._task
        listening = self.listening is not Listening.OFF
        if not self._floor.heeds(speech, listening=listening) or task == "termination":
            return
        own = self._voice.said_during(speech.began, speech.ended)
        if self._hears and not (self._awake or task or own or speech.final):
            self._wake(t)  # the model must be awake to hear the rest
        asked = task is None and self._last_said.rstrip().endswith("?")
        if not (text := visitors_words(speech.text, own, asked=asked)):
            return
        self._active_at = t
        # People cry out when somebody falls, and that must not silence the warning.
        unanswered = self._answered_at <= speech.began and task != "anomaly"
        if task is not None and (unanswered or overheard.is_stop(text)):
            self._interrupt("voice", t)
        if not speech.final:
            return
        self._events("heard", t, text=text, ended=round(speech.ended, 3), ms=speech.ms)
        if unanswered and not overheard.is_stop(text):
            if not overheard.is_goodbye(text):
                self._reply_to(t, text)
            elif self._awake and self._gated:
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
            self._voice.send(Tell(self._last_heard, self._last_said), t)

    def _reply_to(self, t: float, text: str, answer: str | None = None) -> None:
        region = self.eyes.pointed_at(t) if meanings.refers_to_something(text) else None
        self._interrupt("voice", t)
        frame = region or (None if self._awake else self.eyes.newest)
        if not self._awake:
            self._wake(t)
        if frame is not None:
            self._voice.send(Show(frame, cue=True), frame.t)
            self.eyes.shown((self.eyes.newest or frame).t)
        self._active_at, self._last_heard = t, text
        if answer is None and region is None and self._facts is not None:
            answer = self._facts(text)
        work = Ask(self._in_character(text)) if answer is None else Tell(text, answer)
        self._voice.begin("reference" if region else "answer", t, work)
        self._announce(t)

    def _in_character(self, prompt: str) -> str:
        """Not a system prompt: that would shift every watch's score, even while asleep."""
        persona, self._persona = self._persona, ""
        return f"{persona} {prompt}" if persona else prompt

    def on_result(self, result: Result) -> None:
        what, request = result.what, result.request
        if isinstance(what, Saw):
            self._events("frame", request.t, scores=what.scores, ms=what.ms)
            if self._live:
                self._voice.lag = min(sum(what.ms.values()) / 1000, _LONGEST_LAG_S)
            if isinstance(request.work, Show) and request.work.watches:
                self._on_scores(what.scores, request.t)
        elif isinstance(what, Failed):
            self._events("fault", self._clock.now(), part="model", message=what.message)
        elif not self._voice.is_current(result):
            return
        elif isinstance(what, Began):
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
        if finished.task == "termination" or not self._awake:
            self._sleep(now)
        self._announce(now)
        if waiting is not None:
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
        kind = meanings.kind_in_context(gesture.kind, context)
        self._events("gesture", t, kind=kind, **gesture.details)
        gesture = Gesture(kind, gesture.began)
        if reply is None:
            if kind in meanings.INTERRUPTIONS and self._awake:
                self._voice.stop(t)  # the model may have begun a reply that has not reached us
            self._answer(gesture, frame)
        elif kind in meanings.INTERRUPTIONS:
            self._interrupt(kind, t)
        elif reply.task == "termination":
            return
        elif kind == "wave" and reply.task != "anomaly" and self._awake:
            self._answer(gesture, frame)
        elif kind == "wave" or (ending and kind != "head_nod" and self._waiting is None):
            self._waiting = gesture, frame

    def _answer(self, gesture: Gesture, frame: Frame) -> None:
        now, prompts = max(frame.t, self._clock.now()), self._config.prompts
        if gesture.kind != "wave":
            if self._awake and (reaction := meanings.reaction(gesture.kind, self._last_said)):
                self._last_heard = ""
                self._react("gesture", reaction, [frame])
        elif not self._awake:
            slow = self._voice.lag > _SLOW_FRAME_S  # then each further frame is a long silence
            frames = [frame] if slow else self.eyes.frames_of(gesture.began, frame)
            self._interrupt("wave", now)
            self._wake(now)
            opening = prompts.greeting_opening if self._live else ""
            self._react("wake", React(self._in_character(prompts.greeting), opening), frames)
        elif gesture.began - self._woke_at > self._config.agent.hello_s:
            self._say_goodbye("wave", now, [frame])

    def _say_goodbye(self, cause: str, now: float, frames: list[Frame]) -> None:
        prompts = self._config.prompts
        self._interrupt(cause, now)
        self._react("termination", React(prompts.goodbye, prompts.goodbye_opening), frames)

    def _on_scores(self, scores: dict[str, float], t: float) -> None:
        self._watcher.update(t, scores)
        # A warning goes before any other speech; the other watches wait for silence.
        tasks: tuple[str, ...] = ("anomaly",) if self._task != "anomaly" else ()
        if due := self._watcher.take_due(t, tasks if self._task else (*tasks, "wake", "humor")):
            name, watch = due
            self._interrupt("model", t)
            self._voice.begin(
                watch.task, t, React(watch.prompt, watch.opening, aside=True), name, watch.say
            )

    def _on_own_reply(self, task: str, t: float) -> None:
        leaving = self._task == "termination"
        self._voice.cut("model", t, unsay=False)  # the model has moved on already
        if task == "answer":
            self._answered_at = t
        if leaving:
            self._sleep(t)
        else:
            self._voice.begin(task, t)

    def _react(self, task: str, reaction: React, frames: list[Frame]) -> None:
        t = frames[-1].t if frames else self._clock.now()
        self._voice.stop(t)
        for frame in frames:
            self._voice.send(Show(frame, cue=True), frame.t)
        self.eyes.shown(t)
        self._voice.begin(task, t, reaction)
        self._announce(t)

    def _interrupt(self, cause: str, t: float) -> None:
        task, self._waiting = self._task, None
        if task is not None:
            self._last_said = ""
        self._voice.cut(cause, t)
        if task == "termination" or (task and not self._awake):
            self._sleep(t)
        else:  # even in silence: the model may have begun a reply that has not reached us
            self._voice.stop(t)
        self._announce(t)

    def _wake(self, t: float) -> None:
        self._voice.send(Forget(), t)  # the watches have shown it passers-by
        self._awake, self._woke_at, self._active_at = True, t, t
        self._announce(t)

    def _sleep(self, t: float) -> None:
        self._awake, self._waiting = False, None
        self._persona = self._config.site.persona
        self._floor.visitor_left(t)
        self._voice.forget()
        self._last_heard = self._last_said = ""
        self.eyes.forget()
        self._voice.stop(t)
        self._voice.send(Forget(), t)

    def _announce(self, t: float) -> None:
        state = "speaking" if self._voice.speaking else "listening" if self._awake else "asleep"
        if state != self.state:
            self.state = state
            self._events("state", t, state=state)
