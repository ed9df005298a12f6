"""The shape of a Llama or Qwen2 decoder, and its float32 outputs worked out in plain NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge_agent.arrays import Array, Floats
from edge_agent.export.checkpoint import Tensors


@dataclass(frozen=True)
class DecoderShape:
    """A decoder's hyperparameters, and the names of its tensors in the checkpoint."""

    architecture: Literal["llama", "qwen2"]
    prefix: str  # of the layers, the final norm and the embedding table
    output: str  # the name of the output matrix
    width: int
    inner: int
    layers: int
    heads: int
    kv_heads: int
    epsilon: float
    rope_theta: float
    positions: int
    rows: int  # of both embedding matrices in the checkpoint
    tokens: int  # the rows that the tokenizer really uses

    @property
    def head_size(self) -> int:
        return self.width // self.heads

    @property
    def embedding(self) -> str:
        return f"{self.prefix}embed_tokens.weight"

    def problem(self) -> str | None:
        """Return why the sizes are inconsistent, or None if they agree."""
        if self.width % (2 * self.heads) or self.heads % self.kv_heads:
            return f"{self.heads} and {self.kv_heads} heads do not divide a width of {self.width}"
        if self.tokens > self.rows:
            return f"the tokenizer has {self.tokens} tokens, but vocab_size is {self.rows}"
        return None

    def rows_of(self, tensors: Tensors, matrix: str, ids: Sequence[int]) -> Floats:
        """Read the rows for the token `ids` from the embedding or output `matrix`."""
        rows = [tensors.read(matrix, self.rows, self.width, rows=range(n, n + 1)) for n in ids]
        return np.concatenate(rows)

    def layer_tensors(self) -> dict[str, tuple[int, ...]]:
        """Return the shape of each tensor of one layer, by its name within the layer."""
        kv = self.kv_heads * self.head_size
        shapes: dict[str, tuple[int, ...]] = {
            "input_layernorm.weight": (self.width,),
            "self_attn.q_proj.weight": (self.width, self.width),
            "self_attn.k_proj.weight": (kv, self.width),
            "self_attn.v_proj.weight": (kv, self.width),
            "self_attn.o_proj.weight": (self.width, self.width),
            "post_attention_layernorm.weight": (self.width,),
            "mlp.gate_proj.weight": (self.inner, self.width),
            "mlp.up_proj.weight": (self.inner, self.width),
            "mlp.down_proj.weight": (self.width, self.inner),
        }
        if self.architecture == "qwen2":
            for letter, size in (("q", self.width), ("k", kv), ("v", kv)):
                shapes[f"self_attn.{letter}_proj.bias"] = (size,)
        return shapes

    def tensors(self) -> dict[str, tuple[int, ...]]:
        """Return the shape of every tensor of the decoder, by its name in the checkpoint."""
        shapes = {
            f"{self.prefix}layers.{layer}.{name}": shape
            for layer in range(self.layers)
            for name, shape in self.layer_tensors().items()
        }
        return shapes | {
            f"{self.prefix}norm.weight": (self.width,),
            self.embedding: (self.rows, self.width),
            self.output: (self.rows, self.width),
        }


def _normalise(x: Array, weight: Array, epsilon: float) -> Floats:
    scale = 1 / np.sqrt(np.mean(x * x, axis=-1, keepdims=True) + epsilon)
    return np.asarray(x * scale * weight, np.float32)


def _rotate(x: Array, theta: float) -> Array:
    _, length, size = x.shape
    angles = np.outer(np.arange(length), theta ** (-np.arange(0, size, 2) / size))
    cos, sin = np.cos(angles), np.sin(angles)
    low, high = np.split(x, 2, axis=-1)
    return np.concatenate([low * cos - high * sin, high * cos + low * sin], axis=-1)


def _layer(x: Floats, tensors: Tensors, shape: DecoderShape, layer: int) -> Floats:
    shapes = shape.layer_tensors()

    def read(name: str) -> Floats:
        return tensors.read(f"{shape.prefix}layers.{layer}.{name}", *shapes[name])

    def linear(values: Array, name: str) -> Array:
        product = values.astype(np.float32) @ read(f"{name}.weight").T
        return product + read(f"{name}.bias") if f"{name}.bias" in shapes else product

    def heads(values: Array) -> Array:
        split = values.reshape(len(x), -1, shape.head_size).transpose(1, 0, 2)
        return np.repeat(split, shape.heads // len(split), axis=0)

    y = _normalise(x, read("input_layernorm.weight"), shape.epsilon)
    q, k, v = (heads(linear(y, f"self_attn.{letter}_proj")) for letter in "qkv")
    scores = _rotate(q, shape.rope_theta) @ _rotate(k, shape.rope_theta).transpose(0, 2, 1)
    scores = np.where(np.tri(len(x), dtype=bool), scores / np.sqrt(shape.head_size), -np.inf)
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    mixed = (weights / weights.sum(axis=-1, keepdims=True)) @ v
    x = x + linear(mixed.transpose(1, 0, 2).reshape(x.shape), "self_attn.o_proj")

    y = _normalise(x, read("post_attention_layernorm.weight"), shape.epsilon)
    gate = linear(y, "mlp.gate_proj")
    silu = gate * 0.5 * (1 + np.tanh(gate / 2))
    return np.asarray(x + linear(silu * linear(y, "mlp.up_proj"), "mlp.down_proj"), np.float32)


def float32_hidden(tensors: Tensors, shape: DecoderShape, vectors: Floats) -> Floats:
    """Compute the final hidden states for `vectors` in float32, loading one matrix at a time."""
    for layer in range(shape.layers):
        vectors = _layer(vectors, tensors, shape, layer)
    weight = tensors.read(f"{shape.prefix}norm.weight", shape.width)
    return _normalise(vectors, weight, shape.epsilon)
