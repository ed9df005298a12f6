"""The `model` section: which bundle runs, and on what."""

import os
from typing import Literal

from pydantic import Field, field_validator

from edge_agent.config.text import Text
from edge_agent.yaml_file import Section

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"

Device = Literal["auto", "cpu", "cuda"]


def usable_cores(spare: int = 0) -> int:
    """Return how many threads to use: the available cores less `spare`, from 1 to 8."""
    # Past eight threads these small batches gain little.
    return max(1, min(len(os.sched_getaffinity(0)) - spare, 8))


def any_case(given: object) -> object:
    """Return a string in lower case, since people write TensorRT, CUDA and Q8_0."""
    return given.lower() if isinstance(given, str) else given


class ModelConfig(Section):
    """The `model` section: the bundle, and the devices, precisions and limits it runs with."""

    bundle: Text = DEFAULT_MODEL
    encoder_device: Literal["auto", "cpu", "cuda", "tensorrt"] = "auto"
    encoder_precision: Literal["auto", "f32", "f16", "int8", "qdq"] = "auto"
    decoder_device: Device = "auto"
    threads: int = Field(default_factory=usable_cores, ge=1, le=256)
    context: int = Field(default=4096, ge=1024, le=32768)
    cache_precision: Literal["f16", "q8_0"] = "f16"
    flash_attention: bool | None = None
    batch: int = Field(default=320, ge=32, le=1024)
    workspace_mb: int = Field(default=1024, ge=64, le=65_536)
    check_memory: bool = True
    skip_unchanged: bool = True
    reuse_patches: bool | None = None
    audio_tokens: bool = True
    max_reply_tokens: int | None = Field(default=None, ge=1, le=2048)
    threshold: float | None = Field(default=None, gt=0)

    _any_case = field_validator(
        "encoder_device", "encoder_precision", "decoder_device", "cache_precision", mode="before"
    )(any_case)
