"""The configuration file. docs/configuration.md explains each key."""

import os
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from edge_agent.config.agent import SHIPPED_WATCHES, AgentConfig, GateConfig, Prompts, Watch
from edge_agent.config.chooser import ChooserConfig
from edge_agent.config.fact_files import with_files_found
from edge_agent.config.kiosk import (
    CameraConfig,
    HearingConfig,
    KioskConfig,
    PageConfig,
    ServiceConfig,
    StaffConfig,
    VoiceConfig,
)
from edge_agent.config.memory import MemoryConfig
from edge_agent.config.model import DEFAULT_MODEL, Device, ModelConfig, usable_cores
from edge_agent.config.site import Fact, SiteConfig
from edge_agent.config.text import LONGEST_TEXT, Text
from edge_agent.config.typed_facts import typed_facts
from edge_agent.yaml_file import Section, read_yaml

__all__ = [
    "DEFAULT_MODEL",
    "LONGEST_TEXT",
    "SHIPPED_WATCHES",
    "AgentConfig",
    "Config",
    "Device",
    "Fact",
    "GateConfig",
    "ModelConfig",
    "SiteConfig",
    "Watch",
    "load_config",
    "usable_cores",
]

FORMAT = 1
_PATHS = (
    ("model", "bundle"),
    ("camera", "source"),
    ("hearing", "model"),
    ("voice", "name"),
    ("service", "event_log"),
    ("service", "state_dir"),
)


class Config(Section):
    """The whole configuration, with one field for each section."""

    version: int = Field(default=FORMAT, ge=1)
    profile: Text | None = None
    kiosk: KioskConfig = Field(default_factory=KioskConfig)
    model: ModelConfig = Field(default_factory=ModelConfig)
    gate: GateConfig = Field(default_factory=GateConfig)
    agent: AgentConfig = Field(default_factory=AgentConfig)
    memory: MemoryConfig = Field(default_factory=MemoryConfig)
    prompts: Prompts = Field(default_factory=Prompts)
    watches: dict[str, Watch] = Field(default_factory=SHIPPED_WATCHES.copy, max_length=16)
    camera: CameraConfig = Field(default_factory=CameraConfig)
    hearing: HearingConfig = Field(default_factory=HearingConfig)
    voice: VoiceConfig = Field(default_factory=VoiceConfig)
    site: SiteConfig = Field(default_factory=SiteConfig)
    chooser: ChooserConfig = Field(default_factory=ChooserConfig)
    page: PageConfig = Field(default_factory=PageConfig)
    staff: StaffConfig = Field(default_factory=StaffConfig)
    service: ServiceConfig = Field(default_factory=ServiceConfig)

    @field_validator("watches", mode="before")
    @classmethod
    def _over_the_shipped_ones(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("should hold a `name:` line for each watch, with its keys beneath")
        merged = {name: watch.model_dump() for name, watch in SHIPPED_WATCHES.items()}
        for name, keys in given.items():
            keys = keys.model_dump() if isinstance(keys, Watch) else keys
            # `fire: on` is short for its `enabled` key, and giving a watch any keys turns it on.
            keys = {"enabled": True} | keys if isinstance(keys, dict) else {"enabled": keys}
            merged[name] = merged.get(name, {}) | keys
        return merged

    @field_validator("version")
    @classmethod
    def _known_format(cls, version: int) -> int:
        if version > FORMAT:
            raise ValueError(f"this release reads format {FORMAT}; upgrade edge-agent")
        return version

    def with_model(self, **keys: object) -> "Config":
        """Return a copy with these keys of the `model` section replaced, without validation."""
        return self.changed("model", **keys)

    def changed(self, section: str, **keys: object) -> "Config":
        """Return a copy with these keys of `section` replaced, without validation."""
        return self.model_copy(update={section: getattr(self, section).model_copy(update=keys)})


def load_config(path: Path | None) -> Config:
    """Read the configuration file at `path`, or return the defaults if it is None."""
    if path is None:
        return Config()
    config = read_yaml(path, Config, {("site", "facts"): typed_facts})
    # Relative paths are resolved against the file, so that the working directory does not matter.
    if config.profile and os.path.isfile(
        beside := path.parent / os.path.expanduser(config.profile)
    ):
        config = config.model_copy(update={"profile": str(beside)})
    for section, key in _PATHS:
        if (name := getattr(getattr(config, section), key)) and (
            key == "state_dir" or not name.isdecimal()
        ):
            beside = path.parent / os.path.expanduser(name)
            if section == "service" or os.path.exists(beside):
                config = config.changed(section, **{key: str(beside)})
    voices = {
        code: path.parent / os.path.expanduser(n) for code, n in config.voice.languages.items()
    }
    found = {code: str(file) for code, file in voices.items() if os.path.isfile(file)}
    config = config.changed("voice", languages=config.voice.languages | found)
    return config.model_copy(update={"site": with_files_found(config.site, path.parent)})
