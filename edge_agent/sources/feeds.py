"""One connection to a camera, as a child process that sends raw frames."""

import json
import os
import re
import shlex
import sys
import time
from typing import Protocol

import numpy as np

from edge_agent.arrays import Picture
from edge_agent.child import Child, ChildProcessLost
from edge_agent.config.kiosk import LONGEST_SIDE, CameraConfig
from edge_agent.errors import AgentError, InputError
from edge_agent.sources.capture_child import HEADER

_SINK = "edge_agent_sink"
_CAPS = re.compile(rf"{_SINK}\S*: caps = .*\bwidth=\(int\)(\d+).*\bheight=\(int\)(\d+).*\n")
_COMPLAINT = re.compile(r"^(?:ERROR|WARNING): (?:from element \S+: )?(.*)", re.M)


class Feed(Protocol):
    """One connection to a camera, through a child process."""

    child: Child

    def read(self, timeout: float) -> tuple[float, Picture]:
        """Return the next frame's capture time (by `time.monotonic`, at best) and its picture.

        Raise ChildProcessLost if the child ends, or sends nothing for `timeout` seconds.
        """

    def why(self) -> str:
        """Return the reason that the child printed for its failure, or ""."""


def _require_size(width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE:
        raise InputError(
            f"the camera gives {width} x {height}, and the limit is {LONGEST_SIDE} pixels a side; "
            "choose a smaller resolution"
        )


class Captured:
    """A feed from a USB camera or an RTSP stream, read by capture_child.py."""

    def __init__(self, kind: str, address: str, config: CameraConfig) -> None:
        self.child = Child([sys.executable, "-m", "edge_agent.sources.capture_child", "{fd}"])
        size = {"width": config.width or 640, "height": config.height or 480, "fps": config.fps}
        self._settings: str | None = json.dumps({"kind": kind, "address": address, **size})

    def read(self, timeout: float) -> tuple[float, Picture]:
        if self._settings is not None:
            self.child.send(self._settings)
            self._settings = None
        stamp, height, width = HEADER.unpack(self.child.read(HEADER.size, timeout))
        _require_size(width, height)
        pixels = self.child.read(height * width * 3, timeout)
        return stamp, np.frombuffer(pixels, np.uint8).reshape(height, width, 3)

    def why(self) -> str:
        return self.child.last_line


def csi_pipeline(sensor: int, config: CameraConfig) -> str:
    """Return the GStreamer pipeline for a Jetson's CSI camera number `sensor`."""
    size = f"width={config.width or 1280},height={config.height or 720}"
    return (
        f"nvarguscamerasrc sensor-id={sensor} ! "
        f"video/x-raw(memory:NVMM),{size},framerate={config.fps}/1 ! "
        "nvvidconv ! video/x-raw,format=BGRx"
    )


class Pipeline:
    """A feed from a GStreamer pipeline, run by gst-launch-1.0."""

    def __init__(self, pipeline: str, *, live: bool = False) -> None:
        """Start `pipeline`. Unless it is known to be `live`, it is paced by its own timestamps."""
        pipeline = re.sub(r"!\s*(app|fake|autovideo)sink\b[^!]*$", "", pipeline)
        try:
            words = shlex.split(pipeline.replace("!", " ! "))
        except ValueError as error:
            raise InputError(f"the camera's pipeline has a problem ({error}); close it") from error
        ending = f"! videoconvert ! video/x-raw,format=RGB ! fdsink name={_SINK} fd={{fd}}"
        command = ["gst-launch-1.0", "-v", *words, *ending.split(), f"sync={not live}".lower()]
        # With a display set, the Jetson's camera daemon tries to use it, and fails.
        environment = {key: value for key, value in os.environ.items() if key != "DISPLAY"}
        try:
            self.child = Child(command, environment | {"LC_ALL": "C.UTF-8"})
        except FileNotFoundError as error:
            raise AgentError(
                "gst-launch-1.0 is not installed; run `sudo apt-get install gstreamer1.0-tools "
                "gstreamer1.0-plugins-base gstreamer1.0-plugins-good`"
            ) from error
        self._size: tuple[int, int] | None = None

    def _announced(self) -> tuple[int, int] | None:
        sizes = _CAPS.findall(self.child.printed)
        if sizes:
            self.child.printed = ""
        return (int(sizes[-1][0]), int(sizes[-1][1])) if sizes else self._size

    def read(self, timeout: float) -> tuple[float, Picture]:
        deadline = time.monotonic() + timeout
        while self._size is None:
            self.child.wait(deadline, data=False)
            self._size = self._announced()
        width, height = self._size
        _require_size(width, height)
        stride = (width * 3 + 3) // 4 * 4  # GStreamer pads each row
        rows = np.frombuffer(self.child.read(height * stride, timeout), np.uint8)
        if self._announced() != self._size:  # raw frames do not say where the new size begins
            raise ChildProcessLost("its resolution changed")
        return time.monotonic(), rows.reshape(height, -1)[:, : width * 3].reshape(height, width, 3)

    def why(self) -> str:
        return str(next(iter(_COMPLAINT.findall(self.child.printed)), ""))
