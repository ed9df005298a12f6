"""Regroups a stream of samples."""

import numpy as np

from edge_agent.arrays import Floats


class Blocks:
    def __init__(self, size: int) -> None:
        self._size = size
        self.rest = np.zeros(0, np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """A row for each block that is now whole."""
        joined = np.concatenate([self.rest, samples])
        whole, self.rest = np.split(joined, [len(joined) - len(joined) % self._size])
        return whole.reshape(-1, self._size)
