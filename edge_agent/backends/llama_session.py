"""A live llama.cpp context: runs batches, and keeps llama.cpp's reasons for failing."""

import ctypes
import weakref
from collections import deque
from pathlib import Path

import llama_cpp
import numpy as np

from edge_agent.arrays import Floats
from edge_agent.backends.llama_batch import Layout
from edge_agent.errors import AgentError

_LOG_ERROR = 4  # GGML_LOG_LEVEL_ERROR
_errors: deque[str] = deque(maxlen=3)


def _keep_errors(level: int, text: bytes, _: ctypes.c_void_p) -> None:
    if level == _LOG_ERROR:
        _errors.append(" ".join(text.decode(errors="replace").split()))


_log_callback = llama_cpp.llama_log_callback(_keep_errors)
llama_cpp.llama_log_set(_log_callback, ctypes.c_void_p())
llama_cpp.llama_backend_init()


def clear_errors() -> None:
    _errors.clear()


def last_error() -> str:
    """Return the cause that llama.cpp logged for its latest failure, and clear the log."""
    cause = _errors[0] if _errors else "it gave no reason"
    _errors.clear()
    return cause


class Weights:
    """A loaded llama.cpp model. It is freed once neither it nor any session on it is in use."""

    def __init__(self, path: Path, model: llama_cpp.llama_model_p) -> None:
        self.path, self.model = path, model
        # Not at exit: a worker thread may still be inside llama.cpp then.
        weakref.finalize(self, llama_cpp.llama_model_free, model).atexit = False


def _free(context: llama_cpp.llama_context_p, _: Weights) -> None:
    """Free `context`. Its weights are passed only so that they outlive it."""
    llama_cpp.llama_free(context)


class Session:
    """A llama.cpp context, with its KV cache. It is freed when the session is collected."""

    def __init__(self, weights: Weights, context: llama_cpp.llama_context_p, batch: int) -> None:
        self.path, self._context, self._batch = weights.path, context, batch
        self.width: int = llama_cpp.llama_model_n_embd(weights.model)
        self._memory = llama_cpp.llama_get_memory(context)
        self._row = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(weights.model))
        weakref.finalize(self, _free, context, weights).atexit = False

    def rows(self, layout: Layout) -> Floats:
        """Evaluate `layout`, and return the output row of each position that it wants."""
        rows = np.empty((len(layout.outputs), self._row), np.float32)
        for covered, batch in layout.batches(self._batch):
            self._decode(batch)
            for row, index in zip(rows, layout.outputs, strict=True):
                if index in covered:
                    source = llama_cpp.llama_get_logits_ith(self._context, index - covered.start)
                    ctypes.memmove(row.ctypes.data, source, row.nbytes)
        # With no output to wait for, a GPU's work would be timed as part of the next stage.
        llama_cpp.llama_synchronize(self._context)
        return rows

    def _decode(self, batch: llama_cpp.llama_batch) -> None:
        if status := llama_cpp.llama_decode(self._context, batch):
            raise AgentError(
                f"{self.path}: llama.cpp failed with status {status} ({last_error()}); "
                "check the free memory"
            )

    def copy(self, source: int, target: int, start: int = -1, stop: int = -1) -> None:
        """Add these positions of sequence `source` to `target`. Cells are shared, not copied."""
        llama_cpp.llama_memory_seq_cp(self._memory, source, target, start, stop)

    def load(self, other: "Session", sequence: int) -> None:
        """Replace `sequence` with a copy of the same one in `other`'s cache."""
        size = llama_cpp.llama_state_seq_get_size(other._context, sequence)
        state = (ctypes.c_uint8 * size)()
        if not (
            llama_cpp.llama_state_seq_get_data(other._context, state, size, sequence)
            and llama_cpp.llama_state_seq_set_data(self._context, state, size, sequence)
        ):
            raise AgentError(
                f"{self.path}: llama.cpp cannot copy a frame between caches ({last_error()}); "
                "check the free memory"
            )

    def drop(self, sequence: int, start: int = -1, stop: int = -1) -> None:
        """Remove positions `start` up to `stop` from `sequence`; by default, all of them."""
        if not llama_cpp.llama_memory_seq_rm(self._memory, sequence, start, stop):
            raise AgentError(
                f"{self.path}: llama.cpp cannot remove positions from this decoder's cache; "
                "export the bundle again"
            )

    def shift(self, sequence: int, start: int, by: int) -> None:
        """Add `by` to every position of `sequence` from `start` on."""
        llama_cpp.llama_memory_seq_add(self._memory, sequence, start, -1, by)
