"""Finds what would keep the kiosk from working. It downloads and builds nothing.

Each check imports what it tests, so that a broken library fails one check and not the command.
"""

import grp
import importlib.metadata
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from edge_agent.config import Config
from edge_agent.errors import AgentError, brief
from edge_agent.files import cache_dir, size_text, writing
from edge_agent.profiling.board import ROOT, detect_board
from edge_agent.profiling.sensors import read_sensors

if TYPE_CHECKING:
    from edge_agent.models.bundle import Bundle
    from edge_agent.speech.devices import Part

_LEAST_DISK = 1e9
_NODES = ("nvmap", "nvhost-gpu", "nvidiactl", "dri/renderD*", "video*", "snd/pcm*")


@dataclass(frozen=True)
class Finding:
    """The outcome of one check, with the remedy if it did not pass."""

    check: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    remedy: str = ""


class _Warning(AgentError):
    """A problem that degrades the kiosk, but does not stop it from running."""


def _installed(*prefixes: str) -> dict[str, str]:
    found = {
        name: package.version
        for package in reversed(list(importlib.metadata.distributions()))
        if (name := (package.name or "").lower().replace("_", "-")).startswith(prefixes)
    }
    # Set-up leaves an empty `onnxruntime` beside the GPU one, to keep pip from fetching another.
    return {name: version for name, version in found.items() if not version.endswith("+gpu")}


class Doctor:
    """Checks the board, libraries, devices and models against a configuration."""

    def __init__(self, config: Config, root: Path = ROOT) -> None:
        self._config, self._root, self._board = config, root, detect_board(root)

    def examine(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], str]] = {
            "board": self._describe_board,
            "jetpack": self._jetpack,
            "cuda": self._cuda,
            "tensorrt": self._tensorrt,
            "llama.cpp": self._offload,
            "opencv": self._opencv,
            "onnxruntime": self._onnxruntime,
            "permissions": self._permissions,
            "camera": self._camera,
            "microphone": partial(self._sound, "microphone"),
            "loudspeaker": partial(self._sound, "loudspeaker"),
            "disk": self._disk,
            "bundle": self._hashes,
            "memory": self._memory,
            "engines": self._engines,
            "speech": self._speech,
        }
        for name, check in checks.items():
            try:
                yield Finding(name, "ok", check())
            except AgentError as error:
                cause, _, remedy = str(error).rpartition("; ")
                yield Finding(
                    name, "warn" if isinstance(error, _Warning) else "fail", cause, remedy
                )
            except Exception as error:
                yield Finding(name, "fail", brief(error), "run `make setup`, or install it again")

    def _describe_board(self) -> str:
        now = read_sensors(self._root)
        readings = [now.power_mode, now.celsius and f"{now.celsius:.0f} °C"]
        about = ", ".join(str(part) for part in (self._board.name, *readings) if part)
        if now.throttled:
            raise _Warning(f"{about}, is throttled by heat; check the fan and the case's vents")
        return f"{about} (profile {self._board.profile})"

    def _jetpack(self) -> str:
        board = self._board
        if not board.jetson:
            return "not a Jetson"
        if board.l4t is None or int(board.l4t.split(".")[0]) < 36:
            raise AgentError(f"L4T is {board.l4t or 'not found'}; flash JetPack 6 or 7")
        if board.jetpack is None:
            raise _Warning(f"L4T {board.l4t} is newer than this release; run `make test-device`")
        return f"JetPack {board.jetpack} (L4T {board.l4t})"

    def _cuda(self) -> str:
        from edge_agent.backends import cuda

        devices = {self._config.model.encoder_device, self._config.model.decoder_device}
        try:
            return cuda.describe_gpu()
        except AgentError:
            if devices & {"cuda", "tensorrt"}:
                raise
            if self._board.profile != "cpu":
                raise _Warning("there is a GPU, but CUDA does not work; run `make setup`") from None
            return "no GPU, and none is asked for"

    def _tensorrt(self) -> str:
        from edge_agent.backends import tensorrt

        wanted = self._config.model.encoder_device == "tensorrt"
        return f"TensorRT {tensorrt.version()}" if wanted else "not asked for"

    def _offload(self) -> str:
        from edge_agent.backends import llama

        if llama.has_cuda():
            return "can offload to the GPU"
        problem = "it cannot offload to the GPU; run `make setup` where CUDA works"
        if self._config.model.decoder_device == "cuda":
            raise AgentError(problem)
        if self._config.model.decoder_device == "auto" and self._board.profile != "cpu":
            raise _Warning(problem)
        return "runs on the CPU"

    def _one_of(self, found: dict[str, str], keep: str) -> str:
        names = ", ".join(f"{name} {version}" for name, version in found.items())
        if len(found) > 1:
            raise AgentError(
                f"{names} overwrite each other; run `{sys.executable} -m pip uninstall "
                f"{' '.join(found)}`, and install only {keep}"
            )
        return names

    def _opencv(self) -> str:
        names = self._one_of(_installed("opencv-"), "opencv-contrib-python")
        import cv2

        return names or f"the system's, {cv2.__version__}"

    def _onnxruntime(self) -> str:
        found = _installed("onnxruntime")
        found = {name: found[name] for name in ("onnxruntime", "onnxruntime-gpu") if name in found}
        names = self._one_of(found, "one of them")
        from edge_agent.backends import onnx

        if self._config.model.encoder_device == "cuda" and not onnx.has_cuda():
            raise AgentError(f"{names} has no CUDA provider; run `make setup` where CUDA works")
        return names

    def _permissions(self) -> str:
        nodes = [node for pattern in _NODES for node in sorted(self._root.glob(f"dev/{pattern}"))]
        if not (closed := [node for node in nodes if not os.access(node, os.R_OK | os.W_OK)]):
            return f"all {len(nodes)} GPU, camera and sound devices may be opened"
        groups = sorted({grp.getgrgid(node.stat().st_gid).gr_name for node in closed} - {"root"})
        remedy = f"run `sudo usermod -aG {','.join(groups)} $USER`, and log in again"
        remedy = remedy if groups else "give them to the video group with a udev rule"
        raise AgentError(f"{', '.join(map(str, closed[:4]))} may not be opened; {remedy}")

    def _camera(self) -> str:
        from edge_agent.sources.camera import find_camera
        from edge_agent.sources.usb import stable_name

        source, dev = self._config.camera.source, self._root / "dev"
        with closing(find_camera(self._config.camera)) as camera:
            camera.open()
        if source.isdecimal() and (link := stable_name(dev / f"video{source}", dev)):
            raise _Warning(f"its number can change at a restart; set camera.source to {link}")
        return f"{camera.name} gives pictures"

    def _sound(self, part: "Part") -> str:
        from edge_agent.speech.devices import open_stream, plain_name, portaudio

        hearing, voice = self._config.hearing, self._config.voice
        if not (hearing if part == "microphone" else voice).enabled:
            return "turned off"
        name = hearing.microphone if part == "microphone" else voice.loudspeaker
        try:
            stream = open_stream(part, name, lambda rate: lambda block, *_: block.fill(0))
        except AgentError as error:
            raise (AgentError if name else _Warning)(str(error)) from error
        with closing(stream):
            device = portaudio().query_devices()[stream.device]
            return f"{plain_name(device['name'])}, at {stream.samplerate:.0f} Hz"

    def _disk(self) -> str:
        folder = next(place for place in (cache_dir(), *cache_dir().parents) if place.exists())
        with writing(folder), tempfile.TemporaryFile(dir=folder):
            free = shutil.disk_usage(folder).free
        if free < _LEAST_DISK:
            raise _Warning(f"{folder} has only {size_text(free)} free; free some space")
        return f"{size_text(free)} free in {folder}"

    def _bundle(self) -> "Bundle":
        from edge_agent.models.bundle import Bundle
        from edge_agent.models.load import bundle_folder

        name = self._config.model.bundle
        if not (folder := bundle_folder(name)).exists() and cache_dir() in folder.parents:
            raise AgentError(f"{name} is not here yet; run `edge-agent prepare` with a network")
        return Bundle(folder)

    def _hashes(self) -> str:
        bundle = self._bundle()
        for name in bundle.manifest.files:
            bundle.file(name)
        if bundle.manifest.synthetic:
            raise AgentError(f"{bundle.folder} has random weights; export a real checkpoint")
        return f"{bundle.manifest.source} at {bundle.manifest.quant}, and every hash is right"

    def _memory(self) -> str:
        from edge_agent.models.footprint import free_memory, needs, require_memory

        free = f"{size_text(free_memory(self._root))} free"
        try:
            bundle = self._bundle()
        except AgentError:
            return free
        require_memory(bundle, self._config.model)
        total = sum(need.size for need in needs(bundle, self._config.model))
        return f"{free}, and the model needs about {size_text(total)}"

    def _engines(self) -> str:
        from edge_agent.models.engines import engine_status

        if self._config.model.encoder_device != "tensorrt":
            return "not asked for"
        found = engine_status(self._bundle(), self._config.model)
        about = ", ".join(f"{each.part} is {each.state}" for each in found)
        if any(each.state != "current" for each in found):
            raise _Warning(f"{about}, so the next start is slow; run `edge-agent engine`")
        return about

    def _speech(self) -> str:
        from edge_agent.service.prepare import absent

        if missing := absent(self._config):
            raise _Warning(f"{' and '.join(missing)} not here yet; run `edge-agent prepare`")
        return "what hearing, the voice and the facts need is here"
