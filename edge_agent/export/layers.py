"""Common layers, built from a checkpoint's tensors under one name prefix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.export.checkpoint import Tensors
from edge_agent.export.graph import Graph


@dataclass(frozen=True)
class Layers:
    """Adds layers to `graph`, reading their weights from the tensors under `prefix`."""

    graph: Graph
    tensors: Tensors
    prefix: str = ""

    def under(self, prefix: str) -> "Layers":
        return Layers(self.graph, self.tensors, self.prefix + prefix)

    def read(self, name: str, *shape: int) -> Floats:
        return self.tensors.read(self.prefix + name, *shape)

    def pair(self, name: str, *shape: int) -> tuple[Floats, Floats]:
        """Read the weight and the bias of the layer `name`."""
        return self.read(f"{name}.weight", *shape), self.read(f"{name}.bias", shape[0])

    def linear(self, x: str, name: str, out: int, into: int, *, bias: bool = True) -> str:
        if not bias:
            return self.graph.linear(x, self.read(f"{name}.weight", out, into))
        return self.graph.linear(x, *self.pair(name, out, into))

    def joined(self, x: str, names: Sequence[str], width: int) -> str:
        """Add several square linear layers on one input, fused into one matrix product."""
        weights, biases = zip(*(self.pair(name, width, width) for name in names), strict=True)
        return self.graph.linear(x, np.concatenate(weights), np.concatenate(biases))

    def norm(self, x: str, name: str, width: int, epsilon: float) -> str:
        return self.graph.layer_norm(x, *self.pair(name, width), epsilon)

    def patches(self, pixels: str, name: str, width: int, patch: int) -> str:
        """Add the patch embedding. Its output is 1 x patches x width, with patches row by row."""
        weight, bias = self.pair(name, width, 3, patch, patch)
        grid = self.graph.op("Conv", pixels, weight, bias, strides=[patch, patch])
        return self.graph.op("Transpose", self.graph.reshape(grid, 1, width, -1), perm=[0, 2, 1])
