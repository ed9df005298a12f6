"""The live runtime with its real threads, on a clock that waits for them."""

from edge_agent.agent.events import Events
from edge_agent.config import Config
from edge_agent.messages import Speech
from edge_agent.models.load import Model
from edge_agent.runtime.clocks import VideoClock
from edge_agent.runtime.components import Components
from edge_agent.runtime.live import LiveRuntime
from edge_agent.runtime.stats import RunStats
from tests.agent.stage import Scene, ScriptedStream
from tests.support import eventually, of_type


class Loudspeaker:
    """A voice that takes as long as speech does, and the loudspeaker that plays it."""

    rate = 150

    def __init__(self, log):
        self.log, self.prepared = log, {}

    def __call__(self, text):
        self.log.append(("voice", text.strip()))
        return [0] * (10 * len(text))

    def play(self, samples, rate):
        pass

    def hush(self):
        pass


class Rig:
    def __init__(self, scene=None, stream=None, config=None, *, voice=None, gated=True, **parts):
        self.scene, self.stream = scene or Scene(600), stream or ScriptedStream()
        self.clock, self.events = VideoClock(), []
        self._frames, self.camera = self.scene.frames(), True
        self.clock.advance(0)
        self.live = LiveRuntime(
            Model(self.stream, {}),
            Components(voice=voice, **parts),
            Config.model_validate(config or {}),
            Events("test", self.events.append),
            self.clock,
            RunStats(),
            gate=self.scene if gated else None,
            speaker=voice,
            resilient=True,
        )
        self.agent = self.live.agent

    def close(self):
        self.live.close()

    def settle(self):
        def settled():
            self.live.step(until=self.clock.now() + 1e-4)
            return self.live.quiet and self.agent.due > self.clock.now()

        eventually(settled, lambda: None)
        return self

    def until(self, t):
        """Let time pass, with ten frames a second while there is a `camera`."""
        while self.clock.now() < t - 0.01:
            frame = next(self._frames)
            self.clock.advance(frame.t)
            if self.camera:
                self.live.see(frame)
            self.settle()
        return self

    def type(self, text):
        self.agent.on_text(self.clock.now(), text)
        return self.settle()

    def speak(self, text, began=None):
        now = self.clock.now()
        for final in (False, True):
            self.agent.on_speech(
                Speech(now, now - 0.5 if began is None else began, now, text, final)
            )
        return self.settle()

    def __call__(self, kind, *keys):
        """The events of a type, or the values of their keys."""
        found = of_type(self.events, kind, *keys)
        return [value for (value,) in found] if len(keys) == 1 else found
