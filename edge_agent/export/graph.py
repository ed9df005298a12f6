"""Writes an ONNX graph. Weights go straight to a side file, so none is held in memory."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import helper, numpy_helper

from edge_agent.arrays import Array

OPSET = 20  # the newest that TensorRT 10.3 takes; it has LayerNormalization and Gelu as one node
ORT_DOMAIN = "com.microsoft"
ATTENTION = "attention"  # the scope of the nodes that make up one plain attention
_INLINE_BYTES = 1024  # shapes and axes must stay inside the graph, where shape inference reads them
_ALIGNMENT = 4096  # lets a runtime map a tensor in place of copying it

Shapes = Mapping[str, Sequence[int | str]]


class Graph:
    """An ONNX graph builder, whose methods take and return the names of values.

    Use it as a context manager, and end with `finish`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._weights_path = path.with_suffix(".weights")
        self._weights: BinaryIO | None = None
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._scope = ""

    def __enter__(self) -> "Graph":
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._weights:
            self._weights.close()

    def files(self) -> list[Path]:
        """Return the files written so far: the graph, and its weights if it has any."""
        return [file for file in (self.path, self._weights_path) if file.exists()]

    def constant(self, values: Array | np.generic) -> str:
        """Add a constant and return its name. A large one goes to the weights file."""
        array = np.asarray(values, order="C")
        name = f"constant_{len(self._constants)}"
        if array.nbytes <= _INLINE_BYTES:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        tensor = onnx.TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
        )
        self._weights = self._weights or self._weights_path.open("wb")
        self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
        place = {
            "location": self._weights_path.name,
            "offset": self._weights.tell(),
            "length": array.nbytes,
        }
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(array.data)
        self._constants.append(tensor)
        return name

    def integers(self, *values: int) -> str:
        """Add a constant int64 vector and return its name."""
        return self.constant(np.array(values, np.int64))

    def op(self, kind: str, *inputs: str | Array | np.generic, **attributes: Any) -> str:
        """Add a node with one output. Arrays among the inputs become constants."""
        return self.op_with_outputs(kind, 1, *inputs, **attributes)[0]

    def op_with_outputs(
        self, kind: str, count: int, *inputs: str | Array | np.generic, **attributes: Any
    ) -> list[str]:
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        name = f"{self._scope}{kind}_{len(self._nodes)}"
        outputs = [f"{name}:{index}" for index in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, name, **attributes))
        return outputs

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.integers(*shape))

    def linear(self, x: str, weight: Array, bias: Array | None = None) -> str:
        """Add a linear layer. `weight` is out x in, as checkpoints store it."""
        y = self.op("MatMul", x, weight.T)
        return y if bias is None else self.op("Add", y, bias)

    def layer_norm(self, x: str, weight: Array, bias: Array, epsilon: float) -> str:
        return self.op("LayerNormalization", x, weight, bias, axis=-1, epsilon=epsilon)

    def attention(self, packed: str, *, width: int, heads: int) -> str:
        """Add unmasked attention, in the pattern that TensorRT fuses.

        `packed` is 1 x length x 3 width: queries, keys and values side by side.
        """
        size = width // heads
        q, k, v = self.op_with_outputs("Split", 3, packed, self.integers(*[width] * 3), axis=-1)
        self._scope = f"{ATTENTION}/{len(self._nodes)}/"
        q, k, v = (self.reshape(x, 1, -1, heads, size) for x in (q, k, v))
        # Scaling before the product keeps the scores within float16.
        q = self.op("Mul", self.op("Transpose", q, perm=[0, 2, 1, 3]), np.float32(size**-0.5))
        scores = self.op("MatMul", q, self.op("Transpose", k, perm=[0, 2, 3, 1]))
        v = self.op("Transpose", v, perm=[0, 2, 1, 3])
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), v)
        joined = self.reshape(self.op("Transpose", mixed, perm=[0, 2, 1, 3]), 1, -1, width)
        self._scope = ""
        return joined

    def merge_cells(self, x: str, *, side: int, width: int, factor: int) -> str:
        """Add a pixel shuffle: each factor x factor block of a square grid becomes one cell."""
        blocks = self.reshape(x, side // factor, factor, side // factor, factor * width)
        return self.reshape(self.op("Transpose", blocks, perm=[0, 2, 1, 3]), -1, factor**2 * width)

    def finish(
        self, inputs: Shapes, outputs: Mapping[str, tuple[str, Sequence[int | str]]]
    ) -> None:
        """Declare the inputs and outputs, all float32, and write the graph's file.

        `outputs` maps each public name to its value and shape.
        """
        for name, (value, _) in outputs.items():
            self._nodes.append(helper.make_node("Identity", [value], [name], f"output/{name}"))
        real = onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            self._nodes,
            self.path.stem,
            [helper.make_tensor_value_info(name, real, shape) for name, shape in inputs.items()],
            [helper.make_tensor_value_info(name, real, out[1]) for name, out in outputs.items()],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET)]
        if any(node.domain == ORT_DOMAIN for node in self._nodes):
            opsets.append(helper.make_opsetid(ORT_DOMAIN, 1))
        model = helper.make_model(
            graph, opset_imports=opsets, ir_version=9, producer_name="edge-agent"
        )
        self.path.write_bytes(model.SerializeToString())
