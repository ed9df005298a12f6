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
from edge_agent.backends.llama_batch import MOST_OUTPUTS, Call, Layout
from edge_agent.errors import AgentError

LARGEST_BATCH = 320  # a frame and a question fit; longer text is cut into batches
_CACHE_TYPES = {
    "f32": llama_cpp.GGML_TYPE_F32,
    "f16": llama_cpp.GGML_TYPE_F16,
    "q8_0": llama_cpp.GGML_TYPE_Q8_0,
}
_FLASH_ATTENTION = {
    None: llama_cpp.LLAMA_FLASH_ATTN_TYPE_AUTO,
    True: llama_cpp.LLAMA_FLASH_ATTN_TYPE_ENABLED,
    False: llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED,
}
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


def _free(context: llama_cpp.llama_context_p, model: llama_cpp.llama_model_p) -> None:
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
        batch: int = LARGEST_BATCH,
        flash_attention: bool | None = None,
        cache: str = "f16",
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
        running.n_batch = running.n_ubatch = batch
        running.n_outputs_max = running.n_seq_max = MOST_OUTPUTS
        running.kv_unified = True  # so that branches share the cache, and do not divide it
        running.n_threads = running.n_threads_batch = threads
        running.op_offload = running.offload_kqv = device == "cuda"
        if exact:
            cache, flash_attention = "f32", False
        running.type_k = running.type_v = _CACHE_TYPES[cache]
        running.flash_attn_type = _FLASH_ATTENTION[flash_attention]
        context = llama_cpp.llama_init_from_model(model, running)
        if not context:
            llama_cpp.llama_model_free(model)
            other = ", or set model.cache_precision to f16" if cache == "q8_0" else ""
            raise AgentError(
                f"{path}: llama.cpp cannot make a cache of {capacity} positions ({_cause()}); "
                f"lower model.context{other}"
            )
        self.width: int = llama_cpp.llama_model_n_embd(model)
        self.capacity = capacity
        self.length = 0
        self.backend = f"llama.cpp {device}"
        self._path = path
        self._context = context
        self._memory = llama_cpp.llama_get_memory(context)
        self._row = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))
        self._batch = batch
        self.last_call: Call | None = None  # for the profiler to make again
        # Not at exit: a worker thread may still be inside llama.cpp then.
        weakref.finalize(self, _free, context, model).atexit = False

    def evaluate(
        self, vectors: Floats, wanted: Sequence[int] = (-1,), branches: Sequence[Floats] = ()
    ) -> Output:
        """Append `vectors` to the sequence. `wanted` indexes them, and the result follows it.

        Each of up to MOST_OUTPUTS `branches` is evaluated in the same pass, as if it alone came
        next, and is then forgotten. Their last positions end the result.
        """
        call = self.last_call = Call(self.length, vectors, wanted, branches)
        if self.length + call.size > self.capacity:
            raise AgentError(
                f"{self._path}: {self.length + call.size} positions do not fit in a cache of "
                f"{self.capacity}; raise model.context"
            )
        if len(branches) > MOST_OUTPUTS or any(
            v.shape[1:] != (self.width,) for v in (vectors, *branches)
        ):
            raise ValueError("too many branches, or vectors of the wrong width")
        try:
            for sequence in range(
                1, len(branches)
            ):  # this marks the cache's cells, and copies none
                llama_cpp.llama_memory_seq_cp(self._memory, 0, sequence, -1, -1)
            rows = self._rows(Layout(call))
            self.length += len(vectors)
        finally:  # the branches leave, and so does whatever a failed call wrote
            llama_cpp.llama_memory_seq_rm(self._memory, 0, self.length, -1)
            for sequence in range(1, len(branches)):
                llama_cpp.llama_memory_seq_rm(self._memory, sequence, -1, -1)
        return Output(logits=rows[:, : -self.width], hidden=rows[:, -self.width :])

    def _rows(self, layout: Layout) -> Floats:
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
                f"{self._path}: llama.cpp failed with status {status} ({_cause()}); "
                "check the free memory"
            )

    def remove(self, start: int, stop: int) -> None:
        """Drop positions from the cache. Later ones move down, and are not evaluated again."""
        llama_cpp.llama_memory_seq_rm(self._memory, 0, start, stop)
        if stop < self.length:
            llama_cpp.llama_memory_seq_add(self._memory, 0, stop, -1, start - stop)
        self.length -= stop - start
