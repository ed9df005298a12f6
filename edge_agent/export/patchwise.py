"""Rewrites a vision encoder so that it runs on some of its patches, and caches the rest.

It works on any form of a bundle's own graph, and the result points into that graph's weights file.
So every bundle supports it, and nothing is written to disk for it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from edge_agent.backends.patches import (
    NEXT,
    PIXELS,
    PLACES,
    SALIENCE,
    STATE,
    Layout,
    Patchwise,
    Stage,
)
from edge_agent.errors import InputError

_PATCHES = "patches"  # the name of the one size that varies
_HANDED = "handed/"  # a stage's input for the residual stream of the stage before


@dataclass(frozen=True)
class _Transformer:
    """Where the layers are among a graph's nodes."""

    residuals: list[str]  # what goes into each layer, and what comes out of the last
    ends: list[int]  # for each of those, the index after the node that makes it


def _find_layers(nodes: Sequence[NodeProto]) -> _Transformer:
    """Find the layers by following the residual stream, a chain of two additions per layer."""
    made_at = {name: index for index, node in enumerate(nodes) for name in node.output}
    x = next(node for node in nodes if node.op_type == "LayerNormalization").input[0]
    if (maker := nodes[made_at[x]]).op_type == "Cast":
        x = maker.input[0]
    added_to = {node.input[0]: node.output[0] for node in nodes if node.op_type == "Add"}
    residuals = [x]
    for _ in (node for node in nodes if node.op_type == "Split"):
        residuals.append(added_to[added_to[residuals[-1]]])
    return _Transformer(residuals, [made_at[name] + 1 for name in residuals])


def _renamed(nodes: Iterable[NodeProto], names: dict[str, str]) -> list[NodeProto]:
    copies = []
    for node in nodes:
        copies.append(copy := NodeProto())
        copy.CopyFrom(node)
        copy.input[:] = [names.get(name, name) for name in node.input]
    return copies


def _scatter(state: str, rows: str, places: str = PLACES) -> NodeProto:
    name = STATE + state
    return helper.make_node("ScatterND", [name, places, rows], [NEXT + name], f"keep/{state}")


def _integers(name: str, values: object) -> NodeProto:
    tensor = numpy_helper.from_array(np.asarray(values, np.int64))
    return helper.make_node("Constant", [], [name], name, value=tensor)


def _places_by_head(heads: int) -> list[NodeProto]:
    """Return nodes that turn PLACES into indices for a state of 1 x heads x rows x size.

    Fused attention reads a state of that shape without a copy.
    """
    return [
        _integers("by_head/columns", [[0, 0, 1]]),
        _integers("by_head/heads", [[0, head, 0] for head in range(heads)]),
        _integers("by_head/shape", [1, 0, heads, -1]),
        helper.make_node("Gather", [PLACES, "by_head/columns"], ["by_head/rows"], axis=2),
        helper.make_node("Add", ["by_head/rows", "by_head/heads"], ["by_head/places"]),
    ]


def _with_kv_cache(nodes: Sequence[NodeProto], layer: int, *, by_head: bool) -> list[NodeProto]:
    """Rewrite one layer so that its queries attend to the cached keys and values of every patch."""
    after = next(index for index, node in enumerate(nodes) if node.op_type == "Split") + 1
    keeping, names = [], {}
    for kind, new in zip(("keys", "values"), nodes[after - 1].output[1:], strict=True):
        if by_head:
            keeping.append(helper.make_node("Reshape", [new, "by_head/shape"], [f"{new}/heads"]))
            keeping.append(_scatter(f"{kind}.{layer}", f"{new}/heads", "by_head/places"))
        else:
            keeping.append(_scatter(f"{kind}.{layer}", new))
        names[new] = keeping[-1].output[0]
    return [*nodes[:after], *keeping, *_renamed(nodes[after:], names)]


def _salience(tail: Sequence[NodeProto]) -> list[NodeProto]:
    """Return nodes that compute each patch's squared norm, just before the merge into tokens."""
    merged = next(node for node in tail if node.op_type == "Reshape").input[0]
    return [
        _integers("salience/axes", [0, 2]),
        helper.make_node("Cast", [merged], ["salience/wide"], to=TensorProto.FLOAT),
        helper.make_node(
            "ReduceSumSquare", ["salience/wide", "salience/axes"], [SALIENCE], keepdims=0
        ),
    ]


class _Rewriter:
    def __init__(self, path: Path) -> None:
        self._model = onnx.load(str(path), load_external_data=False)
        graph = self._model.graph
        self._nodes = list(graph.node)
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        self._layers = _find_layers(self._nodes)
        self.depth = len(self._layers.residuals) - 1
        embedded = self._nodes[self._layers.ends[0] - 1]
        positions = self._constants[embedded.input[1]]
        *_, rows, self._width = positions.dims
        self._type: int = positions.data_type
        # Only ONNX Runtime's fused attention says how many heads it has.
        attributes = (item for node in self._nodes for item in node.attribute)
        self._heads = next((item.i for item in attributes if item.name == "num_heads"), 0)
        convolution = next(node for node in self._nodes if node.op_type == "Conv")
        patch = self._constants[convolution.input[1]].dims[-1]
        side = graph.input[0].type.tensor_type.shape.dim[-1].dim_value // patch
        tokens = graph.output[0].type.tensor_type.shape.dim[0].dim_value
        self.layout = Layout(side, patch, leading=rows - side**2, tokens=tokens)

    def stage(self, first: int, last: int) -> Stage:
        """Build the stage for the layers from `first` up to `last`.

        The first stage also has the nodes before all layers, and the last has those after them.
        """
        residuals, ends, graph = self._layers.residuals, self._layers.ends, self._model.graph
        x = _HANDED + str(first)
        rows: list[int | str] = [1, _PATCHES, self._width]
        inputs = [helper.make_tensor_value_info(PLACES, TensorProto.INT64, [1, _PATCHES, 2])]
        nodes = _places_by_head(self._heads) if self._heads else []
        if first == 0:
            inputs.append(graph.input[0])
            chosen = helper.make_node("GatherND", [residuals[0], PLACES], [x], "choose")
            nodes += [*self._nodes[: ends[0]], chosen]
        else:
            inputs.append(helper.make_tensor_value_info(x, self._type, rows))
        for layer in range(first, last):
            own = _renamed(self._nodes[ends[layer] : ends[layer + 1]], {residuals[first]: x})
            nodes += _with_kv_cache(own, layer, by_head=bool(self._heads))
        if last == self.depth:
            kept = _scatter("hidden", residuals[last])
            tail = _renamed(self._nodes[ends[last] :], {residuals[last]: kept.output[0]})
            nodes += [kept, *tail, *_salience(tail)]
            size = [self.layout.patches]
            outputs = [
                graph.output[0],
                helper.make_tensor_value_info(SALIENCE, TensorProto.FLOAT, size),
            ]
        else:
            outputs = [helper.make_tensor_value_info(residuals[last], self._type, rows)]
        gives = [output.name for output in outputs]
        states = {n.input[0]: self._shape_of(n) for n in nodes if n.op_type == "ScatterND"}
        for name, shape in states.items():
            inputs.append(helper.make_tensor_value_info(name, self._type, shape))
            outputs.append(helper.make_tensor_value_info(NEXT + name, self._type, shape))
        used = dict.fromkeys(name for node in nodes for name in node.input)
        constants = [self._constants[name] for name in used if name in self._constants]
        model = helper.make_model(
            helper.make_graph(nodes, f"{graph.name}.patchwise", inputs, outputs, constants),
            opset_imports=self._model.opset_import,
            ir_version=self._model.ir_version,
        )
        kind = np.dtype(helper.tensor_dtype_to_np_dtype(self._type))
        takes = PIXELS if first == 0 else x
        return Stage(model.SerializeToString(), takes, gives, states, kind)

    def _shape_of(self, scatter: NodeProto) -> tuple[int, ...]:
        if scatter.input[1] == PLACES:
            return 1, self.layout.rows, self._width
        return 1, self._heads, self.layout.rows, self._width // self._heads


def patchwise(path: Path, most_stages: int) -> Patchwise:
    """Rewrite the encoder at `path` as up to `most_stages` stages with equal shares of layers."""
    try:
        rewriter = _Rewriter(path)
        cuts = np.linspace(0, rewriter.depth, min(most_stages, rewriter.depth) + 1).round()
        layers = cuts.astype(int).tolist()
        return Patchwise(rewriter.layout, list(map(rewriter.stage, layers, layers[1:])))
    except (StopIteration, KeyError, IndexError, ValueError) as error:
        raise InputError(
            f"{path}: is not a vision transformer as `export` writes them; "
            "export the bundle again, or set model.reuse_patches to false"
        ) from error
