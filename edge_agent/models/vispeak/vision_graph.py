"""Exports ViSpeak's vision encoder: InternViT, then pixel shuffle, pooling and the projector."""

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.export.checkpoint import Tensors
from edge_agent.export.graph import Graph
from edge_agent.export.layers import Layers
from edge_agent.models.vispeak.configs import Configs


def _pooling(side: int, factor: int) -> Floats:
    """Return the matrix that downsamples a square grid bilinearly, with half-pixel centres."""
    centres = (np.arange(side // factor) + 0.5) * factor - 0.5
    line = np.maximum(0, 1 - np.abs(centres[:, None] - np.arange(side)))
    return np.kron(line, line).astype(np.float32)


def write_vision(configs: Configs, graph: Graph, tensors: Tensors) -> None:
    tower = configs.tower
    width, inner, epsilon = tower.hidden_size, tower.intermediate_size, tower.layer_norm_eps
    side = tower.image_size // tower.patch_size
    vit = Layers(graph, tensors, "model.vision_tower.vision_tower.")

    x = vit.patches("pixels", "embeddings.patch_embedding", width, tower.patch_size)
    x = graph.op("Concat", vit.read("embeddings.class_embedding", 1, 1, width), x, axis=1)
    x = graph.op("Add", x, vit.read("embeddings.position_embedding", 1, side**2 + 1, width))
    for index in range(tower.num_hidden_layers):
        layer = vit.under(f"encoder.layers.{index}.")
        y = layer.linear(layer.norm(x, "norm1", width, epsilon), "attn.qkv", 3 * width, width)
        y = graph.attention(y, width=width, heads=tower.num_attention_heads)
        y = layer.linear(y, "attn.proj", width, width)
        x = graph.op("Add", x, graph.op("Mul", y, layer.read("ls1", width)))
        y = layer.linear(layer.norm(x, "norm2", width, epsilon), "mlp.fc1", inner, width)
        y = layer.linear(graph.op("Gelu", y), "mlp.fc2", width, inner)
        x = graph.op("Add", x, graph.op("Mul", y, layer.read("ls2", width)))
    x = graph.op("Slice", x, graph.integers(1), graph.integers(side**2 + 1), graph.integers(1))

    pooling = _pooling(side // 2, configs.main.pooling_size) * np.float32(0.5)  # as upstream halves
    x = graph.op("MatMul", pooling, graph.merge_cells(x, side=side, width=width, factor=2))
    out = configs.main.hidden_size
    projector = Layers(graph, tensors, "model.mm_projector.")
    x = projector.linear(graph.op("Gelu", projector.linear(x, "0", out, 4 * width)), "2", out, out)
    graph.finish(
        {"pixels": [1, 3, tower.image_size, tower.image_size]}, {"tokens": (x, [len(pooling), out])}
    )
