"""Finds and loads the configured model, and warms it up for its first frame."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from edge_agent.config import ModelConfig
from edge_agent.errors import InputError
from edge_agent.export import hub, patterns
from edge_agent.files import cache_dir, locked
from edge_agent.models.build import export
from edge_agent.models.bundle import MANIFEST, Bundle
from edge_agent.models.family import Family
from edge_agent.models.parts import Parts
from edge_agent.models.registry import FAMILIES
from edge_agent.models.stream import SAMPLE_RATE, Stream


@dataclass(frozen=True)
class Model:
    """A loaded model: its stream, a description and its calibrated thresholds."""

    stream: Stream
    about: dict[str, object]  # what really runs, for reports
    thresholds: dict[str, float] = field(default_factory=dict)  # calibrated, by a watch's question
    parts: Parts | None = None  # what the stream runs on, for the profiler


def _in_cache(name: str) -> bool:
    return hub.is_hub_name(name) and not os.path.exists(os.path.expanduser(name))


def bundle_folder(name: str) -> Path:
    """Return the folder in which `find_bundle` looks for `name`, whether or not it exists."""
    if _in_cache(name):
        return cache_dir() / "bundles" / name.replace("/", "--")
    return Path(os.path.expanduser(name))


def find_bundle(name: str) -> Bundle:
    """Open the bundle `name`: a folder, or a hub name, exported into the cache on first use."""
    folder = bundle_folder(name)
    if _in_cache(name) and not folder.exists():
        with locked(folder.parent):
            if not folder.exists():  # another process may have made it while we waited
                return export(name, folder)
    return Bundle(folder)


def family_of(bundle: Bundle) -> Family:
    if bundle.manifest.family not in FAMILIES:
        raise InputError(
            f"{bundle.folder / MANIFEST}: this release does not know the family "
            f"{bundle.manifest.family!r}; upgrade edge-agent"
        )
    return FAMILIES[bundle.manifest.family]


def load_model(config: ModelConfig, *, measuring: bool = False) -> Model:
    """Find the configured bundle, load it and warm it up.

    A bundle with random weights loads only for `measuring`, and must never face a visitor.
    """
    return open_model(find_bundle(config.bundle), config, measuring=measuring)


def open_model(bundle: Bundle, config: ModelConfig, *, measuring: bool = False) -> Model:
    """Load `bundle` and warm it up. Random weights are refused unless `measuring`."""
    if bundle.manifest.synthetic and not measuring:
        raise InputError(
            f"{bundle.folder}: has random weights, and serves only to size a device with `replay`; "
            "export a real checkpoint"
        )
    family = family_of(bundle)
    parts = Parts(bundle, config)
    stream = family.open(parts)
    # First calls allocate and tune. The first visitor should not pay for that.
    list(stream.see(patterns.picture(0), cue=True))
    if stream.hears:
        list(stream.hear(patterns.sound(0, SAMPLE_RATE, SAMPLE_RATE)))
    stream.stop()
    list(stream.react("Hello."))
    stream.reset()
    manifest = bundle.manifest
    about = {"model": manifest.source, "family": family.name, "synthetic": manifest.synthetic}
    thresholds = {fit.question: fit.threshold for fit in manifest.calibrations.values()}
    return Model(stream, {**about, "backends": parts.backends}, thresholds, parts)
