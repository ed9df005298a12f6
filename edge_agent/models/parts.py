"""A bundle's parts, loaded on the back ends that the configuration asks for."""

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.backends import llama, onnx
from edge_agent.config import Device, ModelConfig
from edge_agent.models.bundle import DECODER, EMBEDDINGS, Bundle, Calibration


def _resolve(device: Device, gpu_works: bool) -> str:
    if device == "auto":
        return "cuda" if gpu_works else "cpu"
    return device


class Parts:
    def __init__(self, bundle: Bundle, config: ModelConfig) -> None:
        self.bundle = bundle
        self.config = config
        manifest = bundle.manifest
        self.capacity = min(config.context, manifest.positions)
        # First, because large allocations can fail on a Jetson once memory is fragmented.
        self.decoder = llama.Decoder(
            bundle.file(DECODER),
            capacity=self.capacity,
            device=_resolve(config.decoder_device, llama.has_cuda()),
            threads=config.threads,
            exact=manifest.quant == "f32",
        )
        self.backends = {"decoder": f"{self.decoder.backend} {manifest.quant}"}
        self._table = np.load(bundle.file(EMBEDDINGS), mmap_mode="r")

    def embed(self, ids: list[int]) -> Floats:
        return np.asarray(self._table[ids], np.float32)

    def calibration(self, question: str = "") -> Calibration | None:
        fitted = self.bundle.manifest.calibrations.values()
        return next((item for item in fitted if item.question == question), None)

    def graph(self, name: str) -> onnx.OnnxModel:
        """A part at its best precision for the device. Those with one form have only float32."""
        manifest = self.bundle.manifest
        forms = manifest.parts.get(name, {})
        device = _resolve(self.config.encoder_device, onnx.has_cuda())
        precision: str = self.config.encoder_precision if len(forms) > 1 else "f32"
        if precision == "auto":
            fastest = "f16" if device == "cuda" else "int8"
            precision = fastest if fastest in forms and manifest.quant != "f32" else "f32"
        model = onnx.OnnxModel(self.bundle.part(name, precision), device, self.config.threads)
        self.backends[name] = f"{model.backend} {precision}"
        return model
