"""Checks a graph against the rules that TensorRT documents. It needs no GPU, and reads no weights.

The rules are those of TensorRT 10.3's NvInfer.h and onnx-tensorrt's table of operators.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

import onnx
from onnx import TensorProto, numpy_helper

from edge_agent.arrays import Array
from edge_agent.errors import brief

_OPSETS = range(17, 21)  # before 17, normalisation is spelled out in steps that overflow float16
# The supported operators that the exporters use.
_OPERATORS = {
    *("Add", "Cast", "Concat", "Conv", "DequantizeLinear", "Gelu", "Identity"),
    *("LayerNormalization", "MatMul", "Mul", "QuantizeLinear", "Relu", "Reshape"),
    *("Sigmoid", "Slice", "Softmax", "Split", "Sub", "Transpose"),
    *("Constant", "GatherND", "ReduceSumSquare", "ScatterND"),
}


def _small(tensor: TensorProto, folder: Path) -> Array:
    copy = TensorProto()
    copy.CopyFrom(tensor)
    return numpy_helper.to_array(copy, str(folder))


def _quantising(
    node: onnx.NodeProto,
    constants: Mapping[str, TensorProto],
    types: Mapping[str, int],
    folder: Path,
) -> Iterator[str]:
    x, *parameters = node.input
    if len(parameters) != 2 or not all(name in constants for name in parameters):
        yield "needs a constant scale and zero point"
        return
    scale, zero = (_small(constants[name], folder) for name in parameters)
    if zero.dtype != "int8" or zero.any():
        yield "is not symmetric signed INT8"
    if not (scale > 0).all():
        yield "has a scale that is not positive"
    if scale.size > 1 and x not in constants:
        yield "scales an activation by channel"
    if node.op_type == "QuantizeLinear" and types[x] != types[parameters[0]]:
        yield "has a scale of another type than its input"


def broken_rules(path: Path, stage: bytes | None = None) -> Iterator[str]:
    """Yield each TensorRT rule that the graph at `path` breaks, as a clause for an error message.

    If `stage` is given, that graph, which was made from the one at `path`, is checked instead.
    """
    model = onnx.load_from_string(stage or path.read_bytes())
    for opset in model.opset_import:
        if opset.domain or opset.version not in _OPSETS:
            yield f"it uses the operator set {opset.domain or 'ai.onnx'} {opset.version}"
            return
    if unknown := sorted({node.op_type for node in model.graph.node} - _OPERATORS):
        yield f"it uses {', '.join(unknown)}"
        return
    try:  # a strongly typed network casts nothing by itself
        graph = onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True).graph
    except onnx.shape_inference.InferenceError as error:
        yield f"its types or shapes disagree ({brief(error, 100)})"
        return
    for value in () if stage else (*graph.input, *graph.output):  # a stage has states and profiles
        tensor = value.type.tensor_type
        if tensor.elem_type != TensorProto.FLOAT or not all(d.dim_value for d in tensor.shape.dim):
            yield f"{value.name} is not float32 of a fixed shape"
    constants = {tensor.name: tensor for tensor in graph.initializer}
    values = (*graph.input, *graph.value_info, *graph.output)
    types = {value.name: value.type.tensor_type.elem_type for value in values}
    types |= {name: tensor.data_type for name, tensor in constants.items()}
    for node in graph.node:
        if node.op_type == "LayerNormalization" and types[node.input[0]] != TensorProto.FLOAT:
            yield f"{node.name} normalises in less than float32"
        if node.op_type in ("QuantizeLinear", "DequantizeLinear"):
            for problem in _quantising(node, constants, types, path.parent):
                yield f"{node.name} {problem}"
