"""Stands in for TensorRT. It really computes, through ONNX Runtime, and refuses calls out of order.

Public names are the real module's, and only those that 10.3 and 11 share (bindings.py).
"""

import enum as _enum
import json as _json
import os as _os

import numpy as _np
import onnx as _onnx

from edge_agent.backends.onnx import ort as _ort
from tests.device import fake_cuda as _cuda

__version__ = "10.3.0"
MemoryPoolType = _enum.Enum("MemoryPoolType", "WORKSPACE")
BuilderFlag = _enum.Enum("BuilderFlag", "TF32")
DataType = _enum.Enum("DataType", "FLOAT HALF INT64")
ExecutionContextAllocationStrategy = _enum.Enum(
    "ExecutionContextAllocationStrategy", "STATIC USER_MANAGED"
)
_TYPES = {
    "tensor(float)": (DataType.FLOAT, _np.float32),
    "tensor(float16)": (DataType.HALF, _np.float16),
    "tensor(int64)": (DataType.INT64, _np.int64),
}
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
        return self._take(_onnx.load(model))

    def parse(self, model, path):
        loaded = _onnx.load_from_string(model)
        _onnx.load_external_data_for_model(loaded, _os.path.dirname(path))
        return self._take(loaded)

    def _take(self, loaded):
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


class IOptimizationProfile:
    def __init__(self):
        self._shapes = {}

    def set_shape(self, input, min, opt, max):
        assert min == opt == max, "a captured graph has one shape"
        self._shapes[input] = list(opt)


class IBuilderConfig:
    _workspace = _timings = None
    _tf32 = True
    _profiles = ()

    def add_optimization_profile(self, profile):
        self._profiles += (profile._shapes,)
        return len(self._profiles) - 1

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

    def create_optimization_profile(self):
        return IOptimizationProfile()

    def build_serialized_network(self, network, config):
        assert network._model is not None, "nothing was parsed"
        assert config._workspace and config._timings and not config._tf32
        for item in network._model.graph.input:
            if any(size.dim_param for size in item.type.tensor_type.shape.dim):
                assert config._profiles and all(item.name in p for p in config._profiles)
        card, timings = _cuda._card, config._timings
        card.builds.append(timings._content)
        card.on_build()
        card.loads = True
        if config._workspace < card.workspace_needed:
            return _complain(self._logger, "Could not find any implementation for node")
        timings._content = (timings._content or _stamp()) + network._model.graph.name.encode()
        profiles = _json.dumps(config._profiles).encode() + b"\n"
        return memoryview(_stamp() + profiles + network._model.SerializeToString())


class Runtime:
    def __init__(self, logger):
        assert logger._made
        self._logger = logger

    def deserialize_cuda_engine(self, serialized_engine):
        stamp, _, model = bytes(serialized_engine).partition(b"\n")
        if stamp + b"\n" != _stamp() or not _cuda._card.loads:
            return _complain(self._logger, "Serialization assertion failed")
        profiles, _, model = model.partition(b"\n")
        options = _ort.SessionOptions()
        options.intra_op_num_threads = 1
        session = _ort.InferenceSession(model, options, ["CPUExecutionProvider"])
        return ICudaEngine(session, _json.loads(profiles))


class ICudaEngine:
    num_io_tensors = device_memory_size_v2 = 0

    def __init__(self, session, profiles):
        self._profiles, self.device_memory_size_v2 = profiles, 4096
        self._session, self._inputs = session, [item.name for item in session.get_inputs()]
        # Outputs first: nothing promises an order.
        self._tensors = {i.name: i for i in (*session.get_outputs(), *session.get_inputs())}
        self.num_io_tensors = len(self._tensors)

    def get_tensor_name(self, index):
        return list(self._tensors)[index]

    def get_tensor_shape(self, name):
        return [size if isinstance(size, int) else -1 for size in self._tensors[name].shape]

    def get_tensor_dtype(self, name):
        return _TYPES[self._tensors[name].type][0]

    def get_tensor_mode(self, name):
        return TensorIOMode.INPUT if name in self._inputs else TensorIOMode.OUTPUT

    def create_execution_context(self, strategy):
        return IExecutionContext(self, strategy is ExecutionContextAllocationStrategy.STATIC)


class IExecutionContext:
    def __init__(self, engine, has_memory):
        self._engine, self._addresses, self._warm = engine, {}, False
        self._has_memory, self._profile, self._shapes = has_memory, 0, {}

    def set_device_memory(self, memory, size):
        assert len(_cuda._card.device[memory]) == size >= self._engine.device_memory_size_v2
        self._has_memory = True

    def set_optimization_profile_async(self, profile_index, stream_handle):
        assert stream_handle in _cuda._card.streams and not self._warm, "it would spoil its graph"
        self._profile = profile_index
        return profile_index < len(self._engine._profiles)

    def set_input_shape(self, name, shape):
        assert not self._warm, "it would spoil its graph"
        self._shapes[name] = list(shape)
        return self._engine._profiles[self._profile][name] == list(shape)

    def set_tensor_address(self, name, memory):
        assert type(memory) is int and memory in _cuda._card.device, "not the GPU's memory"
        self._addresses[name] = memory
        return name in self._engine._tensors

    def execute_async_v3(self, stream_handle):
        card, engine, addresses = _cuda._card, self._engine, dict(self._addresses)
        assert type(stream_handle) is int and stream_handle in card.streams, "not its own stream"
        assert addresses.keys() == engine._tensors.keys(), "an address is unset"
        assert len(set(addresses.values())) == len(addresses), "two tensors share memory"
        assert self._has_memory, "it has no memory to work in"
        stream = card.streams[stream_handle]
        if stream.captured is not None:
            assert self._warm, "captured before its first run"
            if not card.capturable:
                stream.spoilt = True
                return False
        assert not card.last_error, "an earlier error was left uncleared"

        def tensor(name):
            block = card.device[addresses[name]]
            shape = self._shapes.get(name) or engine.get_tensor_shape(name)
            assert min(shape) > 0, "an input's shape is unset"
            return _np.frombuffer(block, _TYPES[engine._tensors[name].type][1]).reshape(shape)

        def compute():
            results = engine._session.run(None, {name: tensor(name) for name in engine._inputs})
            for item, result in zip(engine._session.get_outputs(), results, strict=True):
                first = item.name == engine._session.get_outputs()[0].name
                tensor(item.name)[...] = card.distort(result) if first else result

        self._warm = True
        card.enqueues += 1
        stream.add(compute)
        return True
