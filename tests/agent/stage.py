"""A scripted model and a scripted gate, around the real agent, worker and clock."""

from functools import partial

import numpy as np

from edge_agent.config import Config
from edge_agent.messages import (
    Frame,
    FrameScores,
    GateResult,
    Gesture,
    ReplyEnded,
    ReplyStarted,
    Token,
)
from edge_agent.models.load import Model
from edge_agent.models.stream import Head
from edge_agent.runtime import replay as player

LONG = " ".join(f"word{index}" for index in range(40))


def during(start, end):
    return lambda t: start <= t <= end


def time_of(picture):
    return (int(picture[0, 0, 0]) * 100 + int(picture[0, 0, 1])) / 10


class ScriptedStream:
    """Refuses a second reply while one is open, as the real streams would garble it."""

    hears, crops, own_head = False, False, None

    def __init__(self, text="Hello there.", scores=lambda name, t: 0.0):
        self.text, self.scores, self.prepared = text, scores, []
        self.memory, self.words, self.asked_with, self.unsaid = [], None, [], []
        self.persona, self.personas = "", []

    def see(self, picture, *, cue=False, watches=(), exact=False, between=lambda: None):
        between()
        t = time_of(picture)
        self.memory.append(t)
        if cue:
            self.shape = picture.shape
        yield FrameScores({name: self.scores(name, t) for name, _ in watches}, {"encoder": 1.0})

    def ask(self, text, opening="", aside=False):
        assert self.words is None
        self.asked_with.append(list(self.memory))
        self.memory.append(text)
        self.personas.append(self.persona)
        self.words = [f" {word}" for word in (LONG if "long" in text else self.text).split()]
        if self.words:  # as with a real stream, the opening comes with the first token
            self.words[0] = opening + self.words[0]
        return self.write()

    react = ask

    def write(self):
        if self.words:
            yield Token(self.words.pop(0))
        elif self.words is not None:
            self.words = None
            yield ReplyEnded()

    def stop(self):
        self.words = None

    def unsay(self, said):
        self.unsaid.append(said)

    def set_persona(self, text):
        self.persona = text

    def told(self, question, answer):
        self.memory += [question, answer]

    def reset(self):
        self.memory, self.words, self.persona = [], None, ""

    def forget(self, *, keep_scene=False):
        self.reset()

    def prepare(self, picture, between):
        between()
        self.prepared.append(time_of(picture))


class Headed(ScriptedStream):
    """Begins a long reply by itself at the given times, and another whenever it hears anything."""

    hears, own_head = True, Head("informative", 3, 0.35)

    def __init__(self, *fires):
        super().__init__()
        self.fires = list(fires)

    def _begin(self, task, text):
        self.words = [f" {word}" for word in text.split()]
        yield ReplyStarted(task)
        yield from self.write()

    def see(self, picture, *, cue=False, **options):
        yield from super().see(picture, cue=cue, **options)
        if not cue and self.fires and self.memory[-1] >= self.fires[0]:
            del self.fires[0]
            yield from self._begin("proactive", LONG)

    def hear(self, second):
        return self._begin("answer", "I heard you.")


class Scene:
    """A source, and the gate's view of it. A frame's picture holds its time."""

    name = "scene"
    track = ()

    def __init__(self, length, gestures=(), present=lambda t: True, **signs):
        self.length, self.gestures, self.present = length, gestures, present
        self.signs = signs  # further fields of a sighting, each a function of time

    def frames(self):
        for index in range(round(self.length * 10)):
            yield Frame(index / 10, partial(np.full, (30, 40, 3), [*divmod(index, 100), 0], "B"))

    def sound(self, rate):
        return iter(self.track)

    def look(self, frame, attention):
        now = [kind for t, kind in self.gestures if round(t * 10) == round(frame.t * 10)]
        signs = {name: sign(frame.t) for name, sign in self.signs.items()}
        return GateResult(
            self.present(frame.t), tuple(Gesture(kind, frame.t - 1) for kind in now), **signs
        )

    def close(self):
        pass


def play(monkeypatch, scene, stream=None, config=None, **options):
    monkeypatch.setattr(player, "Gate", lambda *_: scene)
    events, model = [], Model(stream or ScriptedStream(), {})
    player.replay(scene, model, config or Config(), events.append, player.RunStats(), **options)
    return events
