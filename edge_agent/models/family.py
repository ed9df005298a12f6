"""What a model family supplies: how to recognise, export and open its checkpoints.

A family with a Llama or Qwen2 decoder, one-dimensional RoPE and a fixed picture size needs a folder
here and an entry in registry.py. Any other also needs changes in the back ends and exporters.
M-RoPE touches backends/llama_batch.py, backends/llama.py, models/context.py, export/decoder.py and
export/gguf_file.py. Variable picture sizes touch backends/tensorrt.py and
backends/tensorrt_rules.py.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from edge_agent.arrays import Array, Floats
from edge_agent.errors import InputError
from edge_agent.export.checkpoint import Tensors
from edge_agent.export.decoder import DecoderShape
from edge_agent.export.graph import Graph
from edge_agent.models.parts import Parts
from edge_agent.models.stream import Stream
from edge_agent.yaml_file import explain

_Model = TypeVar("_Model", bound=BaseModel)


@dataclass(frozen=True)
class Source:
    """A checkpoint to export."""

    folder: Path
    tensors: Tensors
    sides: Mapping[str, Path] = field(default_factory=dict)  # folders that the user named, by flag


@dataclass(frozen=True)
class Plan:
    """How to export one checkpoint."""

    decoder: DecoderShape
    settings: BaseModel
    tokenizer: bytes
    graphs: Mapping[str, Callable[[Graph, Tensors], None]]
    # Text to test the decoder on, as the vectors that it would really get. The arguments are the
    # tensors, and the folder that already holds the graphs.
    probe: Callable[[Tensors, Path], Floats]


@dataclass(frozen=True)
class Encoder:
    """An encoder that is worth quantising: its kind of raw input, and how that is preprocessed."""

    takes: Literal["picture", "sound"]
    prepare: Callable[[Array], Floats]


@dataclass(frozen=True)
class Family:
    """A model family's name, defaults, and functions for exporting and running it."""

    name: str
    default_quant: Literal["q8_0", "q4_k_m"]
    recognises: Callable[[Mapping[str, Any]], bool]  # given config.json
    plan: Callable[[Source], Plan]
    encoders: Callable[[Mapping[str, Any]], Mapping[str, Encoder]]  # given the settings
    open: Callable[[Parts], Stream]
    licence_note: str = ""
    # By model name, a function that writes that model's configuration and tokenizer into a folder.
    synthetic: Mapping[str, Callable[[Path], None]] = field(default_factory=dict)


def understood(kind: type[_Model], content: object, path: Path) -> _Model:
    """Parse a checkpoint's configuration as `kind`. Raise InputError if it cannot be exported."""
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        problem = explain(error, kind)[1].removesuffix("; add it")
        raise InputError(
            f"{path}: {problem}; only the architectures in docs/bundles.md can be exported"
        ) from error
