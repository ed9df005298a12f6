"""llama.cpp's low-level API: vectors in, hidden states and logits out.

Asked for embeddings, llama.cpp computes the logits of every position in a batch. So a bundle's
output matrix ends with an identity block, and the hidden state arrives as the tail of the logits,
for the wanted positions only.
"""

import ctypes
import os
import weakref
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import llama_cpp
import numpy as np

from edge_agent.arrays import Floats
from edge_agent.errors import AgentError

LARGEST_BATCH = 320  # a frame and a question fit; longer text is cut into batches
MOST_OUTPUTS = 16  # for one batch; llama.cpp reserves a row of logits for each
_LOG_ERROR = 4  # GGML_LOG_LEVEL_ERROR
_errors: deque[str] = deque(maxlen=3)


def _keep_errors(level: int, text: bytes, _: ctypes.c_void_p) -> None:
    if level == _LOG_ERROR:
        _errors.append(" ".join(text.decode(errors="replace").split()))


_log_callback = llama_cpp.llama_log_callback(_keep_errors)
llama_cpp.llama_log_set(_log_callback, ctypes.c_void_p())
llama_cpp.llama_backend_init()


def _cause() -> str:
    cause = _errors[0] if _errors else "it gave no reason"
    _errors.clear()
    return cause


def has_cuda() -> bool:
    return bool(llama_cpp.llama_supports_gpu_offload())


@dataclass(frozen=True)
class Output:
    """One row for each position that was asked for."""

    logits: Floats
    hidden: Floats


def _free(
    context: llama_cpp.llama_context_p,
    model: llama_cpp.llama_model_p,
    batch: llama_cpp.llama_batch,
) -> None:
    llama_cpp.llama_batch_free(batch)
    llama_cpp.llama_free(context)
    llama_cpp.llama_model_free(model)


class Decoder:
    """One sequence, whose cache lasts from call to call. Use it from one thread at a time."""

    def __init__(
        self,
        path: Path,
        *,
        capacity: int,
        device: str = "cpu",
        threads: int = 1,
        exact: bool = False,
    ) -> None:
        """`exact` keeps the cache and attention in float32, to match a reference closely."""
        if device == "cuda" and not has_cuda():
            raise AgentError(
                f"{path}: llama.cpp finds no GPU; run `make setup` where CUDA works, "
                "or set model.decoder_device to cpu"
            )
        _errors.clear()
        loading = llama_cpp.llama_model_default_params()
        loading.n_gpu_layers = -1 if device == "cuda" else 0
        # Weights get repacked or uploaded, and a mapped original would stay resident beside them.
        loading.load_mode = llama_cpp.LLAMA_LOAD_MODE_NONE
        model = llama_cpp.llama_model_load_from_file(os.fsencode(path), loading)
        if not model:
            raise AgentError(
                f"{path}: llama.cpp cannot load it ({_cause()}); "
                "check the free memory, or export the bundle again"
            )
        running = llama_cpp.llama_context_default_params()
        running.n_ctx = capacity
        running.n_batch = running.n_ubatch = LARGEST_BATCH
        running.n_outputs_max = MOST_OUTPUTS
        running.n_threads = running.n_threads_batch = threads
        running.op_offload = running.offload_kqv = device == "cuda"
        if exact:
            running.type_k = running.type_v = llama_cpp.GGML_TYPE_F32
            running.flash_attn_type = llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED
        context = llama_cpp.llama_init_from_model(model, running)
        if not context:
            llama_cpp.llama_model_free(model)
            raise AgentError(
                f"{path}: llama.cpp cannot make a cache of {capacity} positions ({_cause()}); "
                "lower model.context"
            )
        self.width: int = llama_cpp.llama_model_n_embd(model)
        self.capacity = capacity
        self.length = 0
        self.backend = f"llama.cpp {device}"
        self._path = path
        self._context = context
        self._memory = llama_cpp.llama_get_memory(context)
        self._row = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
        self._batch = batch = llama_cpp.llama_batch_init(LARGEST_BATCH, self.width, 1)
        for index in range(LARGEST_BATCH):
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = 0
        self._vectors = np.ctypeslib.as_array(batch.embd, (LARGEST_BATCH, self.width))
        self._positions = np.ctypeslib.as_array(batch.pos, (LARGEST_BATCH,))
        self._wanted = np.ctypeslib.as_array(batch.logits, (LARGEST_BATCH,))
        # Not at exit: a worker thread may still be inside llama.cpp then.
        weakref.finalize(self, _free, context, model, batch).atexit = False

    def evaluate(self, vectors: Floats, wanted: Sequence[int] = (-1,)) -> Output:
        """Append `vectors` to the sequence. `wanted` indexes them, and the result follows it."""
        if self.length + len(vectors) > self.capacity:
            raise AgentError(
                f"{self._path}: {self.length + len(vectors)} positions do not fit in a cache of "
                f"{self.capacity}; raise model.context"
            )
        indices = [range(len(vectors))[index] for index in wanted]
        rows = np.empty((len(indices), self._row), np.float32)
        start = 0
        while start < len(vectors):
            ahead = sorted({index for index in indices if index >= start})
            stop = min(start + LARGEST_BATCH, len(vectors), *ahead[MOST_OUTPUTS:])
            self._decode(vectors[start:stop], [index - start for index in ahead if index < stop])
            for row, index in zip(rows, indices, strict=True):
                if start <= index < stop:
                    source = llama_cpp.llama_get_logits_ith(self._context, index - start)
                    ctypes.memmove(row.ctypes.data, source, row.nbytes)
            start = stop
        return Output(logits=rows[:, : -self.width], hidden=rows[:, -self.width :])

    def _decode(self, vectors: Floats, wanted: list[int]) -> None:
        count = len(vectors)
        self._batch.n_tokens = count
        self._vectors[:count] = vectors
        self._positions[:count] = np.arange(self.length, self.length + count)
        self._wanted[:count] = 0
        self._wanted[wanted] = 1
        if status := llama_cpp.llama_decode(self._context, self._batch):
            raise AgentError(
                f"{self._path}: llama.cpp failed with status {status} ({_cause()}); "
                "check the free memory"
            )
        self.length += count

    def remove(self, start: int, stop: int) -> None:
        """Drop positions from the cache. Later ones move down, and are not evaluated again."""
        llama_cpp.llama_memory_seq_rm(self._memory, 0, start, stop)
        if stop < self.length:
            llama_cpp.llama_memory_seq_add(self._memory, 0, stop, -1, start - stop)
        self.length -= stop - start
