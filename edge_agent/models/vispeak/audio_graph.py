"""Exports the Whale audio encoder and its adapter, for one second of filterbank features."""

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.export.checkpoint import Tensors
from edge_agent.export.graph import Graph
from edge_agent.export.layers import Layers
from edge_agent.models.vispeak.configs import Audio, Configs

_EPSILON, _ADAPTER_EPSILON = 1e-5, 1e-3
_MASKED = -1e4  # fits float16, and still gives a weight of exactly zero


def _subsampled(length: int) -> int:
    return ((length - 1) // 2 - 1) // 2


def _position_table(steps: int, width: int) -> Floats:
    angles = np.arange(steps)[:, None] / 10_000 ** (np.arange(0, width, 2) / width)
    pairs = np.stack([np.sin(angles), np.cos(angles)], axis=-1)
    return np.asarray(pairs.reshape(steps, -1), np.float32)


def _mask(audio: Audio, steps: int) -> Floats:
    # With dynamic chunks upstream draws a random mask on every call, half of them full attention.
    allowed = np.ones((steps, steps), bool)
    if not audio.dynamic_chunks and audio.chunk > 0:
        chunk = np.arange(steps) // audio.chunk
        behind = chunk[:, None] - chunk
        allowed = (behind >= 0) & ((behind <= audio.left_chunks) | (audio.left_chunks < 0))
    return np.where(allowed, 0, _MASKED).astype(np.float32)


def _attention(layer: Layers, x: str, audio: Audio, steps: int) -> str:
    graph, width, heads = layer.graph, audio.width, audio.heads
    size = width // heads
    packed = layer.joined(x, [f"linear_{letter}" for letter in "qkv"], width)
    q, k, v = (
        graph.op("Transpose", graph.reshape(part, steps, heads, size), perm=order)
        for part, order in zip(
            graph.op_with_outputs("Split", 3, packed, graph.integers(*[width] * 3), axis=-1),
            ([1, 0, 2], [1, 2, 0], [1, 0, 2]),
            strict=True,
        )
    )
    # Positions are the keys' own, with no relative shift, so this term's keys are constants.
    places = _position_table(steps, width) @ layer.read("linear_pos.weight", width, width).T
    places = places.reshape(steps, heads, size).transpose(1, 2, 0)

    def query(bias: str) -> str:
        shifted = graph.op("Add", q, layer.read(bias, heads, size)[:, None])
        return graph.op("Mul", shifted, np.float32(size**-0.5))

    by_content = graph.op("MatMul", query("pos_bias_u"), k)
    scores = graph.op("Add", by_content, graph.op("MatMul", query("pos_bias_v"), places))
    weights = graph.op("Softmax", graph.op("Add", scores, _mask(audio, steps)), axis=-1)
    mixed = graph.op("Transpose", graph.op("MatMul", weights, v), perm=[1, 0, 2])
    return layer.linear(graph.reshape(mixed, steps, width), "linear_out", width, width)


def write_audio(configs: Configs, frames: int, graph: Graph, tensors: Tensors) -> None:
    """Write the audio encoder's graph, for an input of `frames` filterbank frames."""
    audio, op = configs.audio, graph.op
    width, bins = audio.width, audio.mel_bins
    steps, bands = _subsampled(frames), _subsampled(bins)
    encoder = Layers(graph, tensors, "model.audio_encoder.encoder.")

    x = op("Sub", "features", encoder.read("global_cmvn.mean", bins))
    x = graph.reshape(op("Mul", x, encoder.read("global_cmvn.istd", bins)), 1, 1, frames, bins)
    for name, into in (("enc.0.core.conv.0", 1), ("enc.0.core.conv.2", width)):
        x = op("Relu", op("Conv", x, *encoder.pair(name, width, into, 3, 3), strides=[2, 2]))
    x = graph.reshape(op("Transpose", x, perm=[0, 2, 1, 3]), steps, width * bands)
    x = encoder.linear(x, "enc.0.core.out.0", width, width * bands)

    body = encoder.under("enc.1.")
    x = body.norm(body.linear(x, "embed.0", width, width), "embed.1", width, _EPSILON)
    x = op("Mul", op("Relu", x), np.float32(width**0.5))
    for index in range(audio.blocks):
        block = body.under(f"encoders.{index}.")
        y = block.norm(x, "norm1", width, _EPSILON)
        x = op("Add", x, _attention(block.under("self_attn."), y, audio, steps))
        y = block.linear(
            block.norm(x, "norm2", width, _EPSILON), "feed_forward.w_1", audio.inner, width
        )
        x = op("Add", x, block.linear(op("Relu", y), "feed_forward.w_2", width, audio.inner))
    x = body.norm(x, "after_norm", width, _EPSILON)

    adapter = Layers(graph, tensors, "model.audio_encoder.adpter.")  # sic
    x = graph.reshape(op("Transpose", x, perm=[1, 0]), 1, width, steps)
    convolution = adapter.pair("conv1d2", 2 * width, width, audio.kernel)
    x = op("Conv", x, *convolution, strides=[2], pads=[0, audio.kernel - 1])
    x = op("Transpose", graph.reshape(x, 2 * width, -1), perm=[1, 0])
    x = op("Gelu", adapter.norm(x, "bn2", 2 * width, _ADAPTER_EPSILON))
    out = configs.main.hidden_size
    x = adapter.linear(x, "project", out, 2 * width)
    graph.finish({"features": [frames, bins]}, {"tokens": (x, [(steps + 1) // 2, out])})
