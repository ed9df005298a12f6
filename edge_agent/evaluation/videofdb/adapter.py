"""Implements OpenVideoFDB's Agent interface, for its harness and for ours."""

import asyncio
import atexit
import io
import threading
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from PIL import Image

from edge_agent.agent.events import Events
from edge_agent.arrays import Floats, Picture
from edge_agent.config import Config, usable_cores
from edge_agent.errors import brief
from edge_agent.evaluation.speaking import speaking_components
from edge_agent.gate.gate import Gate
from edge_agent.messages import Event, Frame, Sink
from edge_agent.models.load import Model, load_model
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.runtime.clocks import WallClock
from edge_agent.runtime.components import Components
from edge_agent.runtime.live import LiveRuntime
from edge_agent.runtime.stats import RunStats
from edge_agent.speech.piper import Piper
from edge_agent.speech.resample import resample

_TO_OPEN = "Begin the conversation."


@dataclass
class AudioOut:
    """A chunk of the agent's audio, or with `flush` an order to drop what has not been played."""

    pcm16k: bytes
    t_received: float
    flush: bool = False


def to_pcm(samples: Floats) -> bytes:
    """Convert float samples to 16-bit little-endian PCM."""
    return bytes(np.clip(np.round(samples * 32768), -32768, 32767).astype("<i2").data)


def from_pcm(pcm: bytes) -> Floats:
    """Convert 16-bit little-endian PCM to float samples."""
    return np.frombuffer(pcm, "<i2").astype(np.float32) / np.float32(32768)


def _decoded(jpeg: bytes) -> Picture:
    return np.asarray(Image.open(io.BytesIO(jpeg)).convert("RGB"))


class EdgeAgent:
    """The live agent for one clip. It starts awake, since the conversation is already under way."""

    name = "edge-agent"

    def __init__(
        self,
        model: Model,
        components: Components,
        config: Config,
        *,
        gated: bool = True,
        sink: Sink | None = None,
    ) -> None:
        self._model, self._components, self._config = model, components, config
        self._gated, self._sink = gated, sink
        self.out: asyncio.Queue[AudioOut] = asyncio.Queue()
        self.model = str(model.about["model"])
        self.meta: dict[str, Any] = {"backends": model.about["backends"]}
        self.errors: list[str] = []
        self._clock, self._stop = WallClock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="agent", daemon=True)
        self._gate: Gate | None = None
        self._live: LiveRuntime | None = None

    async def start(
        self, system_prompt: str, mode: str, *, agent_speaks_first: bool = False
    ) -> None:
        self._loop, self._opens = asyncio.get_running_loop(), agent_speaks_first
        persona = " ".join(system_prompt.split()) or self._config.site.persona
        config, stats = self._config.changed("site", persona=persona), RunStats()
        self._model.stream.reset()
        self._gate = Gate(config.gate, stats.stages) if self._gated and mode == "av" else None
        events = Events(self.name, self._note)
        self._live = LiveRuntime(
            self._model,
            self._components,
            config,
            events,
            self._clock,
            stats,
            gate=self._gate,
            speaker=self,
        )

    async def push_audio(self, pcm16k: bytes, t: float) -> None:
        samples = from_pcm(pcm16k)
        self._running().hear(t + len(samples) / SAMPLE_RATE, samples)

    async def push_frame(self, jpeg: bytes, t: float) -> None:
        self._running().see(Frame(t, partial(_decoded, jpeg)))

    async def stop(self) -> None:
        await asyncio.to_thread(self._close)

    def play(self, samples: Floats, rate: int) -> None:
        """Send the agent's audio to the harness. With `hush`, this implements Speaker."""
        self._send(AudioOut(to_pcm(resample(samples, rate, SAMPLE_RATE)), self._clock.now()))

    def hush(self) -> None:
        self._send(AudioOut(b"", self._clock.now(), flush=True))

    def _send(self, item: AudioOut) -> None:
        if not self._stop.is_set():
            self._loop.call_soon_threadsafe(self.out.put_nowait, item)

    def _note(self, event: Event) -> None:
        if event["type"] == "fault":
            self.errors.append(f"{event['part']}: {event['message']}")
        if self._sink is not None:
            self._sink(event)

    def _running(self) -> LiveRuntime:
        """Return the runtime. The first call starts its clock and its thread."""
        if self._live is None:
            raise RuntimeError("start() comes before any push, and stop() after")
        if self._thread.ident is None:
            self._clock.restart()
            self._live.agent.resume(0, [])
            if self._opens:
                self._live.say(_TO_OPEN)
            self._thread.start()
        return self._live

    def _run(self) -> None:
        try:
            while self._live is not None and not self._stop.is_set():
                self._live.step()
        except Exception as error:  # the harness copies `errors` into its record
            self.errors.append(f"agent: {brief(error)}")

    def _close(self) -> None:
        self._stop.set()
        if self._thread.ident is not None:
            self._thread.join()
        live, self._live = self._live, None
        if live is not None:
            live.close()
            if self._gate is not None:
                self._gate.close()


@cache
def _loaded(bundle: str) -> tuple[Model, Components, Config]:
    config = Config().with_model(
        threads=usable_cores(spare=1), **{"bundle": bundle} if bundle else {}
    )
    model = load_model(config.model)
    components = speaking_components(config, model)
    if isinstance(components.voice, Piper):
        atexit.register(components.voice.close)
    return model, components, config


def provider(sample: object, samples: object, model: str = "") -> EdgeAgent:
    """Return a new agent. This is the entry for upstream's PROVIDERS.

    The agents share one model, so run one at a time.
    """
    return EdgeAgent(*_loaded(model))
