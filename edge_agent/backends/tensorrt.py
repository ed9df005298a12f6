"""TensorRT 10.3 to 11: builds a graph into a plan, and runs a plan.

Networks are strongly typed, the one way that both versions share, so a plan has the precision of
its ONNX file. `make check-bindings` checks every name here against both versions' bindings.
"""

import importlib
from collections import deque
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from edge_agent.arrays import Floats
from edge_agent.backends.cuda import Buffer, Lane
from edge_agent.backends.runner import Runner
from edge_agent.errors import AgentError, brief

_OLDEST, _NEWEST_MAJOR = (10, 3), 11
_errors: deque[str] = deque(maxlen=3)


class Unloadable(AgentError):
    """TensorRT does not accept a plan."""


def _module() -> Any:
    try:
        trt = importlib.import_module("tensorrt")
    except ImportError as error:
        raise AgentError(
            f"TensorRT cannot be imported ({brief(error)}); install it (nvidia-jetpack on a "
            "Jetson) and run `make setup`, or set model.encoder_device to cuda or cpu"
        ) from error
    found = tuple(int(number) for number in trt.__version__.split(".")[:2])
    if found < _OLDEST or found[0] > _NEWEST_MAJOR:
        raise AgentError(
            f"TensorRT {trt.__version__} is not supported; install one from 10.3 to 11 "
            "(JetPack 6.1 or later), or set model.encoder_device to cuda or cpu"
        )
    return trt


def version() -> str:
    return str(_module().__version__)


@cache
def _logger(trt: Any) -> Any:
    """TensorRT keeps the first logger that it is given, for as long as the process lives."""

    class KeepErrors(trt.ILogger):  # type: ignore[misc]
        def __init__(self) -> None:
            trt.ILogger.__init__(self)

        def log(self, severity: Any, msg: str) -> None:
            if int(severity) <= int(trt.ILogger.Severity.ERROR):
                _errors.append(msg)

    return KeepErrors()


def _cause() -> str:
    cause = brief(Exception(_errors[0])) if _errors else "it gave no reason"
    _errors.clear()
    return cause


@dataclass(frozen=True)
class Built:
    plan: bytes
    timings: bytes  # of the kernels tried, which spare the next build most of its work


def build(graph: Path, *, workspace_mb: int, timings: bytes = b"") -> Built:
    trt = _module()
    _errors.clear()
    builder = trt.Builder(_logger(trt))
    # The flag's number differs between the versions.
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, _logger(trt))
    # From the file, not its bytes, so that the weights beside it are found.
    if not parser.parse_from_file(str(graph.absolute())):
        cause = brief(Exception(parser.get_error(0).desc())) if parser.num_errors else _cause()
        raise AgentError(
            f"{graph}: TensorRT {trt.__version__} cannot read it ({cause}); "
            "try another model.encoder_precision, or set model.encoder_device to cuda"
        )
    config = builder.create_builder_config()
    # The default is all of the GPU's memory, which on a Jetson is all of the system's.
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, workspace_mb << 20)
    config.clear_flag(trt.BuilderFlag.TF32)  # whoever asks for f32 wants all of its bits
    known = config.create_timing_cache(timings)
    if known is None or not config.set_timing_cache(known, False):
        known = config.create_timing_cache(b"")
        config.set_timing_cache(known, False)
        _errors.clear()
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise AgentError(
            f"{graph}: TensorRT {trt.__version__} cannot build it ({_cause()}); "
            "stop other programs that use the GPU, or raise model.workspace_mb"
        )
    return Built(bytes(memoryview(plan)), bytes(memoryview(known.serialize())))


class Engine(Runner):
    """A plan on the GPU. Nothing is allocated there after this is made."""

    def __init__(self, plan: bytes, graph: Path) -> None:
        trt = _module()
        _errors.clear()
        self.path = graph
        # The bindings keep the runtime alive for as long as its engine.
        self._engine = engine = trt.Runtime(_logger(trt)).deserialize_cuda_engine(plan)
        if engine is None:
            raise Unloadable(
                f"{graph}: TensorRT cannot load its engine ({_cause()}); check the free memory"
            )
        self._context = engine.create_execution_context()
        if self._context is None:
            raise AgentError(
                f"{graph}: TensorRT cannot start its engine ({_cause()}); check the free memory"
            )
        self._lane = Lane()
        self._inputs: list[Buffer] = []
        self._outputs: list[Buffer] = []
        for index in range(engine.num_io_tensors):
            self._bind(trt, engine, engine.get_tensor_name(index))
        self.input_shapes = [list(buffer.host.shape) for buffer in self._inputs]
        # The first run sets things up in ways that a capture forbids.
        self._enqueue()
        self._lane.wait()
        self._graph = self._lane.capture(self._enqueue)
        replayed = "" if self._graph is not None else " without graph replay"
        self.backend = f"tensorrt {trt.__version__}{replayed}"

    def _bind(self, trt: Any, engine: Any, name: str) -> None:
        shape = tuple(engine.get_tensor_shape(name))
        if engine.get_tensor_dtype(name) != trt.DataType.FLOAT or min(shape, default=1) < 1:
            raise Unloadable(
                f"{self.path}: {name} is not float32 of a fixed shape; export the bundle again"
            )
        buffer = self._lane.buffer(shape)
        if not self._context.set_tensor_address(name, buffer.device):
            raise AgentError(
                f"{self.path}: TensorRT refuses the buffer for {name} ({_cause()}); "
                "run `edge-agent engine --rebuild`"
            )
        is_input = engine.get_tensor_mode(name) == trt.TensorIOMode.INPUT
        (self._inputs if is_input else self._outputs).append(buffer)

    def _enqueue(self) -> None:
        for buffer in self._inputs:
            self._lane.upload(buffer)
        if not self._context.execute_async_v3(self._lane.handle):
            raise AgentError(f"{self.path}: TensorRT failed ({_cause()}); check the free memory")
        for buffer in self._outputs:
            self._lane.download(buffer)

    def run(self, *inputs: Floats) -> list[Floats]:
        for buffer, values in zip(self._inputs, inputs, strict=True):
            if values.shape != buffer.host.shape:  # NumPy would broadcast it
                raise AgentError(
                    f"{self.path}: takes {buffer.host.shape}, not {values.shape}; "
                    "export the bundle again"
                )
            buffer.host[...] = values
        if self._graph is None:
            self._enqueue()
        else:
            self._lane.replay(self._graph)
        self._lane.wait()
        return [buffer.host.copy() for buffer in self._outputs]
