"""Type aliases for NumPy arrays, and cosine similarity."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Picture = NDArray[np.uint8]  # height x width x 3, RGB


def cosines(ours: Array, reference: Array) -> Array:
    """Return the cosine similarity of each row of `ours` with the same row of `reference`."""
    a, b = ours.astype(np.float64), reference.astype(np.float64)
    norms = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return np.asarray((a * b).sum(axis=-1) / np.maximum(norms, 1e-30))
