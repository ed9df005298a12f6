"""One frame of ViSpeak-7B's shapes, mixer to head, against upstream's method on the same GPU."""

import inspect
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
import transformers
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
_ACCURACY = "its hidden states' least cosine against float32"
_LEEWAY = 0.01  # below the cosine that the same weights had on the CPU, when they were exported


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
    # Transformers renamed this argument, and silently ignores one that it does not know.
    known = inspect.signature(decoder.model.forward).parameters
    keeping = {"cache" if "cache" in known else "past_key_values": cache, "use_cache": True}

    def frame() -> float:
        expected = cache.get_seq_length() + _POSITIONS
        with torch.inference_mode():
            for user in users:
                mixed = user + gate(torch.cat([agent, user], -1)) * (agent - user)
                hidden = decoder.model(inputs_embeds=mixed, **keeping).last_hidden_state
                int(decoder.lm_head(hidden).argmax())
            if cache.get_seq_length() != expected:
                raise RuntimeError(f"Transformers {transformers.__version__} ignored the cache")
            return float(head(hidden).sigmoid())

    return frame


def _free(device: str) -> int:
    apart = device == "cuda" and not (ROOT / "etc/nv_tegra_release").exists()
    own = free_gpu_memory() if apart else None
    return free_memory(ROOT) if own is None else own


def measure(bundle: Bundle, device: str) -> list[Target]:
    """On `cpu` it is a rehearsal, whose speed and memory are not judged."""
    config = ModelConfig(context=6200, audio_tokens=False).model_copy(
        update={"decoder_device": device}
    )
    before = _free(device)
    parts = Parts(bundle, config)
    with np.load(bundle.file(REFERENCE)) as stored:
        probe, exact = stored["decoder_input"], stored["decoder_output"]
    accuracy = cosines(parts.decoder.evaluate(probe, range(len(probe))).hidden, exact).min()
    user = np.resize(probe, (_POSITIONS, probe.shape[1]))
    parts.decoder.evaluate(user, (-2, -1))  # a GPU's scratch memory grows with the batch
    after_decoder = _free(device)
    network = Network(parts)
    # The encoder is no part of this figure, and the mixer and the head are counted by their size.
    manifest = bundle.manifest
    small = [name for part in ("mixer", "head") for name in manifest.parts[part]["f32"].files]
    gib = (before - after_decoder + sum(manifest.files[name].size for name in small)) / 2**30

    def ours() -> float:
        network.context.begin(Kind.SCENE)
        return network.score(network.step(user, (), (-2, -1)).hidden[0])

    sides = (_upstream(Decoding.of(bundle), device), ours)
    for side in sides * 2:
        side()
    network.time.take()
    theirs, mine = zip(*[[timed(side) for side in sides] for _ in range(_ROUNDS)], strict=True)
    stages = network.time.take()
    shares = ", ".join(f"{name} {ms / sum(stages.values()):.0%}" for name, ms in stages.items())
    used = ", ".join(f"{part}: {parts.backends[part]}" for part in ("mixer", "decoder", "head"))
    beside = (
        f"upstream's method: {spread(theirs)}; PyTorch {torch.__version__} on {device}, "
        f"Transformers {transformers.__version__}\n"
        f"edge-agent: {spread(mine)}; {shares}\n{used}"
    )
    row = [
        Target(_SPEED, paired(theirs, mine), at_least=150, beside=beside),
        Target(_MEMORY, round(gib, 2), at_most=6, beside="without CUDA's own context"),
    ]
    if device == "cpu":
        row = [replace(row[0], value=None), replace(row[1], value=None, beside="")]
    least = manifest.parts["decoder"][manifest.quant].least_cosine - _LEEWAY
    return [*row, Target(_ACCURACY, float(accuracy), at_least=round(least, 3))]


def against_upstream(given: Path | None) -> list[Target]:
    if not (llama.has_cuda() and torch.cuda.is_available()):
        why = "needs a GPU that both llama.cpp and PyTorch can use, with 24 GB"
        return [Target(_SPEED, None, at_least=150, beside=why), Target(_MEMORY, None, at_most=6)]
    with tempfile.TemporaryDirectory() as folder:
        bundle = Bundle(given) if given else export_synthetic("vispeak-7b", Path(folder) / "bundle")
        return measure(bundle, "cuda")
