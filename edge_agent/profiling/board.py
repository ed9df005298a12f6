"""Identifies the board from the files that its kernel and JetPack provide."""

import platform
import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path("/")

# A carrier's maker may call the board anything, so the module's part number is tried first.
# The 8 GB Orin NX (p3767-0001) gets the Nano's profile, because memory decides what fits.
_PROFILES = (
    (r"p3767-0000", "orin-nx"),
    (r"p3767", "orin-nano"),
    (r"p3701", "agx-orin"),
    (r"p3834|tegra264|\bthor\b", "thor"),
    (r"agx orin", "agx-orin"),
    (r"orin nx", "orin-nx"),
    (r"\borin\b|tegra234", "orin-nano"),
)
_JETPACKS = {
    "36.2": "6.0",
    "36.3": "6.0",
    "36.4.0": "6.1",
    "36.4": "6.2",
    "36.5": "6.2",
    "38.2": "7.0",
    "38.4": "7.1",
    "39.2": "7.2",
}


@dataclass(frozen=True)
class Board:
    """The machine that this runs on, and the shipped profile that suits it."""

    name: str
    profile: str
    jetson: bool = False
    l4t: str | None = None  # such as 36.4.3
    jetpack: str | None = None  # None too for an L4T that this release does not know


def read(path: Path) -> str:
    """Return the text of a small kernel file, or "" if it is absent or cannot be read."""
    try:
        # Unbuffered, since a sensor that is powered down answers with EAGAIN.
        with path.open("rb", buffering=0) as file:
            raw = file.read() or b""
    except OSError:
        return ""
    return raw.replace(b"\0", b" ").decode(errors="replace").strip()


def _l4t(root: Path) -> str | None:
    found = re.search(r"R(\d+).*?REVISION: *([\d.]*\d)", read(root / "etc/nv_tegra_release"))
    return f"{found[1]}.{found[2]}" if found else None


def _jetpack(l4t: str) -> str | None:
    return _JETPACKS.get(l4t) or _JETPACKS.get(".".join(l4t.split(".")[:2]))


def _processor(root: Path) -> str:
    found = re.search(r"^model name\s*: *(.+)", read(root / "proc/cpuinfo"), re.MULTILINE)
    return found[1] if found else platform.machine()


def _desktop_gpu(root: Path) -> str | None:
    for path in sorted(root.glob("proc/driver/nvidia/gpus/*/information")):
        if found := re.search(r"^Model:\s*(.+)", read(path), re.MULTILINE):
            return found[1]
    # Containers and WSL may have only the device.
    present = (root / "dev/nvidiactl").exists() or (root / "usr/lib/wsl/lib/libcuda.so.1").exists()
    return "NVIDIA GPU" if present else None


def detect_board(root: Path = ROOT) -> Board:
    model = read(root / "proc/device-tree/model")
    described = f"{read(root / 'proc/device-tree/compatible')} {model}".lower()
    l4t = _l4t(root)
    if l4t or "nvidia,tegra" in described:
        # An unknown Jetson gets the most modest of their profiles.
        known = (name for pattern, name in _PROFILES if re.search(pattern, described))
        jetpack = _jetpack(l4t) if l4t else None
        return Board(model or "NVIDIA Jetson", next(known, "orin-nano"), True, l4t, jetpack)
    if gpu := _desktop_gpu(root):
        return Board(f"{gpu}, {_processor(root)}", "cuda")
    return Board(model or _processor(root), "cpu")
