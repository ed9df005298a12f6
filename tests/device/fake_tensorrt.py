"""Stands in for TensorRT. It really computes, through ONNX Runtime, and refuses calls out of order.

Public names are the real module's, and only those that 10.3 and 11 share (bindings.py).
"""

import enum as _enum

import numpy as _np
import onnx as _onnx

from edge_agent.backends.onnx import ort as _ort
from tests.device import fake_cuda as _cuda

__version__ = "10.3.0"
MemoryPoolType = _enum.Enum("MemoryPoolType", "WORKSPACE")
BuilderFlag = _enum.Enum("BuilderFlag", "TF32")
DataType = _enum.Enum("DataType", "FLOAT HALF")
TensorIOMode = _enum.Enum("TensorIOMode", "INPUT OUTPUT")


def _typing_flag(version):
    number = 1 if version.startswith("10.") else 0
    return _enum.IntEnum("NetworkDefinitionCreationFlag", {"STRONGLY_TYPED": number})


NetworkDefinitionCreationFlag = _typing_flag(__version__)


def _stamp():
    return f"{__version__} {_cuda._card.name} {_cuda._card.multiprocessors}\n".encode()


class ILogger:
    Severity = _enum.IntEnum("Severity", "INTERNAL_ERROR ERROR WARNING", start=0)

    def __init__(self):
        self._made = True

    def log(self, severity, msg):
        raise NotImplementedError


def _complain(logger, text):
    logger.log(ILogger.Severity.WARNING, "a warning, which is not the cause")
    logger.log(ILogger.Severity.ERROR, text)


class INetworkDefinition:
    _model = None


class ParserError:
    def __init__(self, text):
        self._text = text

    def desc(self):
        return self._text


class OnnxParser:
    num_errors = 0

    def __init__(self, network, logger):
        assert isinstance(network, INetworkDefinition) and logger._made
        self._network, self._errors = network, []

    def parse_from_file(self, model):
        assert isinstance(model, str)
        loaded = _onnx.load(model)
        foreign = [node.op_type for node in loaded.graph.node if node.domain]
        self._errors = [ParserError(f"Plugin not found: {name}") for name in foreign]
        self.num_errors = len(self._errors)
        self._network._model = None if foreign else loaded
        return not foreign

    def get_error(self, index):
        return self._errors[index]


class ITimingCache:
    def __init__(self, content):
        self._content = content

    def serialize(self):
        return memoryview(self._content)


class IBuilderConfig:
    _workspace = _timings = None
    _tf32 = True

    def set_memory_pool_limit(self, pool, pool_size):
        assert pool is MemoryPoolType.WORKSPACE and isinstance(pool_size, int)
        self._workspace = pool_size

    def clear_flag(self, flag):
        assert flag is BuilderFlag.TF32
        self._tf32 = False

    def create_timing_cache(self, serialized_timing_cache):
        return ITimingCache(bytes(serialized_timing_cache))

    def set_timing_cache(self, cache, ignore_mismatch):
        assert ignore_mismatch is False, "another GPU's timings would choose the wrong kernels"
        fits = not cache._content or cache._content.startswith(_stamp())
        self._timings = cache if fits else None
        return fits


class Builder:
    def __init__(self, logger):
        assert logger._made
        self._logger = logger

    def create_network(self, flags):
        assert flags == 1 << NetworkDefinitionCreationFlag.STRONGLY_TYPED, "not strongly typed"
        return INetworkDefinition()

    def create_builder_config(self):
        return IBuilderConfig()

    def build_serialized_network(self, network, config):
        assert network._model is not None, "nothing was parsed"
        assert config._workspace and config._timings and not config._tf32
        card, timings = _cuda._card, config._timings
        card.builds.append(timings._content)
        card.on_build()
        card.loads = True
        if config._workspace < card.workspace_needed:
            return _complain(self._logger, "Could not find any implementation for node")
        timings._content = (timings._content or _stamp()) + network._model.graph.name.encode()
        return memoryview(_stamp() + network._model.SerializeToString())


class Runtime:
    def __init__(self, logger):
        assert logger._made
        self._logger = logger

    def deserialize_cuda_engine(self, serialized_engine):
        stamp, _, model = bytes(serialized_engine).partition(b"\n")
        if stamp + b"\n" != _stamp() or not _cuda._card.loads:
            return _complain(self._logger, "Serialization assertion failed")
        options = _ort.SessionOptions()
        options.intra_op_num_threads = 1
        return ICudaEngine(_ort.InferenceSession(model, options, ["CPUExecutionProvider"]))


class ICudaEngine:
    num_io_tensors = 0

    def __init__(self, session):
        self._session, self._inputs = session, [item.name for item in session.get_inputs()]
        # Outputs first: nothing promises an order.
        self._tensors = {i.name: i for i in (*session.get_outputs(), *session.get_inputs())}
        self.num_io_tensors = len(self._tensors)

    def get_tensor_name(self, index):
        return list(self._tensors)[index]

    def get_tensor_shape(self, name):
        return [size if isinstance(size, int) else -1 for size in self._tensors[name].shape]

    def get_tensor_dtype(self, name):
        return DataType.FLOAT if self._tensors[name].type == "tensor(float)" else DataType.HALF

    def get_tensor_mode(self, name):
        return TensorIOMode.INPUT if name in self._inputs else TensorIOMode.OUTPUT

    def create_execution_context(self):
        return IExecutionContext(self)


class IExecutionContext:
    def __init__(self, engine):
        self._engine, self._addresses, self._warm = engine, {}, False

    def set_tensor_address(self, name, memory):
        assert type(memory) is int and memory in _cuda._card.device, "not the GPU's memory"
        self._addresses[name] = memory
        return name in self._engine._tensors

    def execute_async_v3(self, stream_handle):
        card, engine, addresses = _cuda._card, self._engine, dict(self._addresses)
        assert type(stream_handle) is int and stream_handle in card.streams, "not its own stream"
        assert addresses.keys() == engine._tensors.keys(), "an address is unset"
        stream = card.streams[stream_handle]
        if stream.captured is not None:
            assert self._warm, "captured before its first run"
            if not card.capturable:
                stream.spoilt = True
                return False
        assert not card.last_error, "an earlier error was left uncleared"

        def tensor(name):
            block = card.device[addresses[name]]
            return _np.frombuffer(block, _np.float32).reshape(engine.get_tensor_shape(name))

        def compute():
            results = engine._session.run(None, {name: tensor(name) for name in engine._inputs})
            for item, result in zip(engine._session.get_outputs(), results, strict=True):
                tensor(item.name)[...] = card.distort(result)

        self._warm = True
        card.enqueues += 1
        stream.add(compute)
        return True
