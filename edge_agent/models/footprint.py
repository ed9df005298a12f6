"""Refuses a model that will not fit in memory, before any of it is loaded."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import gguf

from edge_agent.backends.ggml import free_gpu_memory
from edge_agent.config import ModelConfig
from edge_agent.errors import AgentError
from edge_agent.files import size_text
from edge_agent.models.bundle import DECODER, Bundle
from edge_agent.models.placement import (
    ENCODERS,
    decoder_device,
    encoders_in_use,
    graph_device,
    precision_of,
)

ROOT = Path("/")
_CACHE_BYTES = {"f32": 4, "f16": 2, "q8_0": 34 / 32}
# Estimates of what is needed beside the weights, as shares of them.
_ENCODER_WORK, _DECODER_WORK = 1.0, 0.05
_CUDA_ITSELF = 600_000_000  # its context and libraries


@dataclass(frozen=True)
class Decoding:
    """A decoder's shape, read from its GGUF header."""

    layers: int
    width: int
    inner: int
    heads: int
    kv_heads: int
    rows: int  # of the output matrix

    @staticmethod
    def of(bundle: Bundle) -> "Decoding":
        keys = ("block_count", "embedding_length", "feed_forward_length", "attention.head_count")
        try:
            fields = gguf.GGUFReader(bundle.folder / DECODER).fields
            family = fields["general.architecture"].contents()
            names = (*keys, "attention.head_count_kv", "vocab_size")
            return Decoding(*(int(fields[f"{family}.{name}"].contents()) for name in names))
        except Exception as error:  # a damaged header can fail in any way
            raise bundle.damaged(DECODER, "is damaged (its header cannot be read)") from error


@dataclass(frozen=True)
class Need:
    """The estimated memory of one component, in bytes."""

    name: str
    size: int
    on_gpu: bool


def side_capacity(capacity: int) -> int:
    """Return the size in positions of the side sequence, in which watches are scored.

    It is in addition to the conversation's `capacity`.
    """
    return max(capacity // 4, 512)


def needs(bundle: Bundle, config: ModelConfig) -> Iterator[Need]:
    """Yield the estimated memory of each component that `config` would load."""
    manifest, shape = bundle.manifest, Decoding.of(bundle)
    on_gpu = any_on_gpu = decoder_device(config) == "cuda"
    yield Need("decoder", int(manifest.files[DECODER].size * (1 + _DECODER_WORK)), on_gpu)
    each = _CACHE_BYTES["f32" if manifest.quant == "f32" else config.cache_precision]
    values = 2 * shape.layers * shape.kv_heads * shape.width // shape.heads
    capacity = min(config.context, manifest.positions)
    yield Need("cache", int(values * each * (capacity + side_capacity(capacity))), on_gpu)
    used = encoders_in_use(bundle, config)
    for part, forms in manifest.parts.items():
        if part in used or part == "mixer":
            device = graph_device(config, part)
            form = forms.get(precision_of(bundle, config, part, device))
            size = sum(manifest.files[name].size for name in form.files) if form else 0
            work = _ENCODER_WORK if part in ENCODERS else 0
            yield Need(part, int(size * (1 + work)), device != "cpu")
            any_on_gpu |= device != "cpu"
    if any_on_gpu:
        yield Need("CUDA", _CUDA_ITSELF, True)


def _amounts(path: Path) -> dict[str, int]:
    rows = (line.replace(":", " ").split() for line in path.read_text().splitlines())
    return {row[0]: int(row[1]) for row in rows}


def free_memory(root: Path) -> int:
    """Return the bytes available without swapping, within any cgroup limit on this process."""
    free = [_amounts(root / "proc/meminfo")["MemAvailable"] * 1024]
    with suppress(OSError):
        own = Path((root / "proc/self/cgroup").read_text().rpartition("::/")[2].strip())
        for group in (root / "sys/fs/cgroup" / level for level in (own, *own.parents)):
            with suppress(OSError, ValueError, KeyError):  # a group with no limit reads "max"
                limit = int((group / "memory.max").read_text())
                free.append(limit - _amounts(group / "memory.stat")["anon"])
    return min(free)


def require_memory(bundle: Bundle, config: ModelConfig) -> None:
    """Raise AgentError if the model would not fit in the free system or GPU memory."""
    wanted = list(needs(bundle, config))
    # A Jetson's GPU has no memory of its own, whatever CUDA calls it.
    apart = any(need.on_gpu for need in wanted) and not (ROOT / "etc/nv_tegra_release").exists()
    gpu = free_gpu_memory() if apart else None
    pools = [("memory", free_memory(ROOT), [n for n in wanted if gpu is None or not n.on_gpu])]
    if gpu is not None:
        pools.append(("GPU memory", gpu, [need for need in wanted if need.on_gpu]))
    for name, free, held in pools:
        if (total := sum(need.size for need in held)) > free:
            terms = " + ".join(f"{need.name} {size_text(need.size)}" for need in held)
            raise AgentError(
                f"{bundle.folder}: needs {terms} = {size_text(total)} of {name}, and "
                f"{size_text(max(free, 0))} is free; close other programs, lower model.context or "
                "choose a smaller model (model.check_memory: false tries anyway)"
            )
