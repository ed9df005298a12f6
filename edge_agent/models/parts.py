"""A bundle's parts, loaded on the back ends that the configuration asks for."""

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.backends import llama, onnx
from edge_agent.backends.runner import Runner
from edge_agent.config import ModelConfig
from edge_agent.errors import InputError
from edge_agent.export.patchwise import patchwise
from edge_agent.models.bundle import DECODER, EMBEDDINGS, Bundle, Calibration
from edge_agent.models.engines import Slot
from edge_agent.models.footprint import require_memory, side_capacity
from edge_agent.models.placement import decoder_device, graph_device, precision_of, reuses_patches

_CPU_STAGES = 6  # other work can run between stages; a GPU is too fast to need that


class Parts:
    """A bundle's loaded decoder and embedding table, and a loader for its other graphs."""

    def __init__(self, bundle: Bundle, config: ModelConfig) -> None:
        self.bundle = bundle
        self.config = config
        manifest = bundle.manifest
        self.capacity = min(config.context, manifest.positions)
        if config.cache_precision != "f16" and config.flash_attention is False:
            raise InputError(
                f"model.cache_precision {config.cache_precision} needs flash attention; "
                "set it to f16, or turn model.flash_attention on"
            )
        if config.check_memory:
            require_memory(bundle, config)
        # First, because large allocations can fail on a Jetson once memory is fragmented.
        self.decoder = llama.Decoder(
            bundle.file(DECODER),
            capacity=self.capacity,
            side_capacity=side_capacity(self.capacity),
            device=decoder_device(config),
            threads=config.threads,
            exact=manifest.quant == "f32",
            batch=config.batch,
            flash_attention=config.flash_attention,
            cache=config.cache_precision,
        )
        self.backends = {"decoder": f"{self.decoder.backend} {manifest.quant}"}
        self.graphs: dict[str, Runner] = {}
        self._table = np.load(bundle.file(EMBEDDINGS), mmap_mode="r")

    def embed(self, ids: list[int]) -> Floats:
        return np.asarray(self._table[ids], np.float32)

    def calibration(self, question: str = "") -> Calibration | None:
        """Return the calibration for a watch's `question` (by default, the own head's), or None."""
        fitted = self.bundle.manifest.calibrations.values()
        return next((item for item in fitted if item.question == question), None)

    def graph(self, name: str) -> Runner:
        """Load the part `name` on its configured device and precision, and return its runner."""
        device = graph_device(self.config, name)
        precision = precision_of(self.bundle, self.config, name, device)
        if device == "tensorrt":
            runner: Runner = Slot(self.bundle, self.config, name).ready().engine
        elif name == "vision" and reuses_patches(self.bundle, self.config):
            path = self.bundle.part(name, precision)
            stages = patchwise(path, _CPU_STAGES if device == "cpu" else 1)
            runner = onnx.OnnxPatches(path, stages, device, self.config.threads)
        else:
            runner = onnx.OnnxModel(self.bundle.part(name, precision), device, self.config.threads)
        self.graphs[name], self.backends[name] = runner, f"{runner.backend} {precision}"
        return runner
