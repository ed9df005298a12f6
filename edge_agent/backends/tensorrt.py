"""Builds an ONNX graph into a plan (a serialised engine) and loads it, with TensorRT 10.3 to 11.

Networks are strongly typed, the one mode that both versions share, so a plan has the precision of
its ONNX file. `make check-bindings` checks every name here against both versions' bindings.
"""

import importlib
from collections import deque
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from edge_agent.backends.patches import PLACES, Patchwise
from edge_agent.errors import AgentError, brief

_OLDEST, _NEWEST_MAJOR = (10, 3), 11
_errors: deque[str] = deque(maxlen=3)


class Unloadable(AgentError):
    """TensorRT cannot load or use a plan."""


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
    """Return the one logger, cached because TensorRT keeps its first until the process ends."""

    class KeepErrors(trt.ILogger):  # type: ignore[misc]
        def __init__(self) -> None:
            trt.ILogger.__init__(self)

        def log(self, severity: Any, msg: str) -> None:
            if int(severity) <= int(trt.ILogger.Severity.ERROR):
                _errors.append(msg)

    return KeepErrors()


def last_error() -> str:
    """Return the cause that TensorRT logged for its latest failure, and clear the log."""
    cause = brief(Exception(_errors[0])) if _errors else "it gave no reason"
    _errors.clear()
    return cause


@dataclass(frozen=True)
class Built:
    """The result of a build: the plan, and TensorRT's timing cache."""

    plan: bytes
    timings: bytes  # of the kernels tried, which spare the next build most of its work


def build(
    graph: Path, *, workspace_mb: int, timings: bytes = b"", patchwise: Patchwise | None = None
) -> Built:
    """Build the ONNX file `graph` into a plan, starting from the timing cache `timings`.

    If `patchwise` is given, its single stage is built instead, with an optimisation profile for
    each patch count.
    """
    trt = _module()
    _errors.clear()
    builder = trt.Builder(_logger(trt))
    # The flag's number differs between the versions.
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, _logger(trt))
    # With the file's name, so that the weights beside it are found.
    name = str(graph.absolute())
    if not (
        parser.parse(patchwise.stages[0].model, name) if patchwise else parser.parse_from_file(name)
    ):
        cause = brief(Exception(parser.get_error(0).desc())) if parser.num_errors else last_error()
        raise AgentError(
            f"{graph}: TensorRT {trt.__version__} cannot read it ({cause}); "
            "try another model.encoder_precision, or set model.encoder_device to cuda"
        )
    config = builder.create_builder_config()
    # The default is all of the GPU's memory, which on a Jetson is all of the system's.
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, workspace_mb << 20)
    config.clear_flag(trt.BuilderFlag.TF32)  # whoever asks for f32 wants all of its bits
    for shape in patchwise.layout.places_shapes if patchwise else ():
        profile = builder.create_optimization_profile()
        profile.set_shape(PLACES, shape, shape, shape)
        config.add_optimization_profile(profile)
    known = config.create_timing_cache(timings)
    if known is None or not config.set_timing_cache(known, False):
        known = config.create_timing_cache(b"")
        config.set_timing_cache(known, False)
        _errors.clear()
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise AgentError(
            f"{graph}: TensorRT {trt.__version__} cannot build it ({last_error()}); "
            "stop other programs that use the GPU, or raise model.workspace_mb"
        )
    return Built(bytes(memoryview(plan)), bytes(memoryview(known.serialize())))


def load(plan: bytes, graph: Path) -> tuple[Any, Any]:
    """Deserialise `plan`. Return the TensorRT module and the engine."""
    trt = _module()
    _errors.clear()
    # The bindings keep the runtime alive for as long as its engine.
    engine = trt.Runtime(_logger(trt)).deserialize_cuda_engine(plan)
    if engine is None:
        raise Unloadable(
            f"{graph}: TensorRT cannot load its engine ({last_error()}); check the free memory"
        )
    return trt, engine
