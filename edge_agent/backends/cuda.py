"""The CUDA calls that a TensorRT engine needs: a stream, host/device buffers and CUDA graphs."""

import ctypes
import importlib
import math
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from edge_agent.arrays import Array
from edge_agent.errors import AgentError, brief

_Undo = list[tuple[Callable[[Any], object], Any]]


def _runtime() -> Any:
    try:
        return importlib.import_module("cuda.bindings.runtime")
    except ImportError as error:
        raise AgentError(
            f"cuda-bindings cannot be imported ({brief(error)}); run `make setup` where CUDA "
            "works, or choose `--profile cpu`"
        ) from error


def _checked(doing: str, result: Sequence[Any]) -> Any:
    """Return the value, if any, of a CUDA call's (status, value) result. Raise on failure."""
    status = result[0]
    if int(status):
        remedy = (
            "close other programs that use the GPU, or choose a smaller model"
            if "MemoryAllocation" in status.name
            else "check the driver, and that this user is in the video and render groups"
        )
        raise AgentError(f"CUDA failed to {doing} ({status.name}); {remedy}")
    return result[1] if len(result) > 1 else None


def describe_gpu() -> str:
    """Describe the GPU in enough detail to tell whether an engine was tuned for it."""
    gpu = _checked("find a GPU", _runtime().cudaGetDeviceProperties(0))
    name = gpu.name.partition(b"\0")[0].decode(errors="replace")
    # Every Orin calls itself "Orin", and a power mode can switch multiprocessors off.
    return f"{name}, capability {gpu.major}.{gpu.minor}, {gpu.multiProcessorCount} multiprocessors"


@dataclass(frozen=True)
class Buffer:
    """A pinned host array, and the address of a GPU allocation of the same size."""

    host: Array
    device: int


def _release(undo: _Undo) -> None:
    for free, handle in reversed(undo):
        free(handle)


class CudaStream:
    """A CUDA stream that owns its allocations and graphs, and frees them when it is collected."""

    def __init__(self) -> None:
        self._cuda = cuda = _runtime()
        self._undo: _Undo = []
        # Not at exit: a worker thread may still be inside CUDA then.
        weakref.finalize(self, _release, self._undo).atexit = False
        # Non-blocking, or it would wait for whatever else uses the default stream.
        created = cuda.cudaStreamCreateWithFlags(cuda.cudaStreamNonBlocking)
        self._stream = self._own(cuda.cudaStreamDestroy, _checked("make a stream", created))
        self.handle = int(self._stream)

    def _own(self, free: Callable[[Any], object], handle: Any) -> Any:
        self._undo.append((free, handle))
        return handle

    def allocate(self, size: int) -> int:
        """Allocate `size` bytes on the GPU and return their address."""
        cuda = self._cuda
        return int(self._own(cuda.cudaFree, _checked("allocate memory", cuda.cudaMalloc(size))))

    def buffer(self, shape: Sequence[int], kind: DTypeLike = np.float32) -> Buffer:
        """Allocate a zeroed, pinned host array and as many bytes on the GPU."""
        cuda, size = self._cuda, math.prod(shape) * np.dtype(kind).itemsize
        pinned = self._own(cuda.cudaFreeHost, _checked("pin memory", cuda.cudaMallocHost(size)))
        host = np.ctypeslib.as_array((ctypes.c_byte * size).from_address(int(pinned))).view(kind)
        host[:] = 0
        return Buffer(host.reshape(shape), self.allocate(size))

    def _copy(self, target: int, source: int, size: int, kind: Any) -> None:
        _checked("copy", self._cuda.cudaMemcpyAsync(target, source, size, kind, self._stream))

    def upload(self, buffer: Buffer) -> None:
        kind = self._cuda.cudaMemcpyKind.cudaMemcpyHostToDevice
        self._copy(buffer.device, buffer.host.ctypes.data, buffer.host.nbytes, kind)

    def download(self, buffer: Buffer) -> None:
        kind = self._cuda.cudaMemcpyKind.cudaMemcpyDeviceToHost
        self._copy(buffer.host.ctypes.data, buffer.device, buffer.host.nbytes, kind)

    def copy_on_device(self, target: int, source: int, size: int) -> None:
        self._copy(target, source, size, self._cuda.cudaMemcpyKind.cudaMemcpyDeviceToDevice)

    def wait(self) -> None:
        """Block until all the work queued on the stream has finished."""
        _checked("finish its work", self._cuda.cudaStreamSynchronize(self._stream))

    def capture(self, enqueue: Callable[[], None]) -> Any:
        """Capture the work of `enqueue` as a CUDA graph for `replay`. Return None if that fails."""
        cuda, whole = self._cuda, False
        # In the global mode, an allocation by llama.cpp on another thread would spoil the capture.
        mode = cuda.cudaStreamCaptureMode.cudaStreamCaptureModeThreadLocal
        _checked("begin a capture", cuda.cudaStreamBeginCapture(self._stream, mode))
        with suppress(AgentError):
            enqueue()
            whole = True
        status, graph = cuda.cudaStreamEndCapture(self._stream)
        if int(status):
            cuda.cudaGetLastError()  # or the next launch would be blamed for it
            return None
        self._own(cuda.cudaGraphDestroy, graph)
        if not whole:
            return None
        ready = _checked("prepare a graph", cuda.cudaGraphInstantiate(graph, 0))
        return self._own(cuda.cudaGraphExecDestroy, ready)

    def replay(self, graph: Any) -> None:
        _checked("launch a graph", self._cuda.cudaGraphLaunch(graph, self._stream))
