"""Wires the agent to its cascade, hearing, voice and model, in the same way for every runtime."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

from edge_agent.agent.agent import Agent, Mode
from edge_agent.agent.clock import Clock
from edge_agent.agent.conversation import Defer
from edge_agent.agent.events import Events
from edge_agent.agent.observation import Observation
from edge_agent.agent.requests import AddFrame, Observe, Request, Result
from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.memory.frame_recall import FrameRecall
from edge_agent.messages import Frame, GateResult
from edge_agent.models.load import Model
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.observer.cascade import Cascade
from edge_agent.observer.watches import WatchTrigger, watches_in_use
from edge_agent.runtime.builder import build_dialogue
from edge_agent.runtime.components import Components
from edge_agent.runtime.framing import Framing
from edge_agent.runtime.model_server import ModelServer
from edge_agent.runtime.stats import RunStats
from edge_agent.speech.blocks import Blocks
from edge_agent.speech.output import SpeechOutput
from edge_agent.speech.playout import Speaker


@dataclass(frozen=True)
class Setup:
    """The parts of a run, whatever its clock and threads."""

    model: Model
    components: Components
    config: Config
    events: Events
    stats: RunStats
    clock: Clock
    gated: bool
    speaker: Speaker | None

    @property
    def hears(self) -> bool:
        """Whether audio is used at all, by the transcriber or by the model."""
        listener = self.model.stream.hears or self.components.recognise is not None
        return self.config.hearing.enabled and listener

    def fault(self, part: str, message: str) -> None:
        """Emit a `fault` event for `part`."""
        self.events("fault", self.clock.now(), part=part, message=message)

    def model_server(self, deliver: Callable[[Result], None]) -> ModelServer:
        """Build the part that runs on the model's thread."""
        stream, watches = self.model.stream, watches_in_use(self.config, gated=self.gated)
        trigger = WatchTrigger(watches, self.model.thresholds)
        recall = FrameRecall(stream, self.config.memory)
        return ModelServer(stream, trigger, recall, self.clock, deliver)


class Pipeline:
    """Routes frames, audio and model results to the agent. It runs on the agent's thread."""

    def __init__(
        self,
        setup: Setup,
        submit: Callable[[Request], None],
        voicing: Executor,
        post: Callable[[Callable[[], None]], None],
        *,
        live: bool,
        defer: Defer | None = None,
    ) -> None:
        """Speech is synthesised on `voicing`, whose results come back through `post`.

        Without `defer`, slow work is done in place.
        """
        config, stream, components = setup.config, setup.model.stream, setup.components
        self._submit, self._stats = submit, setup.stats
        self._has_head = stream.own_head is not None
        self._seconds = Blocks(SAMPLE_RATE) if stream.hears else None
        self._framing = Framing(config.gate, crops=stream.crops)
        # A trained head expects a frame a second, so it gets the sparser sweeps only on its fast
        # path, with `reuse_patches`.
        self.cascade = Cascade(
            watches_in_use(config, gated=setup.gated),
            config.agent.frame_rate_hz,
            sweeps=not self._has_head or bool(config.model.reuse_patches),
        )
        voice = None
        if components.voice is not None and setup.speaker is not None:
            fault, stages = partial(setup.fault, "voice"), setup.stats.stages
            voices = {"": components.voice, **components.other_voices}
            voice = SpeechOutput(voices, setup.speaker, voicing, post, fault, stages)
        transcribes = components.recognise is not None
        mode = Mode(setup.gated, live, stream.hears, not self._has_head, transcribes)
        dialogue = build_dialogue(config, components, live=live)
        dialogue = replace(dialogue, defer=defer or dialogue.defer)
        self.agent = Agent(config, dialogue, self._send, setup.clock, setup.events, mode, voice)

    def on_frame(self, frame: Frame, result: GateResult | None) -> None:
        shown, whole = self._framing(frame, result)
        self.agent.on_frame(shown, whole, result)
        if self.cascade.wants(frame.t, result, awake=self.agent.awake):
            self._submit(Request(Observe(shown), frame.t, epoch=0))

    def on_sound(self, t: float, samples: Floats) -> None:
        """Pass audio that ends at `t` to a model that takes audio, in whole seconds."""
        for second in self._seconds(samples) if self._seconds is not None else ():
            self.agent.on_audio(t, second)

    def on_result(self, result: Result) -> None:
        self._stats.note_token(result)
        if isinstance(result.what, Observation):
            self.cascade.observed(result.what)
        self.agent.on_result(result)

    def _send(self, request: Request) -> None:
        # A conversation frame is not scored against the watches, so it counts as observed only with
        # a trained head.
        if self._has_head and isinstance(request.work, AddFrame):
            self.cascade.shown(max(request.t, self.agent.frames.newest_t))
        self._submit(request)
