"""Writes a decoder as GGUF, and its embedding table, a slice of rows at a time."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind

from edge_agent.arrays import Array, Floats
from edge_agent.backends.ggml import quantise_rows, row_bytes
from edge_agent.export.checkpoint import Tensors
from edge_agent.export.decoder import DecoderShape

Quant = Literal["f32", "f16", "q8_0", "q4_k_m"]

_SLICE = 1 << 24  # values read at once
_FILE_TYPES = {
    "f32": gguf.LlamaFileType.ALL_F32,
    "f16": gguf.LlamaFileType.MOSTLY_F16,
    "q8_0": gguf.LlamaFileType.MOSTLY_Q8_0,
    "q4_k_m": gguf.LlamaFileType.MOSTLY_Q4_K_M,
}
_NAMES = {
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}
# llama.cpp uses this as the output matrix when there is no other. It never looks a token up in it.
_OUTPUT = "token_embd.weight"


@dataclass(frozen=True)
class _Planned:
    name: str
    source: str
    shape: tuple[int, ...]
    kind: Kind

    @property
    def size(self) -> int:
        return math.prod(self.shape[:-1]) * row_bytes(self.shape[-1], self.kind)


def _kind(quant: Quant, shape: tuple[int, ...], sensitive: bool) -> Kind:
    if quant == "f32" or len(shape) == 1:
        return Kind.F32
    if quant == "f16" or shape[-1] % 32:
        return Kind.F16
    if quant == "q8_0":
        return Kind.Q8_0
    if shape[-1] % 256:  # too narrow for the K formats' blocks
        return Kind.Q8_0 if sensitive else Kind.Q5_0
    return Kind.Q6_K if sensitive else Kind.Q4_K


def _plan(shape: DecoderShape, quant: Quant) -> list[_Planned]:
    # The output matrix also carries the hidden state (backends/llama.py). On a CPU, K formats round
    # their input in blocks of 256, where one outlier would blur the rest; Q8_0's blocks hold 32.
    output = (shape.tokens + shape.width, shape.width)
    output_kind = _kind("q8_0" if quant == "q4_k_m" else quant, output, sensitive=True)
    plan = [
        _Planned(_OUTPUT, shape.output, output, output_kind),
        _Planned("output_norm.weight", f"{shape.prefix}norm.weight", (shape.width,), Kind.F32),
    ]
    edge = shape.layers // 8
    for layer in range(shape.layers):
        # Q4_K_M's mix: more bits in the first and last eighth, and in every third layer between.
        favoured = not edge <= layer < 7 * shape.layers // 8 or (layer - edge) % 3 == 2
        for name, size in shape.layer_tensors().items():
            module, _, part = name.rpartition(".")
            kind = _kind(quant, size, favoured and _NAMES[module] in ("attn_v", "ffn_down"))
            source = f"{shape.prefix}layers.{layer}.{name}"
            plan.append(_Planned(f"blk.{layer}.{_NAMES[module]}.{part}", source, size, kind))
    return plan


def decoder_size(shape: DecoderShape, quant: Quant) -> int:
    """Return the size in bytes of the decoder's tensors at `quant`."""
    return sum(tensor.size for tensor in _plan(shape, quant))


def _slices(tensors: Tensors, name: str, rows: int, columns: int, keep: int) -> Iterator[Floats]:
    step = max(1, _SLICE // columns)
    for start in range(0, keep, step):
        yield tensors.read(name, rows, columns, rows=range(start, min(start + step, keep)))


def _values(tensors: Tensors, shape: DecoderShape, tensor: _Planned) -> Iterator[Floats]:
    if tensor.name == _OUTPUT:
        yield from _slices(tensors, tensor.source, shape.rows, shape.width, shape.tokens)
        yield np.eye(shape.width, dtype=np.float32)
    elif len(tensor.shape) == 1:
        yield tensors.read(tensor.source, *tensor.shape)[None]
    elif shape.architecture == "llama" and tensor.name.endswith(("_q.weight", "_k.weight")):
        # llama.cpp's Llama rotates neighbouring components, where Transformers pairs two halves.
        halves = tensors.read(tensor.source, *tensor.shape)
        halves = halves.reshape(-1, 2, shape.head_size // 2, shape.width)
        yield halves.swapaxes(1, 2).reshape(tensor.shape)
    else:
        rows, columns = tensor.shape
        yield from _slices(tensors, tensor.source, rows, columns, rows)


def _write_header(path: Path, shape: DecoderShape, quant: Quant, plan: list[_Planned]) -> None:
    writer = gguf.GGUFWriter(path, shape.architecture)
    writer.add_file_type(_FILE_TYPES[quant])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(shape.positions)
    writer.add_embedding_length(shape.width)
    writer.add_feed_forward_length(shape.inner)
    writer.add_block_count(shape.layers)
    writer.add_head_count(shape.heads)
    writer.add_head_count_kv(shape.kv_heads)
    writer.add_layer_norm_rms_eps(shape.epsilon)
    writer.add_rope_freq_base(shape.rope_theta)
    writer.add_rope_dimension_count(shape.head_size)
    writer.add_vocab_size(shape.tokens + shape.width)
    writer.add_tokenizer_model("none")
    for tensor in plan:
        writer.add_tensor_info(
            tensor.name, tensor.shape, np.dtype(np.float32), tensor.size, tensor.kind
        )
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
    finally:
        writer.close()


def write_decoder(
    path: Path,
    tensors: Tensors,
    shape: DecoderShape,
    quant: Quant,
    *,
    threads: int,
    advance: Callable[[int], object],
) -> None:
    """Write the decoder to `path` as GGUF, quantised to `quant`.

    `advance` is called with the bytes of each write, which add up to `decoder_size`.
    """
    plan = _plan(shape, quant)
    _write_header(path, shape, quant, plan)
    with path.open("ab") as file, ThreadPoolExecutor(threads) as pool:
        for tensor in plan:
            file.write(bytes(-file.tell() % gguf.GGUF_DEFAULT_ALIGNMENT))
            for values in _values(tensors, shape, tensor):
                shares = np.array_split(values, min(threads, len(values)))
                for packed in pool.map(quantise_rows, shares, [tensor.kind] * len(shares)):
                    advance(file.write(packed.data))
        file.write(bytes(-file.tell() % gguf.GGUF_DEFAULT_ALIGNMENT))


def embedding_type(quant: Quant) -> np.dtype[np.generic]:
    return np.dtype(np.float32 if quant == "f32" else np.float16)


def write_embeddings(path: Path, tensors: Tensors, shape: DecoderShape, quant: Quant) -> None:
    """Write the token embedding table as a .npy file, which is memory-mapped at run time."""
    stored = embedding_type(quant)
    header = {"descr": stored.str, "fortran_order": False, "shape": (shape.tokens, shape.width)}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for values in _slices(tensors, shape.embedding, shape.rows, shape.width, shape.tokens):
            rows: Array = values.astype(stored)
            file.write(rows.data)
