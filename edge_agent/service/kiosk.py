"""The live agent with its devices, under one configuration."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from edge_agent.config import Config
from edge_agent.errors import AgentError, InputError
from edge_agent.gate.gate import Gate
from edge_agent.messages import Frame, Sink
from edge_agent.models.load import Model
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.observer.watches import threshold_of
from edge_agent.profiling.sensors import temperature
from edge_agent.runtime.clocks import WallClock
from edge_agent.runtime.components import (
    Components,
    load_knowledge,
    load_other_voice,
    load_recogniser,
    load_voice,
    other_voice_names,
    site_facts,
)
from edge_agent.runtime.live import LiveRuntime
from edge_agent.service.dispatcher import EventDispatcher
from edge_agent.service.health import HealthMonitor
from edge_agent.service.page import Controls, Page
from edge_agent.sources.camera import Camera, LoopedFile, Outputs
from edge_agent.speech.card import SoundCard
from edge_agent.speech.devices import Part
from edge_agent.speech.piper import Piper
from edge_agent.understanding.knowledge import Knowledge

_CHECK_S, _THERMOMETER_S = 0.25, 5.0
_CLOSING_S = 1.5
_TYPED = "typed questions and captions"
_Part = TypeVar("_Part")


@dataclass
class ProcessState:
    """The state that outlasts a change of configuration."""

    clock: WallClock
    sinks: Sequence[tuple[str, Sink]]
    mute: bool = False
    thermometer: Callable[[], float | None] = temperature
    started: bool = False
    stuck: bool = False  # a thread could not be stopped, so the process must exit


class Kiosk:
    """Opens the devices and runs the live agent on them. `Status.outbox` must be configured."""

    def __init__(
        self,
        config: Config,
        model: Model,
        camera: Camera | LoopedFile,
        page: Page,
        process: ProcessState,
    ) -> None:
        self._status, self._process, self._clock = page.status, process, process.clock
        self._checked_at = self._measured_at = -float("inf")
        self._faults: dict[str, str | None] = {}  # faults from before the dispatcher existed
        self._set_fault: Callable[[str, str | None], None] = self._faults.__setitem__
        with ExitStack() as self._stack:
            self._start(config, model, camera, page)
            self._stack = self._stack.pop_all()

    def _start(self, config: Config, model: Model, camera: Camera | LoopedFile, page: Page) -> None:
        process, status, clock, stack = self._process, self._status, self._clock, self._stack
        components = self._load_components(config, hears=camera.has_sound or not process.mute)
        hears = config.hearing.enabled and bool(components.recognise or model.stream.hears)
        names: dict[Part, str] = (
            {"loudspeaker": config.voice.loudspeaker} if components.voice else {}
        )
        if hears and not (process.mute or camera.has_sound):
            names["microphone"] = config.hearing.microphone
        card = SoundCard(names, lambda part, message: self._set_fault(part, message))
        stack.callback(card.close)
        card.open()
        gate = Gate(config.gate, status.stats.stages)
        stack.callback(lambda: None if process.stuck else gate.close())
        stack.callback(camera.close)
        first = camera.open()
        if not process.started:
            clock.restart(first)
        process.started = True

        dispatcher = EventDispatcher(config, camera.name, clock.now, status, page, process.sinks)
        stack.callback(lambda: self._ended(dispatcher.close()))
        about = {"page": page.url, "zone": config.gate.zone, "ignore": config.gate.ignore}
        dispatcher.events.start(clock.now() if status.latest_state() else 0, **model.about, **about)
        self._set_fault = dispatcher.set_fault
        status.outbox.on_fault = dispatcher.set_fault
        stack.callback(setattr, status.outbox, "on_fault", lambda part, message: None)
        self._faults |= status.outbox.faults
        self._dispatcher = dispatcher
        for part in status.health()["faults"]:
            self._faults.setdefault(part, None)
        for part, message in self._faults.items():
            dispatcher.set_fault(part, message)
        model.stream.reset()
        live = self._live = LiveRuntime(
            model,
            components,
            config,
            dispatcher.events,
            clock,
            status.stats,
            gate=gate,
            speaker=card,
            resilient=True,
        )
        stack.callback(lambda: self._ended(live.close(_CLOSING_S)))
        self._health = HealthMonitor(config.service, live, dispatcher.set_fault)
        self._health.frame_t = clock.now()
        status.title, status.thresholds = config.page.title, _thresholds(config, model)
        status.can_hear = "microphone" in names or (hears and camera.has_sound)
        status.can_speak = components.voice is not None

        set_fault = partial(dispatcher.set_fault, "camera")
        outputs = Outputs(clock.start, self._see, live.hear, SAMPLE_RATE, set_fault)
        self._spawn("camera", partial(camera.run, outputs), camera.stop)
        if names:
            listen = partial(
                card.run,
                lambda near, far: live.hear(clock.now(), near, far),
                lambda: live.in_turn or live.agent.state == "speaking",
            )
            self._spawn("sound", listen, card.stop)
        self._connect(live, page)
        stack.callback(card.hush)

    def _connect(self, live: LiveRuntime, page: Page) -> None:
        """Connect the page's routes and the outbox's updates to the agent, until `close`."""
        agent, outbox, events = live.agent, self._status.outbox, self._dispatcher.events
        page.controls = Controls(
            say=live.say,
            announce=lambda text: live.post(partial(agent.announce, text)),
            end_visit=lambda: live.post(agent.end_visit),
            fault=lambda message: events("fault", self._clock.now(), part="page", message=message),
        )
        outbox.on_update = lambda update: live.post(partial(agent.on_alert_update, update))
        self._stack.callback(setattr, page, "controls", None)
        self._stack.callback(setattr, outbox, "on_update", lambda update: None)

    def _load_components(self, config: Config, *, hears: bool) -> Components:
        """Load understanding, hearing and the voices. Only a wrong setting stops the start."""
        load = partial(load_knowledge, config)
        if site_facts(config):
            knowledge: Knowledge | None = load()
        else:
            knowledge = self._optional("understanding", load, "only the plainest calls for help")
        recogniser = voice = None
        if hears:
            recogniser = self._optional("hearing", partial(load_recogniser, config), _TYPED)
        if not self._process.mute:
            voice = self._optional("voice", partial(load_voice, config), _TYPED)
        others = {}
        for code, name in other_voice_names(config).items() if voice else ():
            loading = partial(load_other_voice, config, name)
            if other := self._optional(f"voice_{code}", loading, "the kiosk's own language"):
                others[code] = other
        calls_staff = self._status.outbox.calls_staff
        return Components(recogniser, voice, knowledge, (), calls_staff, others)

    def _optional(self, part: str, load: Callable[[], _Part], instead: str) -> _Part | None:
        try:
            loaded = load()
        except AgentError as error:
            if isinstance(error, InputError) and not part.startswith("voice_"):
                raise
            self._set_fault(part, f"{error} (going on with {instead})")
            return None
        if isinstance(loaded, Piper):
            self._stack.callback(loaded.close)
        return loaded

    def _spawn(self, name: str, run: Callable[[], None], stop: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                run()
            except Exception as error:
                self._live.fail(error)

        def end() -> None:
            stop()
            thread.join(_CLOSING_S)
            self._ended(not thread.is_alive())

        thread = threading.Thread(target=guarded, name=name, daemon=True)
        thread.start()
        self._stack.callback(end)

    def _ended(self, ended: bool) -> None:
        self._process.stuck |= not ended

    def _see(self, frame: Frame) -> None:
        self._health.frame_t = frame.t
        self._live.see(frame)

    def report(self, part: str, message: str | None) -> None:
        """Report a lasting fault of `part`, or its recovery if `message` is None."""
        self._set_fault(part, message)

    def step(self) -> bool:
        """Run the agent for a moment. Return True a few times a second, while all is healthy."""
        live, status = self._live, self._status
        live.step()
        status.seen, status.said = live.seen, live.agent.said
        status.options = live.agent.options
        status.hearing = live.in_turn and live.agent.state != "asleep"
        if (now := time.monotonic()) - self._checked_at < _CHECK_S:
            return False
        self._checked_at = now
        if now - self._measured_at >= _THERMOMETER_S:
            self._measured_at, status.celsius = now, self._process.thermometer()
            self._health.cool(status.celsius)
            status.pace = self._health.pace
        status.outbox.check()
        self._dispatcher.check()
        stalled = self._health.stalled(self._clock.now())
        status.checked(stalled if live.seen or stalled else None)
        return live.seen is not None and not stalled

    def close(self) -> None:
        self._status.checked(None)
        self._stack.close()


def _thresholds(config: Config, model: Model) -> dict[str, float]:
    if head := model.stream.own_head:
        return {head.name: head.threshold / head.window}
    watches = config.watches.items()
    return {name: threshold_of(watch, model.thresholds) for name, watch in watches if watch.enabled}
