"""The interface that every back end gives to a loaded graph."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.errors import AgentError


class Runner(ABC):
    """A loaded graph, ready for inference. Use it from one thread at a time."""

    path: Path  # of the graph
    backend: str  # the runtime in use, for reports
    input_shapes: list[list[int | str]]  # a name stands for a size that may vary

    @abstractmethod
    def run(self, *inputs: Floats) -> list[Floats]: ...

    def __call__(self, *inputs: Floats) -> Floats:
        """Run the graph and return its first output, which must be finite."""
        return self.finite(self.run(*inputs)[0])

    def finite(self, result: Floats) -> Floats:
        """Return `result`, or raise on NaN or infinity, which would corrupt the KV cache."""
        if not np.isfinite(result).all():
            raise AgentError(
                f"{self.path}: gave NaN or infinity; set model.encoder_precision to f32"
            )
        return result
