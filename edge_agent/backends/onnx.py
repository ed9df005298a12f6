"""Runs graphs with ONNX Runtime on the requested device, and never falls back to another."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import

import numpy as np
import onnxruntime as ort

from edge_agent.arrays import Array, Floats
from edge_agent.backends.patches import NEXT, PLACES, PatchRunner, Patchwise
from edge_agent.backends.runner import Runner
from edge_agent.errors import AgentError, brief

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_FATAL_ONLY = 4  # errors reach us as exceptions; logging them too would double each one
_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"


def has_cuda() -> bool:
    return _PROVIDERS["cuda"] in ort.get_available_providers()


@cache
def _share_an_arena() -> None:
    """Register one CPU memory arena for all stages, which can share it as they run in turn."""
    memory = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg({"arena_extend_strategy": 1}))


def _open(path: Path, device: str, threads: int, stage: bytes | None = None) -> Any:
    """Open a session for the graph at `path`, or for a `stage` that was made from it."""
    if device == "cuda" and not has_cuda():
        raise AgentError(
            f"{path}: this ONNX Runtime has no CUDA provider; "
            "replace it with onnxruntime-gpu, or set model.encoder_device to cpu"
        )
    options = ort.SessionOptions()
    options.log_severity_level = _FATAL_ONLY
    options.intra_op_num_threads = threads
    # Idle workers would go on spinning, on the cores that the decoder needs next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if stage is not None:
        _share_an_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry(_WEIGHTS_FOLDER, str(path.absolute().parent))
        options.enable_mem_pattern = False  # it would keep a block for each count of patches
    provider = _PROVIDERS[device]
    try:
        session = ort.InferenceSession(
            stage or str(path), options, providers=[provider], enable_fallback=False
        )
    except Exception as error:  # its exceptions share no narrower base
        raise AgentError(
            f"{path}: ONNX Runtime cannot load it on {device} ({brief(error)}); "
            "check the free memory, or export the bundle again"
        ) from error
    session.disable_fallback()
    if session.get_providers()[0] != provider:
        raise AgentError(
            f"{path}: ONNX Runtime could not start CUDA; check the driver and cuDNN, "
            "or set model.encoder_device to cpu"
        )
    return session


@contextmanager
def _running(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise AgentError(
            f"{path}: ONNX Runtime failed ({brief(error)}); check the free memory"
        ) from error


class OnnxModel(Runner):
    """An ONNX graph, run by ONNX Runtime."""

    def __init__(self, path: Path, device: str = "cpu", threads: int = 1) -> None:
        self._session = _open(path, device, threads)
        self.path = path
        self._inputs = [item.name for item in self._session.get_inputs()]
        self.input_shapes = [item.shape for item in self._session.get_inputs()]
        self.outputs: list[str] = [item.name for item in self._session.get_outputs()]
        self.backend = f"onnxruntime {device}"

    def run(self, *inputs: Floats) -> list[Floats]:
        with _running(self.path):
            return list(self._session.run(None, dict(zip(self._inputs, inputs, strict=True))))


class OnnxPatches(PatchRunner):
    """A patchwise vision encoder, run stage by stage by ONNX Runtime.

    Each state tensor is bound as both an input and an output, so it is updated in place.
    """

    def __init__(self, path: Path, patchwise: Patchwise, device: str, threads: int) -> None:
        layout, stages = patchwise.layout, patchwise.stages
        self.path, self.layout, self.backend = path, layout, f"onnxruntime {device}"
        self.input_shapes = [[1, 3, *[layout.side * layout.patch] * 2]]
        self._stages = [(stage, _open(path, device, threads, stage.model)) for stage in stages]
        with _running(path):
            self._states = {
                name: ort.OrtValue.ortvalue_from_numpy(np.zeros(shape, stage.state_type), device)
                for stage in stages
                for name, shape in stage.states.items()
            }

    def update(self, pixels: Floats, patches: Array, between: Callable[[], None]) -> list[Floats]:
        places, values = self.layout.places(patches), [pixels]
        for index, (stage, session) in enumerate(self._stages):
            if index:
                between()
            with _running(self.path):
                binding = session.io_binding()
                binding.bind_cpu_input(PLACES, places)
                binding.bind_cpu_input(stage.takes, values[0])
                for name in stage.gives:
                    binding.bind_output(name, "cpu")
                for name in stage.states:
                    binding.bind_ortvalue_input(name, self._states[name])
                    binding.bind_ortvalue_output(NEXT + name, self._states[name])
                session.run_with_iobinding(binding)
                given = binding.get_outputs()[: len(stage.gives)]
                values = [value.numpy().copy() for value in given]
        return values
