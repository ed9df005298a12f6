"""Holds the kiosk's conversation in text alone: no camera, sound, vision model or staff."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from edge_agent.agent.agent import Agent, Mode
from edge_agent.agent.events import Events
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply, Responder
from edge_agent.agent.visit import Turn, Visit
from edge_agent.config import LONGEST_TEXT, Config
from edge_agent.messages import Event, Frame, GateResult, Gesture, Sink
from edge_agent.runtime.builder import build_dialogue
from edge_agent.runtime.clocks import VideoClock
from edge_agent.runtime.components import Components
from edge_agent.understanding.knowledge import Knowledge

_PAUSE_S = 1.0  # between a reply's end and the next turn


class _WithoutModel:
    """Gives a responder's fixed words in place of those that it asks of the vision model."""

    def __init__(self, responder: Responder, phrases: Phrases) -> None:
        self._responder, self._phrases = responder, phrases

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        reply = self._responder.respond(visit, turn)
        if reply is None or reply.prompt is None:
            return reply
        name = "no_camera" if reply.basis == "camera" else "acknowledgement"
        words = reply.fallback or self._phrases.answer(reply.basis, visit.language, name).text
        return replace(reply, script=words, prompt=None, frames=())


class Chat:
    """Gives exactly one reply to each turn. Its clock skips the time that a reply takes to say."""

    def __init__(
        self, config: Config, knowledge: Knowledge, sink: Sink = lambda event: None
    ) -> None:
        self.now: datetime | None = None  # the site's local time, if it is not the real one
        self._sink, self._clock, self._last = sink, VideoClock(), list[Event]()
        self._clock.advance(0)
        components = Components(
            knowledge=knowledge,
            # Nobody is called, but the words are those that the kiosk itself would say.
            calls_staff=bool(config.staff.command or config.staff.webhook),
            local_time=lambda: self.now or datetime.now(config.site.zone),
        )
        dialogue = build_dialogue(config, components, live=False)
        responders = [_WithoutModel(each, dialogue.phrases) for each in dialogue.responders]
        events = Events("chat", self._record, config.kiosk.name)
        events.start()
        self._agent = Agent(
            config.changed("agent", hello_s=0),
            replace(dialogue, responders=responders),
            lambda request: None,
            self._clock,
            events,
            Mode(),
        )

    def say(self, text: str) -> list[Event]:
        """Take a typed turn, and return the events that it causes."""
        t = self._next_turn()
        if not self._agent.awake:  # so that even a goodbye is answered
            self._agent.resume(t, ())
        if len(text) > LONGEST_TEXT:
            self._agent.acknowledge("too_long", "unknown")
        else:
            self._agent.on_text(t, text)
        return self._finish()

    def gesture(self, kind: str) -> list[Event]:
        """Take a gesture, and return the events that it causes."""
        t = self._next_turn()
        if not self._agent.awake and kind != "wave":
            self._agent.resume(t, ())
        frame = Frame(t, lambda: np.zeros((1, 1, 3), np.uint8))
        self._agent.on_frame(frame, frame, GateResult(False, (Gesture(kind, t),)))
        return self._finish()

    def end_visit(self) -> None:
        self._agent.end_visit()

    def _record(self, event: Event) -> None:
        self._last.append(event)
        self._sink(event)

    def _next_turn(self) -> float:
        self._last = []
        self._clock.advance(self._clock.now() + _PAUSE_S)
        return self._clock.now()

    def _finish(self) -> list[Event]:
        if not self._agent.busy:
            self._agent.acknowledge()
        while self._agent.busy:
            self._clock.advance(self._agent.due)
            self._agent.tick()
        return self._last
