"""Stands in for cuda.bindings.runtime, and is stricter than it.

Work on a stream happens only when the stream is synchronised, fresh memory holds NaN, and misuse
that CUDA would punish now and then always fails. Public names are the real module's (bindings.py).
"""

import ctypes as _ctypes
import enum as _enum
import itertools as _itertools
import types as _types


class cudaError_t(_enum.IntEnum):
    cudaSuccess = 0
    cudaErrorMemoryAllocation = 2
    cudaErrorNoDevice = 100
    cudaErrorStreamCaptureInvalidated = 901


class cudaMemcpyKind(_enum.IntEnum):
    cudaMemcpyHostToDevice = 1
    cudaMemcpyDeviceToHost = 2
    cudaMemcpyDeviceToDevice = 3


class cudaStreamCaptureMode(_enum.IntEnum):
    cudaStreamCaptureModeThreadLocal = 1


cudaStreamNonBlocking = 1
_OK = cudaError_t.cudaSuccess


class _Stream:
    def __init__(self, handle):
        self.handle, self.queue, self.captured, self.spoilt = handle, [], None, False

    def __int__(self):
        return self.handle

    def add(self, work):
        (self.queue if self.captured is None else self.captured).append(work)


class _Card:
    """The GPU's state, its faults, and a record of what was done to it."""

    def __init__(self):
        self.name, self.multiprocessors, self.present, self.full = b"Orin", 8, True, False
        self.pinned, self.device, self.streams, self.graphs = {}, {}, {}, []
        self.handles = _itertools.count(7)
        self.allocations = self.launches = self.enqueues = 0
        self.last_error = _OK
        self.builds = []  # the timings that each began with
        self.capturable, self.workspace_needed, self.loads = True, 0, True
        self.distort = lambda output: output  # stands for a bad kernel
        self.on_build = lambda: None

    def allocate(self, pool, size):
        assert all(s.captured is None for s in self.streams.values()), "allocation in a capture"
        if self.full:
            return cudaError_t.cudaErrorMemoryAllocation, None
        block = _ctypes.create_string_buffer(b"\xff" * size, size)
        pool[_ctypes.addressof(block)] = block
        self.allocations += 1
        return _OK, _ctypes.addressof(block)


_card = _Card()


def cudaGetDeviceProperties(device):
    if not _card.present:
        return cudaError_t.cudaErrorNoDevice, None
    sizes = {"major": 8, "minor": 7, "multiProcessorCount": _card.multiprocessors}
    return _OK, _types.SimpleNamespace(name=_card.name, **sizes)


def cudaMalloc(size):
    return _card.allocate(_card.device, size)


def cudaMallocHost(size):
    return _card.allocate(_card.pinned, size)


# What an earlier test made may be collected during a later one, on another card.
def cudaFree(devPtr):
    assert devPtr not in _card.pinned
    _card.device.pop(devPtr, None)
    return (_OK,)


def cudaFreeHost(ptr):
    assert ptr not in _card.device
    _card.pinned.pop(ptr, None)
    return (_OK,)


def cudaStreamCreateWithFlags(flags):
    assert flags == cudaStreamNonBlocking
    stream = _Stream(next(_card.handles))
    _card.streams[stream.handle] = stream
    return _OK, stream


def cudaStreamDestroy(stream):
    if _card.streams.get(stream.handle) is stream:
        del _card.streams[stream.handle]
    return (_OK,)


def cudaMemcpyAsync(dst, src, count, kind, stream):
    up = kind is cudaMemcpyKind.cudaMemcpyHostToDevice
    host, device = (src, dst) if up else (dst, src)
    other = _card.device if kind is cudaMemcpyKind.cudaMemcpyDeviceToDevice else _card.pinned
    assert host in other, "the host's side of a copy is not pinned"
    assert len(_card.device[device]) == len(other[host]) == count
    stream.add(lambda: _ctypes.memmove(dst, src, count))
    return (_OK,)


def cudaStreamSynchronize(stream):
    assert stream.captured is None, "synchronising in a capture"
    work, stream.queue = stream.queue, []
    for step in work:
        step()
    return (_OK,)


def cudaStreamBeginCapture(stream, mode):
    assert isinstance(mode, cudaStreamCaptureMode) and stream.captured is None
    stream.captured = []
    return (_OK,)


def cudaStreamEndCapture(stream):
    assert stream.captured is not None, "no capture has begun"
    work, stream.captured = stream.captured, None
    if stream.spoilt:
        stream.spoilt, _card.last_error = False, cudaError_t.cudaErrorStreamCaptureInvalidated
        return _card.last_error, None
    _card.graphs.append(graph := _types.SimpleNamespace(work=work, ready=False))
    return _OK, graph


def cudaGraphInstantiate(graph, flags):
    assert flags == 0 and not graph.ready
    _card.graphs.append(ready := _types.SimpleNamespace(work=graph.work, ready=True))
    return _OK, ready


def cudaGraphLaunch(graphExec, stream):
    assert graphExec.ready and any(graphExec is graph for graph in _card.graphs)
    _card.launches += 1
    stream.queue += graphExec.work
    return (_OK,)


def _forget(graph, ready):
    assert graph.ready is ready
    _card.graphs = [other for other in _card.graphs if other is not graph]
    return (_OK,)


def cudaGraphDestroy(graph):
    return _forget(graph, False)


def cudaGraphExecDestroy(graphExec):
    return _forget(graphExec, True)


def cudaGetLastError():
    error, _card.last_error = _card.last_error, _OK
    return (error,)
