"""Exports Whisper as two ONNX graphs: an encoder for audio of any length, and a decoder step."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, PositiveInt

from edge_agent.arrays import Floats
from edge_agent.export.checkpoint import Checkpoint, read_json, require_real_file
from edge_agent.export.graph import ORT_DOMAIN, Graph
from edge_agent.export.layers import Layers
from edge_agent.files import new_folder, write_text
from edge_agent.models.family import understood

FORMAT = 1
MANIFEST = "recogniser.json"
CHECKPOINT_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
_EPSILON = 1e-5
_BLOCK = 32


class Shape(BaseModel):
    """The model's dimensions, from the checkpoint's `config.json`."""

    model_type: Literal["whisper"]
    d_model: PositiveInt
    num_mel_bins: PositiveInt
    vocab_size: PositiveInt
    encoder_layers: PositiveInt
    decoder_layers: PositiveInt
    encoder_attention_heads: PositiveInt
    decoder_attention_heads: PositiveInt
    encoder_ffn_dim: PositiveInt
    decoder_ffn_dim: PositiveInt
    max_source_positions: PositiveInt
    max_target_positions: PositiveInt
    activation_function: Literal["gelu"] = "gelu"


class Generation(BaseModel):
    """The special tokens, from the checkpoint's `generation_config.json`."""

    decoder_start_token_id: int
    eos_token_id: int
    no_timestamps_token_id: int
    suppress_tokens: list[int] = []
    begin_suppress_tokens: list[int] = []
    lang_to_id: dict[str, int] = {}  # the English-only models have none
    task_to_id: dict[str, int] = {}


class Manifest(BaseModel):
    """Describes an export. `sizes` has each file's size in bytes, to detect a damaged one."""

    format: int = FORMAT
    shape: Shape
    generation: Generation
    sizes: dict[str, int]


class _Bytes(Graph):
    """A graph with 8-bit weights, scaled in small blocks: Whisper's outliers ruin a row's scale."""

    def linear(self, x: str, weight: Any, bias: Any = None) -> str:
        out, into = weight.shape
        blocks = weight.reshape(out, -1, _BLOCK)
        scales = (np.abs(blocks).max(axis=2, keepdims=True) / 127 + 1e-20).astype(np.float32)
        packed = (np.rint(blocks / scales) + 128).astype(np.uint8)
        keys = {"K": into, "N": out, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        y = self.op("MatMulNBits", x, packed, scales.ravel(), domain=ORT_DOMAIN, **keys)
        return y if bias is None else self.op("Add", y, bias)


def _feed_forward(layer: Layers, x: str, width: int, inner: int) -> str:
    y = layer.linear(layer.norm(x, "final_layer_norm", width, _EPSILON), "fc1", inner, width)
    return layer.graph.op("Add", x, layer.linear(layer.graph.op("Gelu", y), "fc2", width, inner))


def _project(layer: Layers, x: str, letter: str, width: int) -> str:
    return layer.linear(x, f"{letter}_proj", width, width, bias=letter != "k")


def _by_head(graph: Graph, x: str, width: int, heads: int) -> str:
    return graph.op("Transpose", graph.reshape(x, -1, heads, width // heads), perm=[1, 0, 2])


def _encoder(shape: Shape, graph: Graph, tensors: Checkpoint) -> None:
    """Build the encoder. It outputs each decoder layer's cross-attention keys and values.

    These are the same at every decoder step, so they are computed once.
    """
    width, heads, op = shape.d_model, shape.decoder_attention_heads, graph.op
    tower, x = Layers(graph, tensors, "model.encoder."), "mel"
    for name, into, stride in (("conv1", shape.num_mel_bins, 1), ("conv2", width, 2)):
        x = op("Conv", x, *tower.pair(name, width, into, 3), pads=[1, 1], strides=[stride])
        x = op("Gelu", x)
    table = tower.read("embed_positions.weight", shape.max_source_positions, width)
    positions = op("Slice", table, graph.integers(0), op("Shape", x, start=2))
    x = op("Add", op("Transpose", x, perm=[0, 2, 1]), positions)
    for index in range(shape.encoder_layers):
        layer = tower.under(f"layers.{index}.")
        own, y = layer.under("self_attn."), layer.norm(x, "self_attn_layer_norm", width, _EPSILON)
        parts = [_project(own, y, letter, width) for letter in "qkv"]
        y = op(
            "MultiHeadAttention", *parts, num_heads=shape.encoder_attention_heads, domain=ORT_DOMAIN
        )
        x = op("Add", x, _project(own, y, "out", width))
        x = _feed_forward(layer, x, width, shape.encoder_ffn_dim)
    x = tower.norm(x, "layer_norm", width, _EPSILON)
    outputs: dict[str, tuple[str, list[int | str]]] = {}
    for index in range(shape.decoder_layers):
        cross = Layers(graph, tensors, f"model.decoder.layers.{index}.encoder_attn.")
        for letter in "kv":
            value = _by_head(graph, _project(cross, x, letter, width), width, heads)
            outputs[f"heard_{letter}{index}"] = value, [heads, "heard", width // heads]
    graph.finish({"mel": [1, shape.num_mel_bins, "frames"]}, outputs)


def _decoder(shape: Shape, graph: Graph, tensors: Checkpoint, table: Floats) -> None:
    width, heads, op = shape.d_model, shape.decoder_attention_heads, graph.op
    size = width // heads

    def attend(layer: Layers, y: str, keys: str, values: str) -> str:
        query = _by_head(graph, _project(layer, y, "q", width), width, heads)
        scores = op(
            "FusedMatMul", query, keys, transB=1, alpha=size**-0.5, domain=ORT_DOMAIN
        )  # fmt: skip
        mixed = op("MatMul", op("Softmax", scores, axis=-1), values)
        return _project(layer, graph.reshape(mixed, 1, width), "out", width)

    tower, x = Layers(graph, tensors, "model.decoder."), "token"
    heard: dict[str, list[int | str]] = {}
    past: dict[str, list[int | str]] = {}
    kept: dict[str, tuple[str, list[int | str]]] = {}
    for index in range(shape.decoder_layers):
        layer = tower.under(f"layers.{index}.")
        own, y = layer.under("self_attn."), layer.norm(x, "self_attn_layer_norm", width, _EPSILON)
        for name in (f"k{index}", f"v{index}"):
            heard[f"heard_{name}"] = [heads, "heard", size]
            past[f"past_{name}"] = [heads, "past", size]
            new = _by_head(graph, _project(own, y, name[0], width), width, heads)
            kept[name] = op("Concat", f"past_{name}", new, axis=1), [heads, "kept", size]
        x = op("Add", x, attend(own, y, kept[f"k{index}"][0], kept[f"v{index}"][0]))
        y = layer.norm(x, "encoder_attn_layer_norm", width, _EPSILON)
        y = attend(layer.under("encoder_attn."), y, f"heard_k{index}", f"heard_v{index}")
        x = _feed_forward(layer, op("Add", x, y), width, shape.decoder_ffn_dim)
    logits = graph.linear(tower.norm(x, "layer_norm", width, _EPSILON), table)
    graph.finish(
        {"token": [1, width], **heard, **past}, {"logits": (logits, [1, len(table)]), **kept}
    )


def export_whisper(source: Path, target: Path) -> None:
    """Export the checkpoint in the folder `source` to the folder `target`, atomically."""
    config, generation, tokenizer, _ = (source / name for name in CHECKPOINT_FILES)
    shape = understood(Shape, read_json(config), config)
    rules = understood(Generation, read_json(generation), generation)
    require_real_file(tokenizer)
    tensors, width = Checkpoint(source), shape.d_model
    table = tensors.read("model.decoder.embed_tokens.weight", shape.vocab_size, width)
    places = tensors.read("model.decoder.embed_positions.weight", shape.max_target_positions, width)
    with new_folder(target) as draft:
        for name, kind in (("encoder.onnx", Graph), ("encoder.int8.onnx", _Bytes)):
            with kind(draft / name) as graph:
                _encoder(shape, graph, tensors)
        with _Bytes(draft / "decoder.onnx") as graph:
            _decoder(shape, graph, tensors, table)
        np.save(draft / "tokens.npy", table.astype(np.float16))
        np.save(draft / "positions.npy", places)
        (draft / tokenizer.name).write_bytes(tokenizer.read_bytes())
        sizes = {file.name: file.stat().st_size for file in draft.iterdir()}
        manifest = Manifest(shape=shape, generation=rules, sizes=sizes)
        write_text(draft / MANIFEST, manifest.model_dump_json())
