"""Runs a decoder through llama.cpp's low-level API: embeddings in, hidden states and logits out.

Asked for embeddings, llama.cpp computes the logits of every position in a batch. So a bundle's
output matrix ends with an identity block, and the hidden state arrives as the tail of the logits,
for the wanted positions only.
"""

import os
from functools import cached_property
from pathlib import Path

import llama_cpp

from edge_agent.backends.llama_batch import Call
from edge_agent.backends.llama_sequence import LONGEST_REPLACED, SEQUENCES, KVSequence
from edge_agent.backends.llama_session import Session, Weights, clear_errors, last_error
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


def has_cuda() -> bool:
    return bool(llama_cpp.llama_supports_gpu_offload())


class Decoder(KVSequence):
    """A loaded decoder and its main sequence. Use it from one thread at a time."""

    def __init__(
        self,
        path: Path,
        *,
        capacity: int,
        side_capacity: int = 0,
        device: str = "cpu",
        threads: int = 1,
        exact: bool = False,
        batch: int = LARGEST_BATCH,
        flash_attention: bool | None = None,
        cache: str = "f16",
    ) -> None:
        """Load the GGUF file at `path`, with a KV cache of `capacity` main positions.

        `exact` keeps the cache and attention in float32, to match a reference closely.
        """
        if device == "cuda" and not has_cuda():
            raise AgentError(
                f"{path}: llama.cpp finds no GPU; run `make setup` where CUDA works, "
                "or set model.decoder_device to cpu"
            )
        clear_errors()
        loading = llama_cpp.llama_model_default_params()
        loading.n_gpu_layers = -1 if device == "cuda" else 0
        # Weights get repacked or uploaded, and a mapped original would stay resident beside them.
        loading.load_mode = llama_cpp.LLAMA_LOAD_MODE_NONE
        model = llama_cpp.llama_model_load_from_file(os.fsencode(path), loading)
        if not model:
            raise AgentError(
                f"{path}: llama.cpp cannot load it ({last_error()}); "
                "check the free memory, or export the bundle again"
            )
        self._weights, self._side_capacity = Weights(path, model), side_capacity
        running = self._running = llama_cpp.llama_context_default_params()
        running.n_batch = running.n_ubatch = batch
        running.n_outputs_max = running.n_seq_max = SEQUENCES
        running.kv_unified = True  # so that branches share the cache, and do not divide it
        running.n_threads = running.n_threads_batch = threads
        running.op_offload = running.offload_kqv = device == "cuda"
        if exact:
            cache, flash_attention = "f32", False
        running.type_k = running.type_v = _CACHE_TYPES[cache]
        running.flash_attn_type = _FLASH_ATTENTION[flash_attention]
        super().__init__(self._open(capacity), capacity)
        self.width, self.backend = self.session.width, f"llama.cpp {device}"

    @cached_property
    def side(self) -> KVSequence:
        """A second sequence on the same weights, with a cache that is made on first use.

        In a shared cache, its cells would be placed round the main sequence's. Attention would then
        sum in another order, and 8-bit arithmetic turns that rounding into 0.03 of a score.
        """
        return KVSequence(self._open(self._side_capacity), self._side_capacity)

    @property
    def last_call(self) -> tuple[KVSequence, Call]:
        """The latest `evaluate` call and the sequence it ran on, for the profiler to repeat."""
        sequences = (self, self.side) if "side" in vars(self) else (self,)
        calls = {each.called[0]: (each, each.called[1]) for each in sequences if each.called}
        return calls[max(calls)]

    def _open(self, capacity: int) -> Session:
        running, path = self._running, self._weights.path
        running.n_ctx = capacity + (self._side_capacity and LONGEST_REPLACED)
        if not (context := llama_cpp.llama_init_from_model(self._weights.model, running)):
            quantised = running.type_k == _CACHE_TYPES["q8_0"]
            other = ", or set model.cache_precision to f16" if quantised else ""
            raise AgentError(
                f"{path}: llama.cpp cannot make a cache of {capacity} positions ({last_error()}); "
                f"lower model.context{other}"
            )
        return Session(self._weights, context, running.n_batch)
