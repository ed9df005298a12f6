"""Regroups a stream of samples into blocks of a fixed size."""

import numpy as np

from edge_agent.arrays import Floats


class Blocks:
    def __init__(self, size: int) -> None:
        self._size = size
        self.rest = np.zeros(0, np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """Add `samples`, and return each complete block as a row. The remainder stays in `rest`."""
        joined = np.concatenate([self.rest, samples])
        whole, self.rest = np.split(joined, [len(joined) - len(joined) % self._size])
        return whole.reshape(-1, self._size)
