"""Detects a vision encoder that ignores its input, as a failing GPU or engine can do silently."""

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.errors import AgentError

_REPEATS = 3  # an INT8 encoder can round two nearly equal pictures to one result
_SAMPLED = 97  # every so many input values are compared


class StuckEncoderCheck:
    """Raises if the encoder's output is constant, or stays the same while its input changes."""

    def __init__(self) -> None:
        self._last: tuple[Floats, Floats] | None = None
        self._repeats = 0

    def __call__(self, pixels: Floats, tokens: Floats) -> Floats:
        """Return the `tokens` that the encoder gave for `pixels`, or raise if it seems stuck."""
        sample = pixels.ravel()[::_SAMPLED].copy()
        if self._last is None or not np.array_equal(tokens, self._last[1]):
            self._repeats = 0
        elif np.abs(sample - self._last[0]).mean() > 1e-3:
            self._repeats += 1
        self._last = sample, tokens.copy()
        if self._repeats >= _REPEATS or tokens.min() == tokens.max():
            raise AgentError(
                "the vision encoder gives one result for every picture; "
                "restart, and run `edge-agent doctor` if it comes back"
            )
        return tokens
