"""ONNX Runtime, on exactly the device that was asked for."""

import os
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import

import onnxruntime as ort

from edge_agent.arrays import Floats
from edge_agent.backends.runner import Runner
from edge_agent.errors import AgentError, brief

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_FATAL_ONLY = 4  # errors reach us as exceptions; logging them too would double each one


def has_cuda() -> bool:
    return _PROVIDERS["cuda"] in ort.get_available_providers()


class OnnxModel(Runner):
    def __init__(self, path: Path, device: str = "cpu", threads: int = 1) -> None:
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
        provider = _PROVIDERS[device]
        try:
            self._session = ort.InferenceSession(
                str(path), options, providers=[provider], enable_fallback=False
            )
        except Exception as error:  # its exceptions share no narrower base
            raise AgentError(
                f"{path}: ONNX Runtime cannot load it on {device} ({brief(error)}); "
                "check the free memory, or export the bundle again"
            ) from error
        self._session.disable_fallback()
        if self._session.get_providers()[0] != provider:
            raise AgentError(
                f"{path}: ONNX Runtime could not start CUDA; check the driver and cuDNN, "
                "or set model.encoder_device to cpu"
            )
        self.path = path
        self._inputs = [item.name for item in self._session.get_inputs()]
        self.input_shapes = [item.shape for item in self._session.get_inputs()]
        self.outputs: list[str] = [item.name for item in self._session.get_outputs()]
        self.backend = f"onnxruntime {device}"

    def run(self, *inputs: Floats) -> list[Floats]:
        try:
            results: list[Floats] = self._session.run(
                None, dict(zip(self._inputs, inputs, strict=True))
            )
        except Exception as error:
            raise AgentError(
                f"{self.path}: ONNX Runtime failed ({brief(error)}); check the free memory"
            ) from error
        return results
