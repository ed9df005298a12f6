"""Copies one of our own graphs, as the base for rewriting it."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edge_agent.arrays import Array, Floats
from edge_agent.export.graph import ATTENTION, Graph


class Copy:
    """Copies a graph node by node. Subclasses rewrite what they care about."""

    def __init__(self, source: Path, graph: Graph) -> None:
        self.graph = graph
        self._source = source
        self._old = onnx.load(str(source), load_external_data=False).graph
        self._constants = {tensor.name: tensor for tensor in self._old.initializer}
        self.names: dict[str, str] = {}

    def array(self, name: str) -> Array:
        """Return the values of the source graph's constant `name`."""
        tensor = self._constants[name]
        if not tensor.external_data:
            return numpy_helper.to_array(tensor)
        place = {entry.key: entry.value for entry in tensor.external_data}
        file = self._source.with_name(place["location"])
        stored = helper.tensor_dtype_to_np_dtype(tensor.data_type)
        count = int(place["length"]) // stored.itemsize
        return np.fromfile(file, stored, count, offset=int(place["offset"])).reshape(tensor.dims)

    def operand(self, name: str) -> str | Array:
        """Return a source value as an input for the new graph: its array, or its new name."""
        return self.array(name) if name in self._constants else self.names[name]

    def enter(self, name: str) -> str:
        """Return the value to use for the graph input `name`. A subclass may convert it."""
        return name

    def leave(self, value: str) -> str:
        """Return the value to use for a graph output. A subclass may convert it."""
        return value

    def node(self, node: onnx.NodeProto, *inputs: str | Array) -> list[str]:
        """Copy `node`, with other `inputs` if any are given. Return its new outputs' names."""
        attributes = {item.name: helper.get_attribute_value(item) for item in node.attribute}
        operands = inputs or [self.operand(name) for name in node.input]
        return self.graph.op_with_outputs(node.op_type, len(node.output), *operands, **attributes)

    def linear(self, name: str, x: str, weight: Floats, bias: Floats | None) -> str:
        """Copy a linear layer, and return its output's name. `weight` is in x out."""
        return self.graph.linear(x, weight.T, bias)

    def attention(self, nodes: list[onnx.NodeProto]) -> None:
        """Copy the nodes that make up one attention block."""
        for node in nodes:
            self.names.update(zip(node.output, self.node(node), strict=True))

    def _rank(self, name: str) -> int | None:
        """Return the number of dimensions of the constant `name`, or None if it is no constant."""
        return len(self._constants[name].dims) if name in self._constants else None

    def _step(self, nodes: list[onnx.NodeProto]) -> int:
        """Copy the next operation, and return how many nodes it took."""
        node = nodes[0]
        if node.name.startswith(ATTENTION):
            scope = node.name.rpartition("/")[0] + "/"
            group = [other for other in nodes if other.name.startswith(scope)]
            self.attention(group)
            return len(group)
        if node.op_type == "MatMul" and self._rank(node.input[1]) == 2:
            weight, after = self.array(node.input[1]), nodes[1]
            biased = (
                after.op_type == "Add"
                and after.input[0] == node.output[0]
                and self._rank(after.input[1]) == 1
            )
            bias = self.array(after.input[1]) if biased else None
            result = self.linear(node.name, self.names[node.input[0]], weight, bias)
            self.names[(after if biased else node).output[0]] = result
            return 2 if biased else 1
        self.names.update(zip(node.output, self.node(node), strict=True))
        return 1

    def outputs(self) -> dict[str, tuple[str, list[int | str]]]:
        return {
            item.name: (self.leave(self.names[item.name]), _shape(item))
            for item in self._old.output
        }

    def write(self) -> None:
        self.names = {item.name: self.enter(item.name) for item in self._old.input}
        nodes = list(self._old.node)
        while nodes:
            nodes = nodes[self._step(nodes) :]
        self.graph.finish({item.name: _shape(item) for item in self._old.input}, self.outputs())


def _shape(value: onnx.ValueInfoProto) -> list[int | str]:
    return [size.dim_param or size.dim_value for size in value.type.tensor_type.shape.dim]
