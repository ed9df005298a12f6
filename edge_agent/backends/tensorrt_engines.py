"""Runs TensorRT's plans as CUDA graphs. Nothing is allocated on the GPU once an engine is made."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edge_agent.arrays import Array, Floats
from edge_agent.backends.cuda import Buffer, CudaStream
from edge_agent.backends.patches import NEXT, PIXELS, PLACES, PatchRunner, Patchwise
from edge_agent.backends.runner import Runner
from edge_agent.backends.tensorrt import Unloadable, last_error, load
from edge_agent.errors import AgentError

_Copy = tuple[int, int, int]  # target GPU address, source GPU address, size in bytes


def _context(trt: Any, engine: Any, graph: Path, strategy: str) -> Any:
    context = engine.create_execution_context(
        getattr(trt.ExecutionContextAllocationStrategy, strategy)
    )
    if context is None:
        raise AgentError(
            f"{graph}: TensorRT cannot start its engine ({last_error()}); check the free memory"
        )
    return context


def _require(accepted: bool, graph: Path, what: str) -> None:
    if not accepted:
        raise Unloadable(
            f"{graph}: TensorRT refuses {what} ({last_error()}); run `edge-agent engine --rebuild`"
        )


def _float_buffer(trt: Any, engine: Any, stream: CudaStream, graph: Path, name: str) -> Buffer:
    shape = tuple(engine.get_tensor_shape(name))
    if engine.get_tensor_dtype(name) != trt.DataType.FLOAT or min(shape, default=1) < 1:
        raise Unloadable(
            f"{graph}: {name} is not float32 of a fixed shape; export the bundle again"
        )
    return stream.buffer(shape)


class _Launch:
    """One execution context's work (upload, inference, download), replayed as a CUDA graph."""

    def __init__(
        self,
        stream: CudaStream,
        context: Any,
        graph: Path,
        inputs: Mapping[str, Buffer],
        outputs: Mapping[str, Buffer],
        states: Mapping[str, _Copy],
    ) -> None:
        """Bind the buffers, run once and capture the CUDA graph.

        TensorRT cannot overwrite an input, so each new state is copied back over the old one.
        """
        self._stream, self._context, self._path = stream, context, graph
        self._inputs, self._outputs, self._states = inputs, outputs, states
        addresses = {name: buffer.device for name, buffer in {**inputs, **outputs}.items()}
        for name, (kept, new, _) in states.items():
            addresses |= {name: kept, NEXT + name: new}
        for name, address in addresses.items():
            _require(context.set_tensor_address(name, address), graph, f"the buffer for {name}")
        # The first run sets things up in ways that a capture forbids.
        self._enqueue()
        stream.wait()
        self._graph = stream.capture(self._enqueue)
        self.captured = self._graph is not None

    def _enqueue(self) -> None:
        for buffer in self._inputs.values():
            self._stream.upload(buffer)
        if not self._context.execute_async_v3(self._stream.handle):
            raise AgentError(
                f"{self._path}: TensorRT failed ({last_error()}); check the free memory"
            )
        for copy in self._states.values():
            self._stream.copy_on_device(*copy)
        for buffer in self._outputs.values():
            self._stream.download(buffer)

    def __call__(self, inputs: Sequence[Array]) -> list[Floats]:
        for buffer, values in zip(self._inputs.values(), inputs, strict=True):
            if values.shape != buffer.host.shape:  # NumPy would broadcast it
                raise AgentError(
                    f"{self._path}: takes {buffer.host.shape}, not {values.shape}; "
                    "export the bundle again"
                )
            buffer.host[...] = values
        if self._graph is None:
            self._enqueue()
        else:
            self._stream.replay(self._graph)
        self._stream.wait()
        return [buffer.host.copy() for buffer in self._outputs.values()]


def _backend(trt: Any, launches: Sequence[_Launch]) -> str:
    replayed = "" if all(launch.captured for launch in launches) else " without graph replay"
    return f"tensorrt {trt.__version__}{replayed}"


class Engine(Runner):
    """A TensorRT engine whose inputs and outputs all have fixed shapes."""

    def __init__(self, plan: bytes, graph: Path) -> None:
        trt, self._engine = load(plan, graph)
        engine, stream = self._engine, CudaStream()
        context = _context(trt, engine, graph, "STATIC")
        inputs, outputs = dict[str, Buffer](), dict[str, Buffer]()
        for name in map(engine.get_tensor_name, range(engine.num_io_tensors)):
            is_input = engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT
            (inputs if is_input else outputs)[name] = _float_buffer(
                trt, engine, stream, graph, name
            )
        self._launch = _Launch(stream, context, graph, inputs, outputs, {})
        self.path, self.backend = graph, _backend(trt, [self._launch])
        self.input_shapes = [list(buffer.host.shape) for buffer in inputs.values()]

    def run(self, *inputs: Floats) -> list[Floats]:
        return self._launch(inputs)


class PatchEngine(PatchRunner):
    """A patchwise vision encoder, run by TensorRT.

    Each patch count has its own execution context and CUDA graph. All share the weights and states.
    """

    def __init__(self, plan: bytes, graph: Path, patchwise: Patchwise) -> None:
        trt, self._engine = load(plan, graph)
        engine, stream, (stage,) = self._engine, CudaStream(), patchwise.stages
        self.path, self.layout = graph, patchwise.layout
        pixels = _float_buffer(trt, engine, stream, graph, PIXELS)
        outputs = {name: _float_buffer(trt, engine, stream, graph, name) for name in stage.gives}
        states = {}
        for name, shape in stage.states.items():
            size = math.prod(shape) * stage.state_type.itemsize
            states[name] = stream.allocate(size), stream.allocate(size), size
        # Only one context runs at a time, so they share the memory that they work in.
        work_size = max(1, engine.device_memory_size_v2)
        work = stream.allocate(work_size)
        self._launches: dict[int, _Launch] = {}
        # The whole picture goes first, so that no run reads a state that was never written.
        for profile, count in reversed(list(enumerate(self.layout.counts))):
            context = _context(trt, engine, graph, "USER_MANAGED")
            chosen = context.set_optimization_profile_async(profile, stream.handle)
            shape = self.layout.places_shapes[profile]
            _require(chosen and context.set_input_shape(PLACES, shape), graph, f"{count} patches")
            context.set_device_memory(work, work_size)
            places = stream.buffer(shape, np.int64)
            places.host[...] = self.layout.places(np.arange(count))
            inputs = {PIXELS: pixels, PLACES: places}
            self._launches[count] = _Launch(stream, context, graph, inputs, outputs, states)
        self.backend = _backend(trt, list(self._launches.values()))
        self.input_shapes = [list(pixels.host.shape)]

    def update(self, pixels: Floats, patches: Array, between: Callable[[], None]) -> list[Floats]:
        return self._launches[len(patches)]([pixels, self.layout.places(patches)])
