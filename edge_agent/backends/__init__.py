"""Inference runtimes, each behind a narrow interface."""

import os

# llama.cpp's threads meet hundreds of times a token. By default each spins for milliseconds there,
# and when the gate or the voice has taken a core, a token takes seconds. OpenMP reads this once,
# as it is loaded, so it is set before any back end is imported.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
