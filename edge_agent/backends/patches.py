"""The interface of a patchwise vision encoder: it re-encodes some patches and caches the rest."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edge_agent.arrays import Array, Floats
from edge_agent.backends.runner import Runner

# The names of a stage's tensors. The output NEXT + name is the new value of the state of that name.
PIXELS, PLACES, SALIENCE, STATE, NEXT = "pixels", "places", "salience", "state/", "next/"

# A GPU's kernels are tuned, and its graphs captured, for one shape at a time.
_SHARES = (1 / 8, 3 / 16, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1)


@dataclass(frozen=True)
class Layout:
    """How a vision encoder divides its picture into patches."""

    side: int  # patches along each edge
    patch: int  # pixels along a patch's edge
    leading: int  # rows before the first patch: a class token, which always runs
    tokens: int  # vision tokens given to the decoder, which form a square grid

    @property
    def patches(self) -> int:
        return self.side**2

    @property
    def rows(self) -> int:
        return self.leading + self.patches

    @property
    def counts(self) -> list[int]:
        """The numbers of patches that can be run, in rising order. The last is all of them."""
        return sorted({max(1, round(share * self.patches)) for share in _SHARES})

    @property
    def places_shapes(self) -> list[tuple[int, ...]]:
        """The shape of PLACES for each of `counts`."""
        return [(1, self.leading + count, 2) for count in self.counts]

    def places(self, patches: Array) -> Array:
        """Return the PLACES input: ScatterND indices of the leading rows and of `patches`."""
        places = np.zeros((1, self.leading + len(patches), 2), np.int64)
        places[0, :, 1] = np.concatenate([np.arange(self.leading), self.leading + patches])
        return places


@dataclass(frozen=True)
class Stage:
    """A run of consecutive encoder layers, as one ONNX graph."""

    model: bytes  # ONNX, whose weights are in the files beside the encoder's own graph
    takes: str  # the name of its one input other than PLACES and the states
    gives: Sequence[str]  # output names: the next stage's input, or the tokens and SALIENCE
    states: Mapping[str, tuple[int, ...]]  # the shape of each state tensor, by name
    state_type: np.dtype[Any]


@dataclass(frozen=True)
class Patchwise:
    """A vision encoder rewritten to run on chosen patches, as stages that run in order."""

    layout: Layout
    stages: Sequence[Stage]


class PatchRunner(Runner):
    """A vision encoder that caches every layer's keys and values. `run` encodes all patches."""

    layout: Layout

    @abstractmethod
    def update(self, pixels: Floats, patches: Array, between: Callable[[], None]) -> list[Floats]:
        """Re-encode `patches`. Return the whole picture's tokens, and each patch's salience.

        The number of patches must be one of `layout.counts`. `between` is called between stages. If
        it raises, the patches are left half encoded, and the next call must include them.
        """

    def run(self, *inputs: Floats) -> list[Floats]:
        (pixels,) = inputs
        return self.update(pixels, np.arange(self.layout.patches), lambda: None)
