"""Bindings for the parts of ggml that llama-cpp-python lacks: quantisers and GPU memory."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType

from edge_agent.arrays import Array, Floats

_DEDICATED_GPU = 1  # GGML_BACKEND_DEVICE_TYPE_GPU


@cache
def _library() -> ctypes.CDLL:
    # Looked up through libllama, to get the very ggml that it links.
    return ctypes.CDLL(str(Path(llama_cpp.llama_cpp._lib._name)))


def free_gpu_memory() -> int | None:
    """Return the GPU's free memory in bytes, or None if no GPU has memory of its own."""
    find = _library().ggml_backend_dev_by_type
    find.restype = ctypes.c_void_p
    if not (device := find(_DEDICATED_GPU)):
        return None
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    pointers = ctypes.c_void_p(device), ctypes.byref(free), ctypes.byref(total)
    _library().ggml_backend_dev_memory(*pointers)
    return free.value


@cache
def _quantise_chunk() -> Any:
    function = _library().ggml_quantize_chunk
    pointer, count = ctypes.c_void_p, ctypes.c_int64
    function.argtypes = [ctypes.c_int, pointer, pointer, count, count, count, pointer]
    function.restype = ctypes.c_size_t
    return function


def row_bytes(columns: int, kind: GGMLQuantizationType) -> int:
    """Return the size in bytes of a row of `columns` values, quantised as `kind`."""
    block, size = GGML_QUANT_SIZES[kind]
    return columns // block * size


def quantise_rows(rows: Floats, kind: GGMLQuantizationType) -> Array:
    """Return `rows` quantised and packed as GGUF stores them. The GIL is released meanwhile."""
    rows = np.ascontiguousarray(rows, np.float32)
    count, columns = rows.shape
    packed = np.empty((count, row_bytes(columns, kind)), np.uint8)
    _quantise_chunk()(int(kind), rows.ctypes.data, packed.ctypes.data, 0, count, columns, None)
    return packed
