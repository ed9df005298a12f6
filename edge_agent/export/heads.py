"""Writes a scoring head that has been refitted by calibration."""

from pathlib import Path

import numpy as np
import onnx

from edge_agent.arrays import Array, Floats
from edge_agent.export.copy import Copy
from edge_agent.export.graph import Graph


class _Corrected(Copy):
    def __init__(self, source: Path, graph: Graph, weights: Floats, bias: float) -> None:
        super().__init__(source, graph)
        self._weights = weights
        self._bias = np.array([bias], np.float32)

    def node(self, node: onnx.NodeProto, *inputs: str | Array) -> list[str]:
        if node.op_type != "Sigmoid":
            return super().node(node, *inputs)
        correction = self.graph.linear("hidden", self._weights[None], self._bias)
        return super().node(node, self.graph.op("Add", self.names[node.input[0]], correction))


def write_corrected_head(source: Path, target: Path, weights: Floats, bias: float) -> list[Path]:
    """Copy the head `source`, adding `weights @ hidden + bias` to its logit. Return its files."""
    with Graph(target) as graph:
        _Corrected(source, graph, weights, bias).write()
    return graph.files()
