"""Finds a USB camera, and the same one again after it comes back under another number."""

import os
from pathlib import Path

from edge_agent.errors import AgentError


def stable_name(node: Path, dev: Path) -> Path | None:
    """Return a link to `node` that survives replugging, by serial number or else by USB port."""
    links = [*sorted(dev.glob("v4l/by-id/*")), *sorted(dev.glob("v4l/by-path/*"))]
    return next((link for link in links if link.resolve() == node.resolve()), None)


class UsbCamera:
    """Finds a USB camera's device node, even after replugging has changed its number."""

    def __init__(self, spec: str, dev: Path = Path("/dev")) -> None:
        """Name the camera by `spec`: an index, a path, or part of a name in /dev/v4l/by-id."""
        self._spec, self._dev = spec, dev
        self._known: Path | None = None

    def _first(self) -> Path:
        if self._spec.isdecimal():
            return self._dev / f"video{int(self._spec)}"
        if os.sep in self._spec:
            return Path(self._spec)
        links = sorted(self._dev.glob("v4l/by-id/*"))
        named = [link for link in links if self._spec.lower() in link.name.lower()]
        return named[0] if named else self._dev / "v4l/by-id" / self._spec

    def node(self) -> Path:
        """Return the camera's current device node, or raise AgentError if it cannot be opened."""
        path = self._known or self._first()
        if not os.path.exists(path):
            there = [link.name for link in sorted(self._dev.glob("v4l/by-id/*-index0"))]
            there = there or [str(node) for node in sorted(self._dev.glob("video*"))]
            choice = f"one of {', '.join(there)}" if there else "a video file"
            raise AgentError(f"there is no camera at {path}; plug it in, or give --source {choice}")
        if not os.access(path, os.R_OK | os.W_OK):
            raise AgentError(
                f"the camera {path} may not be opened; run `sudo usermod -aG video $USER`, "
                "and log in again"
            )
        linked = path.parent.parent == self._dev / "v4l"
        self._known = path if linked else stable_name(path, self._dev) or path
        return path.resolve()
