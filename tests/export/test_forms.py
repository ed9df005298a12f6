"""The encoders' forms, against the rules that TensorRT documents for strongly typed networks."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper

from edge_agent.arrays import cosines
from edge_agent.backends.onnx import OnnxModel
from edge_agent.backends.tensorrt_rules import broken_rules
from edge_agent.export.graph import Graph


@pytest.fixture(params=["smol vision", "vispeak vision", "vispeak audio"])
def encoder(request):
    family, part = request.param.split()
    return request.getfixturevalue(family)(), part


def typed(path):
    onnx.checker.check_model(str(path), full_check=True)
    model = onnx.shape_inference.infer_shapes(
        onnx.load(str(path)), check_type=True, strict_mode=True
    )
    graph = model.graph
    types = {v.name: v.type.tensor_type.elem_type for v in [*graph.value_info, *graph.input]}
    types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    return model, types, {t.name: numpy_helper.to_array(t) for t in graph.initializer}


@pytest.mark.parametrize(
    ("form", "least"), [("f32", 0.999999), ("f16", 0.9999), ("int8", 0.99), ("qdq", 0.99)]
)
def test_each_form_gives_the_stored_float32_outputs(encoder, form, least):
    bundle, part = encoder
    reference = np.load(bundle.file("reference.npz"))
    output = OnnxModel(bundle.part(part, form))(reference[f"{part}_input"])
    assert cosines(output, reference[f"{part}_output"]).min() > least
    assert np.linalg.norm(output) == pytest.approx(
        np.linalg.norm(reference[f"{part}_output"]), rel=0.02
    )


@pytest.mark.parametrize("form", ["f16", "qdq"])
def test_gpu_forms_multiply_in_float16_and_normalise_in_float32(encoder, form):
    model, types, _ = typed(encoder[0].part(encoder[1], form))
    assert list(broken_rules(encoder[0].part(encoder[1], form))) == []
    for kind, expected in (
        ("LayerNormalization", TensorProto.FLOAT),
        ("MatMul", TensorProto.FLOAT16),
    ):
        found = {
            types[name] for node in model.graph.node if node.op_type == kind for name in node.input
        }
        assert found == {expected}


def test_static_int8_is_symmetric_and_per_channel_only_for_weights(encoder):
    model, types, constants = typed(encoder[0].part(encoder[1], "qdq"))
    weights = 0
    for node in model.graph.node:
        if node.op_type not in ("QuantizeLinear", "DequantizeLinear"):
            continue
        x, scale, zero = node.input[0], constants[node.input[1]], constants[node.input[2]]
        assert zero.dtype == np.int8 and not zero.any()
        assert scale.dtype == np.float16 and (scale > 0).all()
        assert types[x] == (
            TensorProto.FLOAT16 if node.op_type == "QuantizeLinear" else TensorProto.INT8
        )
        if x in constants:
            weights += 1
            assert (node.attribute[0].i, scale.shape) == (1, constants[x].shape[1:])
        else:
            assert scale.shape == ()
    assert weights >= 9  # four products in each of two layers, and the projection


def quantised(graph, scale=0.1, zero=0, kind=np.int8):
    parameters = (np.asarray(scale, np.float32), np.full(np.shape(scale), zero, kind))
    return graph.op("DequantizeLinear", graph.op("QuantizeLinear", "x", *parameters), *parameters)


def normalised_in_half(graph):
    ones = np.ones(4, np.float16)
    half = graph.layer_norm(graph.op("Cast", "x", to=TensorProto.FLOAT16), ones, ones, 1e-5)
    return graph.op("Cast", half, to=TensorProto.FLOAT)


@pytest.mark.parametrize(
    ("write", "rows", "rule"),
    [
        (quantised, "rows", "fixed shape"),
        (lambda graph: quantised(graph, zero=3), 2, "not symmetric"),
        (lambda graph: quantised(graph, kind=np.uint8), 2, "not symmetric"),
        (lambda graph: quantised(graph, scale=-1), 2, "not positive"),
        (lambda graph: quantised(graph, scale=[1] * 4), 2, "activation by channel"),
        (lambda graph: graph.op("DynamicQuantizeLinear", "x"), 2, "uses DynamicQuantizeLinear"),
        (lambda graph: graph.op("Add", "x", np.float16(1)), 2, "types or shapes disagree"),
        (normalised_in_half, 2, "less than float32"),
    ],
)
def test_each_of_tensorrts_rules_catches_its_breach(tmp_path, write, rows, rule):
    with Graph(tmp_path / "graph.onnx") as graph:
        graph.finish({"x": [rows, 4]}, {"y": (write(graph), [rows, 4])})
    assert rule in next(broken_rules(graph.path))
