"""Wires the agent to the cascade and a model's worker, in the same way for every runtime."""

from collections.abc import Callable
from dataclasses import dataclass

from edge_agent.agent.agent import Agent
from edge_agent.agent.clock import Clock
from edge_agent.agent.events import Events
from edge_agent.agent.observation import Observation
from edge_agent.agent.requests import AddFrame, Observe, Request, Result
from edge_agent.config import Config
from edge_agent.memory.frame_recall import FrameRecall
from edge_agent.messages import Frame, GateResult
from edge_agent.models.load import Model
from edge_agent.observer.cascade import Cascade
from edge_agent.observer.watches import WatchTrigger, watches_in_use
from edge_agent.runtime.components import Components
from edge_agent.runtime.stats import RunStats
from edge_agent.speech.output import SpeechOutput


@dataclass(frozen=True)
class Setup:
    """What a run is made of, whatever its clock."""

    model: Model
    components: Components
    config: Config
    events: Events
    stats: RunStats
    gated: bool

    def for_worker(self) -> tuple[FrameRecall, WatchTrigger]:
        """The parts that belong to the model's thread."""
        watches = watches_in_use(self.config, gated=self.gated)
        stream = FrameRecall(self.model.stream, self.config.memory)
        return stream, WatchTrigger(watches, self.model.thresholds)


class Pipeline:
    """Everything here runs on the agent's thread."""

    def __init__(
        self,
        setup: Setup,
        submit: Callable[[Request], None],
        clock: Clock,
        mouth: SpeechOutput | None,
        *,
        live: bool,
    ) -> None:
        """When `live`, the agent hides the model's delays: it starts early, and speaks openers."""
        config, model = setup.config, setup.model
        self._submit, self._stats = submit, setup.stats
        self._one_stream = model.stream.own_head is not None
        # A trained head expects a frame a second, so it is swept only on its fast path.
        self.cascade = Cascade(
            watches_in_use(config, gated=setup.gated),
            config.agent.frame_rate_hz,
            sweeps=not self._one_stream or bool(config.model.reuse_patches),
        )
        self.agent = Agent(
            config,
            self._send,
            clock,
            setup.events,
            gated=setup.gated,
            mouth=mouth,
            facts=setup.components.facts,
            hears=model.stream.hears,
            crops=model.stream.crops,
            live=live,
        )

    def on_frame(self, frame: Frame, sighting: GateResult | None) -> None:
        agent = self.agent
        agent.on_frame(frame, sighting)
        # A head that fired during a goodbye would cut it short, and it has no alerts to lose.
        heeded = not (self._one_stream and agent.leaving)
        wanted = self.cascade.wants(frame.t, sighting, awake=agent.awake)
        if wanted and heeded and (shown := agent.frames.newest) is not None:
            self._submit(Request(Observe(shown), frame.t, epoch=0))

    def on_result(self, result: Result) -> None:
        self._stats.note_token(result)
        if isinstance(result.what, Observation):
            self.cascade.suspicious = result.what.suspicious
        self.agent.on_result(result)

    def _send(self, request: Request) -> None:
        # Watches are not asked of such a frame, so only a head has seen it.
        if self._one_stream and isinstance(request.work, AddFrame):
            self.cascade.shown(max(request.t, self.agent.frames.newest_t))
        self._submit(request)
