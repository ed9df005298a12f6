"""Stand-ins for a checkpoint and a graph: for a dry run, and for random weights."""

import math
import os
import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from edge_agent.arrays import Array, Floats
from edge_agent.export.checkpoint import Tensors
from edge_agent.export.graph import Graph, Shapes


class DryRun:
    """A tensor source that checks and counts each tensor asked for, and returns zeros."""

    def __init__(self, tensors: Tensors) -> None:
        self._tensors = tensors
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.values = 0  # how many numbers would have been read

    def has(self, name: str) -> bool:
        return self._tensors.has(name)

    def check(self, name: str, *shape: int) -> None:
        self._tensors.check(name, *shape)
        self.shapes[name] = shape

    def read(self, name: str, *shape: int, rows: range | None = None) -> Floats:
        self.check(name, *shape)
        zeros = np.broadcast_to(
            np.float32(0), (shape[0] if rows is None else len(rows), *shape[1:])
        )
        self.values += zeros.size
        return zeros


class DryGraph(Graph):
    """A graph builder that writes nothing, for a dry run."""

    def __init__(self) -> None:
        super().__init__(Path(os.devnull))

    def constant(self, values: Array | np.generic) -> str:
        return "unused"

    def finish(
        self, inputs: Shapes, outputs: Mapping[str, tuple[str, Sequence[int | str]]]
    ) -> None:
        return


class RandomTensors:
    """A source of repeatable random tensors of any shape, scaled to keep activations in range."""

    _POOL = 1_000_003  # a prime, so that no two rows of a matrix are alike

    @cached_property
    def _pool(self) -> Floats:
        # Cycling through a pool is many times quicker than drawing billions of numbers.
        return np.random.default_rng(0).standard_normal(self._POOL, np.float32)

    def has(self, name: str) -> bool:
        return True

    def check(self, name: str, *shape: int) -> None:
        return

    def read(self, name: str, *shape: int, rows: range | None = None) -> Floats:
        rows = range(shape[0]) if rows is None else rows
        row_size = math.prod(shape[1:])
        start = (zlib.crc32(name.encode()) + rows.start * row_size) % self._POOL
        values = np.resize(np.roll(self._pool, -start), (len(rows), *shape[1:]))
        if len(shape) == 1:  # a bias, or else a scale
            return values * np.float32(0.02) + np.float32(0 if name.endswith("bias") else 1)
        # Weak layers on a strong embedding: as in a trained model, rounding does not snowball.
        values *= 1 if "embed_tokens" in name else 0.5 / math.sqrt(row_size)
        return values
