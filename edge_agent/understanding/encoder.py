"""Runs the multilingual sentence encoder, which is exported to the cache on first use."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.backends.onnx import OnnxModel
from edge_agent.errors import InputError
from edge_agent.export import hub
from edge_agent.files import cache_dir, locked, sha256
from edge_agent.messages import Embedding, Reading
from edge_agent.progress import note
from edge_agent.understanding import export
from edge_agent.understanding.labels import ASPECTS, INTENTS, LANGUAGES
from edge_agent.understanding.text import Tokeniser

FITTED = Path(__file__).with_name("fitted")
ADAPTERS = FITTED / "adapters.npz"
_FORMAT = 1
_ROW_BYTES = 2 * export.WIDTH


@cache
def version() -> str:
    """Return a name for the export's format and adapters. Vectors of two versions do not mix."""
    return f"{_FORMAT}-{sha256(ADAPTERS)[:12]}"


def folder() -> Path:
    return cache_dir() / "encoders" / version()


def is_exported() -> bool:
    with suppress(OSError, ValueError):
        sizes = export.Manifest.model_validate_json((folder() / export.MANIFEST).read_bytes()).sizes
        return all((folder() / name).stat().st_size == size for name, size in sizes.items())
    return False


def prepare() -> Path:
    """Return the folder of the export, downloading and exporting the model if it is not there."""
    if is_exported():
        return folder()
    try:
        source = hub.cached_or_download(export.MODEL, export.CHECKPOINT_FILES)
        with locked(folder().parent):
            if not is_exported():  # another process may have made it while we waited
                note("Exporting the sentence encoder…")
                export.export_encoder(source, ADAPTERS, folder())
    except InputError as error:  # the user named no file, and a kiosk without facts can go on
        raise hub.NotServed(f"the sentence encoder cannot be prepared: {error}") from error
    return folder()


class SentenceEncoder:
    """Reads a text in one pass: its vectors, its intent, its language and what it asks for."""

    def __init__(self, threads: int = 1) -> None:
        self._folder = prepare()
        self._model = OnnxModel(self._folder / export.GRAPH, threads=threads)
        self._tokenise = Tokeniser(self._folder / export.PIECES)

    def _words(self, text: str) -> Floats:
        # Rows are read, not mapped: a mapping would keep 64 kB or more resident for each one.
        with (self._folder / export.WORDS).open("rb", buffering=0) as file:
            tokens = self._tokenise(text)
            rows = b"".join(os.pread(file.fileno(), _ROW_BYTES, at * _ROW_BYTES) for at in tokens)
        return np.frombuffer(rows, "<f2").reshape(1, -1, export.WIDTH).astype(np.float32)

    def __call__(self, text: str) -> Reading:
        outputs = (values[0] for values in self._model.run(self._words(text)))
        found = dict(zip(self._model.outputs, outputs, strict=True))
        return Reading(
            text,
            dict(zip(INTENTS, found["intents"].tolist(), strict=True)),
            dict(zip(ASPECTS, found["aspects"].tolist(), strict=True)),
            dict(zip(LANGUAGES, found["languages"].tolist(), strict=True)),
            float(found["follows"][0]),
            float(found["unanswered"][0]),
            Embedding(found["sentence"], found["subject"], found["tokens"]),
            found["importance"],
        )
