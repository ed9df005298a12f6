"""Exports the sentence encoder, with the fitted adapters merged in, as one 8-bit ONNX graph."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from edge_agent.arrays import Array, Floats
from edge_agent.export.checkpoint import Checkpoint, require_real_file
from edge_agent.export.graph import ORT_DOMAIN, Graph
from edge_agent.export.layers import Layers
from edge_agent.files import new_folder, write_text
from edge_agent.understanding.text import LONGEST

MODEL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
CHECKPOINT_FILES = ("model.safetensors", "sentencepiece.bpe.model")
MANIFEST, GRAPH, WORDS, PIECES = "encoder.json", "encoder.onnx", "words.f16", "pieces.model"
WIDTH, LAYERS, HEADS = 768, 12, 12
STATE_LENGTH = 28.0  # to which each token's last state is scaled, for the heads
# The matrices of a layer, by the names of their adapters.
ADAPTED = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
}
_VOCABULARY, _PLACES, _FIRST_PLACE = 250_002, 514, 2
_SHAPES = {"up": (4 * WIDTH, WIDTH), "down": (WIDTH, 4 * WIDTH)}
_EPSILON = 1e-5
_ROWS = 10_000  # of the word table at a time


class Manifest(BaseModel):
    """Describes an export. `sizes` has each file's size in bytes, to detect a damaged one."""

    sizes: dict[str, int]


class _IntegerGraph(Graph):
    """A graph of integer products, with a scale for each row of weights.

    It is twice as fast as float32 or weights in blocks, at a cosine of 0.996.
    Weights have 7 bits, since AVX2's 8-bit products overflow.
    """

    def linear(self, x: str, weight: Array, bias: Array | None = None) -> str:
        scales = (np.abs(weight).max(axis=1) / 63 + 1e-20).astype(np.float32)
        rounded = np.rint(weight / scales[:, None]).astype(np.int8).T
        rest = [np.zeros(len(scales), np.int8), *([] if bias is None else [bias])]
        return self.op("DynamicQuantizeMatMul", x, rounded, scales, *rest, domain=ORT_DOMAIN)


def _layer(layer: Layers, x: str, index: int, fitted: Mapping[str, Array]) -> str:
    graph = layer.graph

    def linear(y: str, name: str) -> str:
        pairs = [layer.pair(part, *_SHAPES.get(name, (WIDTH, WIDTH))) for part in ADAPTED[name]]
        weight, bias = (np.concatenate(tensors) for tensors in zip(*pairs, strict=True))
        if (key := f"adapters.{name}{index}") + "_a" in fitted:
            weight += fitted[f"{key}_b"].astype(np.float32) @ fitted[f"{key}_a"].astype(np.float32)
        return graph.linear(y, weight, bias)

    parts = graph.op_with_outputs("Split", 3, linear(x, "qkv"), num_outputs=3, axis=-1)
    mixed = graph.op("MultiHeadAttention", *parts, num_heads=HEADS, domain=ORT_DOMAIN)
    x = graph.op("Add", x, linear(mixed, "mix"))
    x = layer.norm(x, "attention.output.LayerNorm", WIDTH, _EPSILON)
    x = graph.op("Add", x, linear(graph.op("Gelu", linear(x, "up")), "down"))
    return layer.norm(x, "output.LayerNorm", WIDTH, _EPSILON)


def _encoder(graph: Graph, tensors: Checkpoint, fitted: Mapping[str, Array]) -> None:
    op, embeddings = graph.op, Layers(graph, tensors, "embeddings.")
    places = embeddings.read("position_embeddings.weight", _PLACES, WIDTH)[_FIRST_PLACE:][:LONGEST]
    places = places + embeddings.read("token_type_embeddings.weight", 1, WIDTH)
    places_used = op("Slice", places, graph.integers(0), op("Shape", "words", start=1, end=2))
    x = embeddings.norm(op("Add", "words", places_used), "LayerNorm", WIDTH, _EPSILON)
    for index in range(LAYERS):
        x = _layer(Layers(graph, tensors, f"encoder.layer.{index}."), x, index, fitted)

    def head(y: str, name: str) -> str:
        weight: Floats = fitted[f"heads.{name}.weight"].astype(np.float32)
        return op("Add", op("MatMul", y, weight.T), fitted[f"heads.{name}.bias"].astype(np.float32))

    def unit(y: str) -> str:
        return op("LpNormalization", y, axis=-1)

    def mean(y: str) -> str:
        return op("ReduceMean", y, graph.integers(1), keepdims=0)

    x = op("Mul", unit(x), np.float32(STATE_LENGTH))
    pooled = mean(x)
    rows = {
        "sentence": unit(pooled),
        "subject": unit(head(pooled, "subject")),
        "importance": op("Softmax", graph.reshape(head(x, "importance"), 1, -1)),
        "intents": op("Softmax", head(pooled, "intent")),
        "aspects": op("Softmax", head(pooled, "aspect")),
        "languages": op("Softmax", head(mean("words"), "language")),
        "follows": op("Sigmoid", head(pooled, "follows")),
        "unanswered": head(pooled, "unanswered"),
    }
    outputs: dict[str, tuple[str, list[int | str]]] = {
        name: (value, [1, f"{name}_size"]) for name, value in rows.items()
    }
    outputs["tokens"] = unit(head(x, "token")), [1, "length", "token_size"]
    graph.finish({"words": [1, "length", WIDTH]}, outputs)


def export_encoder(source: Path, adapters: Path, target: Path) -> None:
    """Export the checkpoint in the folder `source` to the folder `target`, atomically."""
    tensors, pieces = Checkpoint(source), source / CHECKPOINT_FILES[1]
    require_real_file(pieces)
    with new_folder(target) as draft, np.load(adapters) as fitted:
        with _IntegerGraph(draft / GRAPH) as graph:
            _encoder(graph, tensors, fitted)
        with (draft / WORDS).open("wb") as file:
            for start in range(0, _VOCABULARY, _ROWS):
                rows = range(start, min(start + _ROWS, _VOCABULARY))
                name = "embeddings.word_embeddings.weight"
                file.write(tensors.read(name, _VOCABULARY, WIDTH, rows=rows).astype("<f2").data)
        (draft / PIECES).write_bytes(pieces.read_bytes())
        sizes = {file.name: file.stat().st_size for file in draft.iterdir()}
        write_text(draft / MANIFEST, Manifest(sizes=sizes).model_dump_json())
