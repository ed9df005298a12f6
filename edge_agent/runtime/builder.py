"""Builds the agent with its responders, for every command that holds a conversation."""

from collections.abc import Callable

from edge_agent.agent.agent import Agent, Mode
from edge_agent.agent.clock import Clock
from edge_agent.agent.events import Events
from edge_agent.agent.playback import VoiceOutput
from edge_agent.agent.reply import Responder
from edge_agent.agent.requests import Request
from edge_agent.config import Config
from edge_agent.responders.camera import CameraResponder
from edge_agent.responders.emergency import EmergencyResponder
from edge_agent.responders.facts import FactsResponder
from edge_agent.responders.gestures import GestureResponder
from edge_agent.responders.greeting import GreetingResponder
from edge_agent.responders.pointing import PointingResponder
from edge_agent.responders.recall import RecallResponder
from edge_agent.runtime.components import Components


def responders(config: Config, components: Components, *, live: bool) -> list[Responder]:
    """Return the responders, in the order in which they are offered a turn."""
    chosen: list[Responder] = [
        EmergencyResponder(config.staff, calls_staff=components.calls_staff),
        *components.responders,
        GreetingResponder(config.prompts, live=live),
        GestureResponder(),
        PointingResponder(),
    ]
    if components.facts is not None:
        chosen.append(FactsResponder(components.facts, config.site.unknown))
    if config.memory.enabled:
        chosen.append(RecallResponder())
    return [*chosen, CameraResponder()]


def build_agent(
    config: Config,
    components: Components,
    submit: Callable[[Request], None],
    clock: Clock,
    events: Events,
    mode: Mode,
    voice: VoiceOutput | None = None,
) -> Agent:
    """Return an agent that gives its requests for the model to `submit`."""
    chosen = responders(config, components, live=mode.live)
    return Agent(config, chosen, submit, clock, events, mode, voice)
