"""The model under test, loaded in the form that a run's mode needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from edge_agent import __version__
from edge_agent.config import SHIPPED_WATCHES, Config
from edge_agent.evaluation.protocols.deployed import Deployed
from edge_agent.evaluation.protocols.polled import POSITIONS_FOR_TEXT, Polled
from edge_agent.evaluation.protocols.protocol import EvalProtocol
from edge_agent.evaluation.protocols.upstream import Upstream
from edge_agent.evaluation.speaking import speaking_components
from edge_agent.files import sha256
from edge_agent.memory.recording import RecordingIndexer
from edge_agent.models.bundle import MANIFEST, Bundle
from edge_agent.models.load import Model, find_bundle, open_model
from edge_agent.models.parts import Parts
from edge_agent.models.vispeak.family import VISPEAK
from edge_agent.profiling.board import detect_board
from edge_agent.runtime.components import Components
from edge_agent.speech.piper import Piper

PAPER_FRAMES = 64
_POSITIONS_A_FRAME = 78  # context positions for one frame and its second of audio
_SECTIONS = {"model", "gate", "agent", "memory", "prompts", "watches", "hearing", "voice", "site"}
_LATER_KEYS = {
    "model": ("reuse_patches",),
    "hearing": ("other_languages", "emergencies_asleep"),
    "voice": ("languages",),
    "site": ("files", "timezone", "hours", "phrases", "examples"),
}
# These keys say where and how fast a model runs, and may differ from shard to shard.
_OF_THE_MACHINE = {"bundle", "threads", "batch", "check_memory", "encoder_device", "decoder_device"}


def _settings(config: Config) -> dict[str, Any]:
    """Return the settings that must match for a run to be resumed or merged.

    Keys that format 1 lacked count only once they are changed, so that its runs can be resumed.
    """
    settings = config.model_dump(mode="json", include=_SECTIONS, exclude={"model": _OF_THE_MACHINE})
    for section, keys in _LATER_KEYS.items():
        given, default = getattr(config, section), getattr(Config(), section)
        for key in keys:
            if getattr(given, key) == getattr(default, key):
                del settings[section][key]
    settings["site"]["facts"] = [
        dumped if any(value for key, value in dumped.items() if key != "text") else dumped["text"]
        for dumped in settings["site"]["facts"]
    ]
    for name, watch in settings["watches"].items():
        shipped = SHIPPED_WATCHES.get(name)
        if watch["interval_s"] == (shipped and shipped.interval_s):
            del watch["interval_s"]
    return settings


@dataclass
class ModelUnderTest:
    """A run's options, and the model and components that they need, each loaded on first use."""

    benchmark: str
    config: Config
    gated: bool = True
    frames: int = PAPER_FRAMES
    realtime: bool = False
    audio_only: bool = False

    @cached_property
    def bundle(self) -> Bundle:
        return find_bundle(self.config.model.bundle)

    @property
    def protocol(self) -> str:
        """The name of the evaluation protocol, as it is recorded and reported."""
        if self.benchmark == "videofdb":
            return "as deployed, in real time" + ", without the gate" * (not self.gated)
        if self.gated:
            return "as deployed" + ", in real time" * self.realtime
        return "upstream" if self.bundle.manifest.family == VISPEAK.name else "polled"

    @cached_property
    def setup(self) -> dict[str, Any]:
        """Everything that must be the same for records to belong to one run."""
        manifest = self.bundle.manifest
        settings = _settings(self.config)
        return {
            "benchmark": self.benchmark,
            "model": manifest.source,
            "model_hashes": {
                MANIFEST: sha256(self.bundle.folder / MANIFEST),
                **{name: stored.sha256 for name, stored in manifest.files.items()},
            },
            "protocol": self.protocol,
            "frame_limit": self.frames if self.protocol in ("upstream", "polled") else None,
            "input": "sound only" if self.audio_only else "video",
            "configuration": settings,
        }

    @cached_property
    def _for_the_paper(self) -> Config:
        needed = self.frames * _POSITIONS_A_FRAME + POSITIONS_FOR_TEXT
        context = max(self.config.model.context, needed)
        return self.config.with_model(context=context, skip_unchanged=False)

    @cached_property
    def model(self) -> Model:
        config = self._for_the_paper if self.protocol == "polled" else self.config
        return open_model(self.bundle, config.model, measuring=True)

    @cached_property
    def _parts(self) -> Parts:
        return Parts(self.bundle, self._for_the_paper.model)

    @cached_property
    def eval_protocol(self) -> EvalProtocol:
        if self.protocol == "upstream":
            return Upstream(self._parts, self.frames)
        if self.protocol == "polled":
            positions = min(self._for_the_paper.model.context, self.bundle.manifest.positions)
            return Polled(self.model.stream, self.frames, positions)
        return Deployed(self.model.stream, self.config.memory)

    @cached_property
    def indexer(self) -> RecordingIndexer:
        return RecordingIndexer(self.model.stream, self.bundle, self.config.memory)

    @cached_property
    def components(self) -> Components:
        return speaking_components(self.config, self.model)

    def close(self) -> None:
        if isinstance(voice := vars(self).get("components", Components()).voice, Piper):
            voice.close()

    @cached_property
    def about(self) -> dict[str, Any]:
        """The model's name, family and back ends. Reading this loads the model."""
        _ = self.eval_protocol  # back ends are known only once they are loaded
        if self.protocol != "upstream":
            return dict(self.model.about)
        manifest = self.bundle.manifest
        about = {"model": manifest.source, "family": manifest.family}
        return {**about, "synthetic": manifest.synthetic, "backends": self._parts.backends}

    def load(self) -> dict[str, Any]:
        """Load all that the run needs, and return a description of the model and the device."""
        if self.benchmark == "mlvu" and self.gated:
            _ = self.indexer
        if self.benchmark == "videofdb":
            _ = self.components
        device = {"device": detect_board().name, "threads": self.config.model.threads}
        return {**self.about, **device, "edge_agent": __version__}
