"""Inference runtimes, each behind a narrow interface."""

import os

# llama.cpp's threads reach a barrier hundreds of times per token, and by default spin there for
# milliseconds. When the gate or text-to-speech has taken a core, a token then takes seconds.
# OpenMP reads this once, as it is loaded, so it is set before any back end is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
