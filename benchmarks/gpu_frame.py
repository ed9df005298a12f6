"""One frame of ViSpeak-7B's shapes, mixer to head, against upstream's method on the same GPU."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from transformers import DynamicCache, Qwen2Config, Qwen2ForCausalLM

from benchmarks.common import Target, spread
from edge_agent.arrays import cosines
from edge_agent.backends import llama
from edge_agent.backends.ggml import free_gpu_memory
from edge_agent.config import ModelConfig
from edge_agent.models.build import export_synthetic
from edge_agent.models.bundle import REFERENCE, Bundle
from edge_agent.models.context import Kind
from edge_agent.models.footprint import ROOT, Decoding, free_memory
from edge_agent.models.parts import Parts
from edge_agent.models.vispeak.network import Network
from edge_agent.profiling.stream import paired, timed

_ROUNDS, _POSITIONS = 10, 65
_SPEED, _MEMORY = "7B shapes on a GPU, times as fast as upstream's method", "its memory, GiB"


def _upstream(shape: Decoding, device: str) -> Callable[[], object]:
    """PyTorch at f16 with random weights: mix, decode and choose a token, a position at a time."""
    config = Qwen2Config(
        hidden_size=shape.width,
        intermediate_size=shape.inner,
        num_hidden_layers=shape.layers,
        num_attention_heads=shape.heads,
        num_key_value_heads=shape.kv_heads,
        vocab_size=shape.rows - shape.width,
    )
    nn, width = torch.nn, shape.width
    torch.set_default_dtype(torch.float16)
    with torch.device(device):
        decoder = Qwen2ForCausalLM(config).eval()
        gate = nn.Sequential(
            nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1), nn.Sigmoid()
        )
        head = nn.Sequential(nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, 1))
        agent, users = torch.randn(1, 1, width), torch.randn(_POSITIONS, 1, 1, width)
    torch.set_default_dtype(torch.float32)
    cache = DynamicCache()

    def frame() -> float:
        with torch.inference_mode():
            for user in users:
                mixed = user + gate(torch.cat([agent, user], -1)) * (agent - user)
                hidden = decoder.model(inputs_embeds=mixed, cache=cache).last_hidden_state
                int(decoder.lm_head(hidden).argmax())
            return float(head(hidden).sigmoid())

    return frame


def _free() -> int:
    own = None if (ROOT / "etc/nv_tegra_release").exists() else free_gpu_memory()
    return free_memory(ROOT) if own is None else own


def measure(bundle: Bundle, device: str) -> list[Target]:
    config = ModelConfig(context=6200, audio_tokens=False).model_copy(
        update={"decoder_device": device}
    )
    before = _free()
    parts = Parts(bundle, config)
    with np.load(bundle.file(REFERENCE)) as stored:
        probe, exact = stored["decoder_input"], stored["decoder_output"]
    accuracy = cosines(parts.decoder.evaluate(probe, range(len(probe))).hidden, exact).min()
    after_decoder = _free()
    network = Network(parts)
    # The encoder is no part of this figure, and the mixer and the head are counted by their size.
    manifest = bundle.manifest
    small = [name for part in ("mixer", "head") for name in manifest.parts[part]["f32"].files]
    gib = (before - after_decoder + sum(manifest.files[name].size for name in small)) / 2**30
    user = np.resize(probe, (_POSITIONS, probe.shape[1]))

    def ours() -> float:
        network.context.begin(Kind.SCENE)
        return network.score(network.step(user, (), (-2, -1)).hidden[0])

    sides = (_upstream(Decoding.of(bundle), device), ours)
    theirs, mine = zip(
        *[[timed(side) for side in sides] for _ in range(2 + _ROUNDS)][2:], strict=True
    )
    beside = (
        f"upstream's method: {spread(theirs)}; edge-agent: {spread(mine)}\n{parts.backends}\n"
        f"hidden states' least cosine against float32: {accuracy:.4f}"
    )
    return [
        Target(_SPEED, paired(theirs, mine), at_least=150, beside=beside),
        Target(_MEMORY, round(gib, 2), at_most=6),
    ]


def against_upstream(given: Path | None) -> list[Target]:
    if not (llama.has_cuda() and torch.cuda.is_available()):
        why = "needs a GPU that both llama.cpp and PyTorch can use, with 24 GB"
        return [Target(_SPEED, None, at_least=150, beside=why), Target(_MEMORY, None, at_most=6)]
    with tempfile.TemporaryDirectory() as folder:
        bundle = Bundle(given) if given else export_synthetic("vispeak-7b", Path(folder) / "bundle")
        return measure(bundle, "cuda")
