"""When to wake, answer, warn, stop and forget. It opens no device and reads no clock of its own."""

from collections.abc import Callable, Mapping

import numpy as np

from edge_agent.agent import meanings
from edge_agent.agent.clock import Clock
from edge_agent.agent.events import Events
from edge_agent.agent.eyes import Eyes
from edge_agent.agent.messages import Ask, Forget, Play, React, Refused, Request, Result, Show
from edge_agent.agent.voice import Voice
from edge_agent.agent.watches import Watcher
from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.gate.sighting import Gesture, Sighting
from edge_agent.gate.tracker import Attention
from edge_agent.models.stream import SAMPLE_RATE, Began, Saw
from edge_agent.sources.source import Frame

_EARLY_ANSWER_S = 2.0  # people answer before a question is quite finished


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
    ) -> None:
        """Without a gate it is always awake, and the model alone decides when to speak."""
        self._config = config
        self._clock = clock
        self._events = events
        self._voice = Voice(submit, clock, events, config.agent.words_per_minute)
        self._eyes = Eyes(config.agent)
        self._watcher = Watcher(config, thresholds or {}, gated=gated)
        self._awake = not gated
        self._woke_at = self._active_at = 0.0
        self._sound = np.zeros(0, np.float32)
        self._last_heard = self._last_said = ""
        self._waiting: tuple[Gesture, Frame] | None = None  # for the voice to finish
        self._state = ""
        self._announce(0.0)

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
        self._eyes.take(frame, sighting)
        if sighting is not None:
            for gesture in sighting.gestures:
                self._on_gesture(gesture, frame)
            if sighting.somebody or self._task:
                self._active_at = t
            elif self._awake and t - self._active_at >= self._config.agent.empty_s:
                self._sleep(t)
        watches = self._watcher.questions
        looking = (self._awake or watches) and self._task != "termination"
        if looking and self._eyes.wants(t, awake=self._awake, suspicious=self._watcher.suspicious):
            self._voice.send(Show(frame, watches=watches), t)
        self._announce(t)

    def on_sound(self, t: float, samples: Floats) -> None:
        """`samples` end at `t`."""
        if not self._awake:
            return
        self._sound = np.concatenate([self._sound, samples])
        while len(self._sound) >= SAMPLE_RATE:
            second, self._sound = np.split(self._sound, [SAMPLE_RATE])
            self._voice.send(Play(second), t)

    def on_text(self, t: float, text: str) -> None:
        self._events("heard", t, text=text)
        region = self._eyes.pointed_at(t) if meanings.refers_to_something(text) else None
        self._interrupt("voice", t)
        frame = region or (None if self._awake else self._eyes.newest)
        if not self._awake:
            self._wake(t)
        if frame is not None:
            self._voice.send(Show(frame, cue=True), frame.t)
            self._eyes.shown((self._eyes.newest or frame).t)
        self._active_at, self._last_heard = t, text
        self._voice.begin("reference" if region else "answer", t, Ask(text))
        self._announce(t)

    def on_result(self, result: Result) -> None:
        what, request = result.what, result.request
        if isinstance(what, Saw):
            self._events("frame", request.t, scores=what.scores, ms=what.ms)
            if isinstance(request.work, Show) and request.work.watches:
                self._on_scores(what.scores, request.t)
        elif not self._voice.is_current(result):
            return
        elif isinstance(what, Began):
            self._on_own_reply(what.task, request.t)
        elif isinstance(what, Refused):
            self._events("fault", request.t, part="model", message=what.message)
            if self._task == "termination":
                self._sleep(request.t)
            self._voice.reply = None
        else:
            self._voice.take(result)
        self._announce(self._clock.now())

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
            frames = self._eyes.frames_of(gesture.began, frame)
            self._interrupt("wave", now)
            self._wake(now)
            self._react("wake", React(prompts.greeting), frames)
        elif gesture.began - self._woke_at > self._config.agent.hello_s:
            self._interrupt("wave", now)
            self._react("termination", React(prompts.goodbye, prompts.goodbye_opening), [frame])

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
        self._voice.cut("model", t)
        if leaving:
            self._sleep(t)
        else:
            self._voice.begin(task, t)

    def _react(self, task: str, reaction: React, frames: list[Frame]) -> None:
        self._voice.stop(frames[-1].t)
        for frame in frames:
            self._voice.send(Show(frame, cue=True), frame.t)
        self._eyes.shown(frames[-1].t)
        self._voice.begin(task, frames[-1].t, reaction)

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
        self._sound = self._sound[:0]
        self._last_heard = self._last_said = ""
        self._eyes.forget()
        self._voice.stop(t)
        self._voice.send(Forget(), t)

    def _announce(self, t: float) -> None:
        state = "speaking" if self._voice.speaking else "listening" if self._awake else "asleep"
        if state != self._state:
            self._state = state
            self._events("state", t, state=state)
