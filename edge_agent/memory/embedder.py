"""Embeds sentences as unit vectors, for semantic search."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from edge_agent.arrays import Floats
from edge_agent.backends.onnx import OnnxModel
from edge_agent.export import hub

MODEL = "Xenova/all-MiniLM-L6-v2"
WIDTH = 384
FILES = ("onnx/model.onnx", "tokenizer.json")
_LONGEST = 256  # tokens; the model was trained on no more


class Embedder:
    def __init__(self) -> None:
        folder = hub.cached_or_download(MODEL, FILES)
        self._model = OnnxModel(folder / FILES[0])
        self._tokenizer = Tokenizer.from_file(str(folder / FILES[1]))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_LONGEST)

    def __call__(self, texts: Sequence[str]) -> Floats:
        """Return one unit vector for each text, as a texts x WIDTH array."""
        rows = np.empty((len(texts), WIDTH), np.float32)
        for row, text in zip(rows, texts, strict=True):
            ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids])
            mean = self._model(ids, np.ones_like(ids), np.zeros_like(ids))[0].mean(axis=0)
            row[:] = mean / np.linalg.norm(mean)
        return rows
