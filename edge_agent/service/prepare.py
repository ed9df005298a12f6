"""Downloads ahead of time everything that a configuration needs from the network."""

import importlib.util
import ipaddress
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from edge_agent.config import Config
from edge_agent.export import hub
from edge_agent.files import cache_dir, new_file
from edge_agent.memory import embedder
from edge_agent.models.load import find_bundle
from edge_agent.runtime.components import load_knowledge, other_voice_names
from edge_agent.speech import piper, whisper
from edge_agent.understanding import encoder


def _hub_files(config: Config) -> dict[str, tuple[str, tuple[str, ...]]]:
    wanted: dict[str, tuple[str, tuple[str, ...]]] = {
        "the embedder": (embedder.MODEL, embedder.FILES)
    }
    if config.voice.enabled and not os.path.isfile(config.voice.name):
        wanted["the voice"] = piper.VOICES, piper.voice_files(config.voice.name)
    for code, name in other_voice_names(config).items():
        if not os.path.isfile(name):
            wanted[f"the voice for {code}"] = piper.VOICES, piper.voice_files(name)
    return wanted


def absent(config: Config) -> list[str]:
    """Return the names of the speech and retrieval parts that `config` needs but lacks."""
    missing = [name for name, files in _hub_files(config).items() if not hub.cached(*files)]
    missing = [name for name in missing if name != "the embedder"]  # only `ask` needs it
    if not encoder.is_exported():
        missing.append("the sentence encoder")
    if config.voice.enabled and importlib.util.find_spec("piper") is None:
        missing.append("piper-tts")
    if config.hearing.enabled and not whisper.exported(whisper.folder_of(config.hearing.model)):
        missing.append("the recogniser")
    return missing


def fetch(config: Config) -> Iterator[Path]:
    """Download and export the models that `config` needs, and yield each folder when ready."""
    yield find_bundle(config.model.bundle).folder
    load_knowledge(config)  # so that the facts' embeddings are there at the first start
    yield encoder.folder()
    if config.hearing.enabled:
        yield whisper.prepare(config.hearing.model)[0]
    for name, files in _hub_files(config).values():
        yield hub.cached_or_download(name, files)


def copy_models(config: Config, home: Path) -> None:
    """Copy the models into a cache layout at `home`, without their source checkpoints."""
    pairs = []
    for folder in fetch(config):
        if cache_dir() in folder.parents:
            target = home / folder.relative_to(cache_dir().parent)
            pairs += [(file, target / file.name) for file in folder.iterdir()]
    for name, files in _hub_files(config).values():
        snapshot = hub.cached_or_download(name, files)
        repository = snapshot.parent.parent
        for file in (repository / "refs/main", *(snapshot / file for file in files)):
            pairs.append((file, home / "huggingface/hub" / file.relative_to(repository.parent)))
    for source, target in pairs:
        with new_file(target) as draft:
            shutil.copyfile(source, draft)


def network_needs(config: Config) -> list[str]:
    """Return the hosts beyond loopback that `config` needs, as values for IPAddressAllow."""
    source = config.camera.source
    # Who will connect, where a command goes and what a name resolves to cannot be known, so each
    # needs systemd's "any".
    needs = ["any"] if config.staff.command or not config.page.on_loopback else []
    addresses = re.findall(r"\w+://[^\s\"'!]+", source)
    for address in filter(None, [*addresses, config.staff.webhook, config.chooser.url]):
        try:
            host = urlsplit(address).hostname or "localhost"
            host = "127.0.0.1" if host == "localhost" else host
            needs += [] if ipaddress.ip_address(host).is_loopback else [host]
        except ValueError:
            needs.append("any")
    needs += ["any"] if re.search(r"\b(udp|tcp\w+|ndi|srt)src\b", source) else []
    return ["any"] if "any" in needs else needs
