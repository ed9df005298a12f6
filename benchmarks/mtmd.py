"""The same checkpoint in llama.cpp's own multimodal path, at Q8_0 on the CPU."""

import ctypes
import importlib
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np

from edge_agent.arrays import Floats, Picture
from edge_agent.backends.llama import LARGEST_BATCH
from edge_agent.config import usable_cores
from edge_agent.files import cache_dir

_FENCE = "<fake_token_around_image>"


class Mtmd:
    def __init__(self, checkpoint: Path) -> None:
        folder = cache_dir() / "peers" / f"mtmd-{llama_cpp.__version__}-{checkpoint.name}"
        script = Path(__file__).with_suffix(".sh")
        subprocess.run([script, sys.executable, checkpoint.absolute(), folder], check=True)
        os.environ["MTMD_CPP_LIB"] = str(folder)
        self._mtmd: Any = importlib.import_module("llama_cpp.mtmd_cpp")
        self._silence = llama_cpp.llama_log_callback(lambda *_: None)
        self._mtmd.mtmd_helper_log_set(self._silence, None)
        loading = llama_cpp.llama_model_default_params()
        loading.n_gpu_layers = 0
        model = llama_cpp.llama_model_load_from_file(bytes(folder / "decoder.gguf"), loading)
        running = llama_cpp.llama_context_default_params()
        running.n_ctx, running.op_offload = 4096, False
        running.n_threads = running.n_threads_batch = usable_cores()
        seeing = self._mtmd.mtmd_context_params_default()
        seeing.use_gpu, seeing.print_timings, seeing.n_threads = False, False, usable_cores()
        context = model and llama_cpp.llama_init_from_model(model, running)
        self._vision = model and self._mtmd.mtmd_init_from_file(
            bytes(folder / "mmproj.gguf"), model, seeing
        )
        if not (model and context and self._vision):
            sys.exit(f"{folder}: llama.cpp cannot load its own files; delete the folder")
        self._context = context
        self._tokens = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))

    def _chunks(self, text: str, *bitmaps: Any) -> Any:
        mtmd, encoded = self._mtmd, text.encode()
        chunks, given = (
            mtmd.mtmd_input_chunks_init(),
            mtmd.mtmd_input_text(encoded, len(encoded), False, True),
        )
        pictures = (ctypes.c_void_p * len(bitmaps))(*bitmaps)
        if mtmd.mtmd_tokenize(self._vision, chunks, ctypes.byref(given), pictures, len(bitmaps)):
            sys.exit(f"mtmd cannot tokenise {text!r}")
        return chunks

    def logits(self, picture: Picture, question: str) -> Floats:
        mtmd, (height, width, _) = self._mtmd, picture.shape
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(self._context), False)
        pixels = np.ascontiguousarray(picture).ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))
        bitmap = mtmd.mtmd_bitmap_init(width, height, pixels)
        lists = (
            self._chunks(f"<|im_start|>User:{_FENCE}<global-img>"),
            self._chunks(mtmd.mtmd_default_marker().decode(), bitmap),
            self._chunks(f"{_FENCE}{question}<end_of_utterance>\nAssistant:"),
        )
        before, tiles, after = (
            [
                mtmd.mtmd_input_chunks_get(chunks, n)
                for n in range(mtmd.mtmd_input_chunks_size(chunks))
            ]
            for chunks in lists
        )
        # It always cuts a tile as well as the overview, which comes last. Only that is encoded.
        kind, image = mtmd.mtmd_input_chunk_get_type, mtmd.MTMD_INPUT_CHUNK_TYPE_IMAGE
        overview = [chunk for chunk in tiles if kind(chunk) == image][-1]
        length = ctypes.c_int32()
        for chunk in (*before, overview, *after):
            place = (length.value, 0, LARGEST_BATCH, chunk == after[-1], ctypes.byref(length))
            if mtmd.mtmd_helper_eval_chunk_single(self._vision, self._context, chunk, *place):
                sys.exit("mtmd cannot evaluate the prompt")
        for chunks in lists:
            mtmd.mtmd_input_chunks_free(chunks)
        mtmd.mtmd_bitmap_free(bitmap)
        row = llama_cpp.llama_get_logits_ith(self._context, -1)
        return np.array(np.ctypeslib.as_array(row, (self._tokens,)), np.float32)
