"""Exits with 0 only if ONNX Runtime runs a convolution on the GPU, which takes CUDA and cuDNN."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from edge_agent.backends.onnx import OnnxModel
from edge_agent.export.graph import Graph

with tempfile.TemporaryDirectory() as folder:
    ones = np.ones((1, 1, 2, 2), np.float32)
    with Graph(Path(folder) / "sum.onnx") as graph:
        graph.finish({"x": ones.shape}, {"y": (graph.op("Conv", "x", ones), [1, 1, 1, 1])})
    sys.exit(OnnxModel(graph.path, "cuda")(ones).item() != ones.size)
