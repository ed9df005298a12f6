"""A bundle's TensorRT engines: built on this device, checked against float32, and cached."""

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from edge_agent.arrays import cosines
from edge_agent.backends import cuda, tensorrt
from edge_agent.backends.patches import Patchwise
from edge_agent.backends.tensorrt_engines import Engine, PatchEngine
from edge_agent.backends.tensorrt_rules import broken_rules
from edge_agent.config import ModelConfig
from edge_agent.errors import AgentError, InputError
from edge_agent.export.patchwise import patchwise
from edge_agent.files import cache_dir, locked, new_file, require_space
from edge_agent.models.bundle import REFERENCE, Bundle
from edge_agent.models.placement import encoders_in_use, precision_of, reuses_patches
from edge_agent.progress import note

FORMAT = 1
_LONGEST_HEADER = 4096  # bytes
_KEY_WORDS = {
    "format": "engine format",
    "graph": "graph",
    "tensorrt": "version of TensorRT",
    "gpu": "GPU",
    "options": "workspace",
}

State = Literal["current", "missing", "stale", "damaged"]


@dataclass(frozen=True)
class Agreement:
    """How closely an engine's outputs match the float32 outputs that the bundle stores."""

    mean_cosine: float
    least_cosine: float
    norm_error: float  # cosines alone would pass an output of the wrong magnitude

    def within(self, limit: "Agreement") -> bool:
        """Return True if every measure is at least as good as in `limit`. A NaN fails."""
        return (
            self.mean_cosine >= limit.mean_cosine
            and self.least_cosine >= limit.least_cosine
            and self.norm_error <= limit.norm_error
        )

    def __str__(self) -> str:
        return (
            f"mean cosine {self.mean_cosine:.4f}, least {self.least_cosine:.4f}, "
            f"norm off by {self.norm_error:.1%}"
        )


_LIMITS = {
    "f32": Agreement(0.9999, 0.999, 0.005),
    "f16": Agreement(0.995, 0.98, 0.02),
    "qdq": Agreement(0.95, 0.7, 0.05),
}


@dataclass(frozen=True)
class Status:
    """The state of one engine in the cache, and why if it is stale or damaged."""

    part: str
    precision: str
    path: Path
    state: State
    why: str = ""


@dataclass(frozen=True)
class Ready:
    """A loaded engine that has passed the check against float32."""

    engine: Engine | PatchEngine
    found: Status  # how the cache was beforehand
    agreement: Agreement
    build_s: float | None = None  # None if it came from the cache


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _store(path: Path, key: Mapping[str, object], content: bytes) -> None:
    """Write a JSON header line and then `content`, in one file so that they cannot disagree."""
    with new_file(path) as draft, draft.open("wb") as file:
        file.write(json.dumps({**key, "sha256": _digest(content)}).encode() + b"\n")
        file.write(content)


def _fetch(path: Path, key: Mapping[str, object]) -> tuple[State, str, bytes]:
    try:
        with path.open("rb") as file:
            header = dict(json.loads(file.readline(_LONGEST_HEADER)))
            if changed := [_KEY_WORDS[name] for name in key if header[name] != key[name]]:
                return "stale", f"built for another {' and '.join(changed)}", b""
            content = file.read()
    except FileNotFoundError:
        return "missing", "", b""
    except (OSError, ValueError, TypeError, KeyError):
        return "damaged", "it cannot be read", b""
    if _digest(content) != header.get("sha256"):
        return "damaged", "its hash is wrong", b""
    return "current", "", content


def checked_graph(bundle: Bundle, config: ModelConfig, part: str) -> tuple[Path, Patchwise | None]:
    """Return a part's graph, and its patchwise form if that is to run.

    Raise InputError now for a graph that TensorRT would reject minutes into a build.
    """
    graph = bundle.part(part, precision := precision_of(bundle, config, part, "tensorrt"))
    problem, staged = next(broken_rules(graph), None), None
    if not problem and part == "vision" and reuses_patches(bundle, config):
        staged = patchwise(graph, 1)
        problem = next(broken_rules(graph, staged.stages[0].model), None)
    if problem:
        usable = [
            name for name in bundle.manifest.parts[part] if name in _LIMITS.keys() - {precision}
        ]
        raise InputError(
            f"{graph}: is not for TensorRT, since {problem}; "
            f"set model.encoder_precision to {' or '.join(usable)}"
        )
    return graph, staged


class Slot:
    """The cache entry for an encoder's engine, keyed by graph, options, GPU and TensorRT."""

    def __init__(self, bundle: Bundle, config: ModelConfig, part: str) -> None:
        self._bundle, self._part, self._workspace_mb = bundle, part, config.workspace_mb
        self._precision = precision = precision_of(bundle, config, part, "tensorrt")
        self._machine = {
            "format": FORMAT,
            "tensorrt": tensorrt.version(),
            "gpu": cuda.describe_gpu(),
        }
        self._graph, self._patchwise = checked_graph(bundle, config, part)
        manifest = bundle.manifest
        files = [manifest.files[name] for name in manifest.parts[part][precision].files]
        self._size = sum(file.size for file in files)
        graph = _digest("".join(file.sha256 for file in files).encode())
        options, name = {"workspace_mb": config.workspace_mb}, f"{part}.{precision}.{graph[:16]}"
        if self._patchwise is not None:  # a release may rewrite the same graph in another way
            rewritten = (
                self._patchwise.stages[0].model + repr(self._patchwise.layout.counts).encode()
            )
            graph, name = _digest(graph.encode() + rewritten), f"{name}.patchwise"
        self._key = {**self._machine, "graph": graph, "options": options}
        # The rest of the key is not in the name, so an upgrade replaces a file and strands none.
        self.path = cache_dir() / "engines" / f"{name}.engine"

    def _status(self, state: State, why: str) -> Status:
        return Status(self._part, self._precision, self.path, state, why)

    def status(self) -> Status:
        return self._status(*_fetch(self.path, self._key)[:2])

    def _start(self, plan: bytes) -> tuple[Engine | PatchEngine, Agreement]:
        staged = self._patchwise
        engine = PatchEngine(plan, self._graph, staged) if staged else Engine(plan, self._graph)
        with np.load(self._bundle.file(REFERENCE)) as stored:
            given, expected = stored[f"{self._part}_input"], stored[f"{self._part}_output"]
        output = engine.run(given)[0]
        if isinstance(engine, PatchEngine):
            # Each count has kernels of its own. On the same picture, none may change the result.
            again = (engine.update(given, np.arange(n), lambda: None) for n in engine.layout.counts)
            output = np.stack([output, *(tokens for tokens, _ in again)])
            expected = np.broadcast_to(expected, output.shape)
        with np.errstate(all="ignore"):
            alike = cosines(output, expected)
            ratio = np.linalg.norm(output) / np.linalg.norm(expected)
        return engine, Agreement(float(alike.mean()), float(alike.min()), float(abs(ratio - 1)))

    def _cached(self) -> Ready | Status:
        state, why, plan = _fetch(self.path, self._key)
        if state != "current":
            return self._status(state, why)
        try:
            engine, agreement = self._start(plan)
        except tensorrt.Unloadable:
            return self._status("damaged", "TensorRT does not load it")
        if not agreement.within(_LIMITS[self._precision]):
            return self._status("damaged", f"its outputs are wrong: {agreement}")
        return Ready(engine, self._status(state, why), agreement)

    def _build(self, found: Status, *, afresh: bool) -> Ready:
        require_space(self.path, 2 * self._size)
        reason = f" The old one is {found.state}: {found.why}." if found.why else ""
        note(f"Building the {self._part} engine, which can take many minutes.{reason}")
        start, timings = time.perf_counter(), self.path.with_name("timings.cache")
        known = b"" if afresh else _fetch(timings, self._machine)[2]
        built = tensorrt.build(
            self._graph, workspace_mb=self._workspace_mb, timings=known, patchwise=self._patchwise
        )
        engine, agreement = self._start(built.plan)
        if not agreement.within(_LIMITS[self._precision]):
            safer = {"qdq": "encoder_precision to f16", "f16": "encoder_precision to f32"}
            raise AgentError(
                f"{self._graph}: TensorRT's engine for it gives wrong outputs ({agreement}), and "
                f"was not kept; set model.{safer.get(self._precision, 'encoder_device to cuda')}"
            )
        _store(timings, self._machine, built.timings)
        _store(self.path, self._key, built.plan)
        return Ready(engine, found, agreement, time.perf_counter() - start)

    def ready(self, *, rebuild: bool = False) -> Ready:
        """Return the engine, loaded and checked against float32. Build it first if necessary."""
        if not rebuild and isinstance(cached := self._cached(), Ready):
            return cached
        with locked(self.path.parent):
            # Another process may have built it while this one waited.
            found = self.status() if rebuild else self._cached()
            if isinstance(found, Ready):
                return found
            # The same timings would choose the same kernels, and a kernel may be what was wrong.
            return self._build(found, afresh=rebuild or found.state == "damaged")


def engine_status(bundle: Bundle, config: ModelConfig) -> list[Status]:
    """Return the status of each TensorRT engine that `config` uses, if any. Nothing is built."""
    if config.encoder_device != "tensorrt":
        return []
    return [Slot(bundle, config, part).status() for part in encoders_in_use(bundle, config)]
