"""The configuration file. docs/configuration.md explains each key."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from edge_agent.yaml_file import Section, read_yaml

FORMAT = 1
DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
LONGEST_TEXT = 1000  # characters in a question or a prompt

Device = Literal["auto", "cpu", "cuda"]
Text = Annotated[str, Field(min_length=1, max_length=LONGEST_TEXT)]


def usable_cores(spare: int = 0) -> int:
    # Past eight threads these small batches gain little.
    return max(1, min(len(os.sched_getaffinity(0)) - spare, 8))


class ModelConfig(Section):
    bundle: Text = DEFAULT_MODEL
    encoder_device: Device = "auto"
    encoder_precision: Literal["auto", "f32", "f16", "int8", "qdq"] = "auto"
    decoder_device: Device = "auto"
    threads: int = Field(default_factory=usable_cores, ge=1, le=256)
    context: int = Field(default=4096, ge=1024, le=32768)
    audio_tokens: bool = True
    max_reply_tokens: int | None = Field(default=None, ge=1, le=2048)
    threshold: float | None = Field(default=None, gt=0)


class GateConfig(Section):
    rate_hz: float = Field(default=15, ge=5, le=60)
    palm_hold_s: float = Field(default=0.25, ge=0.1, le=5)


class AgentConfig(Section):
    frame_rate_hz: float = Field(default=1, ge=0.01, le=10)
    wave_frames: int = Field(default=2, ge=1, le=4)
    hello_s: float = Field(default=5, ge=0, le=600)
    empty_s: float = Field(default=10, gt=0, le=3600)
    words_per_minute: float = Field(default=150, ge=30, le=1000)


class Prompts(Section):
    greeting: Text = (
        "You are a friendly kiosk. This visitor is waving at you. What do you say to welcome them?"
    )
    goodbye: Text = "The visitor is leaving. What do you say to wish them goodbye?"
    # Without it the model sometimes welcomes the visitor again.
    goodbye_opening: str = Field(default="Goodbye", max_length=100)


class Watch(Section):
    enabled: bool = True
    question: Text
    threshold: float | None = Field(default=None, gt=0, lt=1)
    hold_s: float = Field(default=0.5, ge=0, le=600)
    rest_s: float = Field(default=30, ge=0, le=86_400)
    task: Literal["anomaly", "humor", "wake"] = "anomaly"
    prompt: Text = "Say in one short sentence what you see."
    opening: str = Field(default="I can see", max_length=100)
    say: str = Field(default="", max_length=LONGEST_TEXT)


SHIPPED_WATCHES = {
    "fall": Watch(
        question="Has a person fallen or is a person lying on the floor?",
        prompt="Say in one short sentence where the person has fallen.",
        opening="I see that someone has fallen",
        say="Are you all right? If you are hurt, stay still and call out for help.",
    ),
    "fire": Watch(
        enabled=False,
        question="Is there fire or smoke?",
        hold_s=1,
        prompt="Say in one short sentence where the fire or smoke is.",
        opening="I see fire or smoke",
        say="Please leave by the nearest exit, and raise the alarm.",
    ),
    "humor": Watch(
        enabled=False,
        question="Is a person making a funny face or doing something silly?",
        hold_s=1,
        task="humor",
        prompt="This visitor is being funny. What do you say to join in the fun?",
        opening="",
    ),
}


class Config(Section):
    version: int = Field(default=FORMAT, ge=1)
    model: ModelConfig = Field(default_factory=ModelConfig)
    gate: GateConfig = Field(default_factory=GateConfig)
    agent: AgentConfig = Field(default_factory=AgentConfig)
    prompts: Prompts = Field(default_factory=Prompts)
    watches: dict[str, Watch] = Field(default_factory=SHIPPED_WATCHES.copy, max_length=16)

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
        return self.model_copy(update={"model": self.model.model_copy(update=keys)})


def load_config(path: Path | None) -> Config:
    if path is None:
        return Config()
    config = read_yaml(path, Config)
    # A relative path means the same wherever the program is started.
    beside = path.parent / os.path.expanduser(config.model.bundle)
    return config.with_model(bundle=str(beside)) if os.path.exists(beside) else config
