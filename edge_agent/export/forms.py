"""Turns a float32 encoder into its faster forms. It needs only the graph, not the checkpoint.

f16   float16 with float32 normalisation, for GPUs
int8  weights in integers and activations scaled on the fly, for ONNX Runtime on CPUs
qdq   static symmetric INT8 around float16, in the Q/DQ form that TensorRT takes
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from pydantic import Field

from edge_agent.arrays import Array, Floats
from edge_agent.backends.onnx import OnnxModel
from edge_agent.export.copy import Copy
from edge_agent.export.graph import ORT_DOMAIN, Graph
from edge_agent.yaml_file import Section

FORMS = ("f16", "int8", "qdq")
_HALF, _SINGLE = onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT
_SMALLEST_HALF = float(np.finfo(np.float16).tiny)


class Recipe(Section):
    """The settings for static INT8 calibration. calib/README.md explains each key."""

    version: int = Field(default=1, ge=1, le=1)
    samples: int = Field(default=40, ge=2, le=1000)
    smoothing: float = Field(default=0.5, ge=0, le=1)
    # Never below 1: a vision transformer's few huge activations matter, and clipping them ruins it.
    headroom: float = Field(default=1.25, ge=1, le=4)
    keep_float: float = Field(default=0, ge=0, lt=1)


@dataclass(frozen=True)
class Range:
    """The calibration statistics of each input channel of one matrix product."""

    low: Floats
    high: Floats
    spread: Floats  # standard deviation over the positions


Ranges = Mapping[str, Range]


class _Probe(Copy):
    """Copies a graph, adding outputs with the statistics of each matrix product's input."""

    def __init__(self, source: Path, graph: Graph) -> None:
        super().__init__(source, graph)
        self._taps: dict[str, tuple[str, list[int | str]]] = {}

    def linear(self, name: str, x: str, weight: Floats, bias: Floats | None) -> str:
        op, axis = self.graph.op, self.graph.integers(0)
        rows = self.graph.reshape(x, -1, len(weight))
        apart = op("Sub", rows, op("ReduceMean", rows, axis))
        spread = op("Sqrt", op("ReduceMean", op("Mul", apart, apart), axis))
        tap = op("Concat", op("ReduceMin", rows, axis), op("ReduceMax", rows, axis), spread, axis=0)
        self._taps[f"range/{name}"] = (tap, [3, len(weight)])
        return super().linear(name, x, weight, bias)

    def outputs(self) -> dict[str, tuple[str, list[int | str]]]:
        return super().outputs() | self._taps


class _Half(Copy):
    """Writes the f16 form."""

    def operand(self, name: str) -> str | Array:
        value = super().operand(name)
        if isinstance(value, str) or value.dtype != np.float32:
            return value
        return _to_half(value)

    def enter(self, name: str) -> str:
        return self.graph.op("Cast", name, to=_HALF)

    def leave(self, value: str) -> str:
        return self.graph.op("Cast", value, to=_SINGLE)

    def node(self, node: onnx.NodeProto, *inputs: str | Array) -> list[str]:
        if node.op_type != "LayerNormalization":
            return super().node(node, *inputs)
        # The variance squares its input, which overflows float16 from 256 up.
        x, weight, bias = node.input
        wide = super().node(node, self.leave(self.names[x]), self.array(weight), self.array(bias))
        return [self.enter(wide[0])]

    def linear(self, name: str, x: str, weight: Floats, bias: Floats | None) -> str:
        return self.graph.linear(x, _to_half(weight).T, None if bias is None else _to_half(bias))


def _to_half(values: Array) -> Array:
    largest = np.finfo(np.float16).max
    return np.asarray(np.clip(values, -largest, largest), np.float16)


def _balance(reach: Floats, weight: Floats, smoothing: float) -> Floats:
    """Return divisors that move outliers from input channels into the weights (SmoothQuant)."""
    # A channel that was quiet during calibration may not stay so.
    reach = np.maximum(reach, np.median(reach) * 0.5 + 1e-6)
    heaviest = np.abs(weight).max(axis=1)
    heaviest = np.maximum(heaviest, heaviest.max() * 1e-2 + 1e-12)
    divisors = reach**smoothing / heaviest ** (1 - smoothing)
    return np.asarray(divisors / np.median(divisors), np.float32)


def _round_weights(weight: Array, scale: Array) -> Array:
    return np.asarray(np.clip(np.rint(weight / scale), -127, 127), np.int8)


class _Dynamic(Copy):
    """Writes the int8 form."""

    # x86 without VNNI adds two byte products in 16 bits, which full 8-bit weights would overflow.
    _LARGEST_WEIGHT = 63

    def __init__(self, source: Path, graph: Graph, ranges: Ranges) -> None:
        super().__init__(source, graph)
        self._ranges = ranges

    def linear(self, name: str, x: str, weight: Floats, bias: Floats | None) -> str:
        seen = self._ranges[name]
        divisors = _balance(np.maximum(-seen.low, seen.high), weight, 0.5)
        weight = weight * divisors[:, None]
        scale = (np.abs(weight).max(axis=0) / self._LARGEST_WEIGHT + 1e-20).astype(np.float32)
        operands: list[str | Array] = [_round_weights(weight, scale), scale]
        if bias is not None:
            operands += ["", bias]  # no zero point
        x = self.graph.op("Mul", x, 1 / divisors)
        return self.graph.op("DynamicQuantizeMatMul", x, *operands, domain=ORT_DOMAIN)

    def attention(self, nodes: list[onnx.NodeProto]) -> None:
        q, k, v = (self.names[node.input[0]] for node in nodes[:3])
        heads = int(self.array(nodes[0].input[1])[2])
        self.names[nodes[-1].output[0]] = self.graph.op(
            "MultiHeadAttention", q, k, v, num_heads=heads, domain=ORT_DOMAIN
        )


class _Static(_Half):
    """Writes the qdq form."""

    def __init__(self, source: Path, graph: Graph, ranges: Ranges, recipe: Recipe) -> None:
        super().__init__(source, graph)
        self._ranges = ranges
        self._recipe = recipe

        def peakiness(name: str) -> float:
            seen = ranges[name]
            return float(np.mean(seen.high - seen.low) / (np.mean(seen.spread) + 1e-12))

        worst_first = sorted(ranges, key=peakiness, reverse=True)
        self._kept = set(worst_first[: int(recipe.keep_float * len(ranges))])

    def linear(self, name: str, x: str, weight: Floats, bias: Floats | None) -> str:
        if name in self._kept:
            return super().linear(name, x, weight, bias)
        seen, op = self._ranges[name], self.graph.op
        # Zero points must be zero, so each channel is centred first and the bias makes up for it.
        centre = _to_half((seen.high + seen.low) / 2)
        reach = (seen.high - seen.low) / 2
        gain = _to_half(1 / _balance(reach, weight, self._recipe.smoothing))
        step = np.float16(max((reach * gain).max() * self._recipe.headroom / 127, _SMALLEST_HALF))
        balanced = weight / gain[:, None]
        scale = _to_half(np.maximum(np.abs(balanced).max(axis=0) / 127, _SMALLEST_HALF))
        rounded = _round_weights(balanced, scale)
        offset = (centre.astype(np.float32) * gain) @ (rounded * scale.astype(np.float32))

        x = op("Mul", op("Sub", x, centre), gain)
        x = op("DequantizeLinear", op("QuantizeLinear", x, step, np.int8(0)), step, np.int8(0))
        zeros = np.zeros(len(scale), np.int8)
        product = op("MatMul", x, op("DequantizeLinear", rounded, scale, zeros, axis=1))
        return op("Add", product, _to_half(offset if bias is None else offset + bias))


def measure_ranges(
    source: Path,
    scratch: Path,
    inputs: Iterable[Floats],
    *,
    threads: int,
    advance: Callable[[int], object],
) -> Ranges:
    """Run the float32 graph on `inputs`, and return the input ranges of each matrix product.

    A temporary copy of the graph, with extra outputs, is written in the folder `scratch`.
    """
    with Graph(scratch / "probe.onnx") as graph:
        _Probe(source, graph).write()
    probe = OnnxModel(graph.path, threads=threads)
    names = [name.removeprefix("range/") for name in probe.outputs[1:]]
    ranges: dict[str, Range] = {}
    for values in inputs:
        for name, (low, high, spread) in zip(names, probe.run(values)[1:], strict=True):
            old = ranges.get(name, Range(low, high, spread))
            ranges[name] = Range(
                np.minimum(old.low, low), np.maximum(old.high, high), np.maximum(old.spread, spread)
            )
        advance(1)
    for file in graph.files():
        file.unlink()
    return ranges


def write_form(source: Path, target: Path, form: str, ranges: Ranges, recipe: Recipe) -> list[Path]:
    """Convert the float32 graph `source` to `form` at `target`. Return the files written."""
    with Graph(target) as graph:
        if form == "f16":
            _Half(source, graph).write()
        elif form == "int8":
            _Dynamic(source, graph, ranges).write()
        else:
            _Static(source, graph, ranges, recipe).write()
    return graph.files()
