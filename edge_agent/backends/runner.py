"""What the models need of a graph, whichever back end runs it."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.errors import AgentError


class Runner(ABC):
    """Use it from one thread at a time."""

    path: Path  # of the graph
    backend: str  # what really runs it
    input_shapes: list[list[int | str]]  # a name stands for a size that may vary

    @abstractmethod
    def run(self, *inputs: Floats) -> list[Floats]: ...

    def __call__(self, *inputs: Floats) -> Floats:
        """The first output."""
        return self.finite(self.run(*inputs)[0])

    def finite(self, result: Floats) -> Floats:
        """Refuse a NaN, since one would poison the decoder's cache."""
        if not np.isfinite(result).all():
            raise AgentError(
                f"{self.path}: gave NaN or infinity; set model.encoder_precision to f32"
            )
        return result
