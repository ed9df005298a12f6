"""Live video sources: a camera that reconnects after faults, or a file played in a loop."""

import os
import re
import threading
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from edge_agent.arrays import Floats, Picture
from edge_agent.child import ChildProcessLost
from edge_agent.config.kiosk import CameraConfig
from edge_agent.errors import AgentError, InputError
from edge_agent.messages import Frame
from edge_agent.sources import player
from edge_agent.sources.clip import Clip
from edge_agent.sources.feeds import Captured, Feed, Pipeline, csi_pipeline
from edge_agent.sources.usb import UsbCamera
from edge_agent.sources.view import as_mounted

_SECRETS = re.compile(r"(?<=://)[^\s]*@|(?<=[?&_\s-])(?:pw|pwd|pass\w*|token)=[^\s&]*", re.I)
_OLDEST_S = 1.0  # a capture timestamp older than this is taken to be wrong
_LEAST_STEP_S = 1e-3


def without_secrets(text: str) -> str:
    """Return `text` without the credentials in any URL or pipeline that it holds."""
    return _SECRETS.sub("", text)


@dataclass(frozen=True)
class CameraTimeouts:
    """A camera's timeouts and retry delays, in seconds."""

    first_frame: float = 15
    next_frame: float = 4
    same_picture: float = 10
    first_retry: float = 0.5
    longest_retry: float = 5


@dataclass(frozen=True)
class Outputs:
    """The callbacks to which a live source sends frames, audio and faults.

    Times are in seconds since `start`, a `time.monotonic` reading. `rate` is the sample rate in Hz.
    """

    start: float
    see: Callable[[Frame], None]
    hear: Callable[[float, Floats], None]
    rate: int
    set_fault: Callable[[str | None], None]  # called with None to clear the fault


class Camera:
    """A USB, CSI, RTSP or GStreamer camera, read through a child process."""

    has_sound = False

    def __init__(
        self, config: CameraConfig, patience: CameraTimeouts | None = None, dev: Path = Path("/dev")
    ) -> None:
        spec = config.source
        self.name = without_secrets(spec)
        self._config, self._timeouts = config, patience or CameraTimeouts()
        self._connect: Callable[[], Feed]
        self._noisy = True  # a real sensor never gives the same picture twice
        if spec.lower().startswith(("rtsp://", "rtsps://")):
            self._connect = partial(Captured, "rtsp", spec, config)
            self._remedy = "check the address, the password and the network"
        elif csi := re.fullmatch(r"csi:(\d{1,2})", spec):
            self._connect = partial(Pipeline, csi_pipeline(int(csi[1]), config), live=True)
            self._remedy = "check the ribbon cable, and that nvargus-daemon is running"
        elif _is_pipeline(spec):
            self._connect = partial(Pipeline, spec.removeprefix("gst:"))
            self._remedy, self._noisy = "try it with gst-launch-1.0", False
        else:
            usb = UsbCamera(spec, dev)
            self._connect = lambda: Captured("usb", str(usb.node()), config)
            self._remedy = "close other programs that use it, and check its cable"
        self._feed: Feed | None = None
        self._first: tuple[float, Picture] | None = None
        self._stop = threading.Event()

    def open(self) -> float:
        """Connect and wait for the first frame. Return its capture time, by `time.monotonic`."""
        self._first = self._read(self._timeouts.first_frame)
        return self._first[0]

    def _read(self, timeout: float) -> tuple[float, Picture]:
        feed = self._feed = self._feed or self._connect()
        try:
            stamp, picture = feed.read(timeout)
        except ChildProcessLost as error:
            why = without_secrets(feed.why() or str(error)).rstrip(".")[:200]
            self.close()
            raise AgentError(
                f"the camera {self.name} gives no picture ({why}); {self._remedy}"
            ) from error
        now = time.monotonic()
        return stamp if now - _OLDEST_S < stamp <= now else now, picture

    def run(self, outputs: Outputs) -> None:
        """Send frames to `outputs` until `stop`. Report faults, and reconnect with back-off."""
        patience, t = self._timeouts, -1.0
        look, changed_at, wait = -1, 0.0, patience.first_retry
        while not self._stop.is_set():
            try:
                timeout = patience.next_frame if self._feed else patience.first_frame
                (stamp, picture), self._first = self._first or self._read(timeout), None
                if (new := zlib.crc32(picture[::7].tobytes())) != look:
                    look, changed_at = new, stamp
                elif self._noisy and stamp - changed_at > patience.same_picture:
                    raise AgentError(
                        f"the camera {self.name} repeats one picture; "
                        "uncover it, or unplug it and plug it in again"
                    )
            except (AgentError, OSError) as error:
                self.close()
                if not self._stop.is_set():
                    outputs.set_fault(str(error))
                self._stop.wait(wait)
                wait = min(2 * wait, patience.longest_retry)
                continue
            wait, t = patience.first_retry, max(stamp - outputs.start, t + _LEAST_STEP_S)
            outputs.set_fault(None)
            outputs.see(Frame(t, partial(as_mounted, picture, self._config)))

    def stop(self) -> None:
        self._stop.set()
        if feed := self._feed:
            feed.child.kill()

    def close(self) -> None:
        feed, self._feed = self._feed, None
        if feed is not None:
            feed.child.close()


class LoopedFile:
    """A video file played in real time and in a loop, in place of a camera."""

    def __init__(self, config: CameraConfig) -> None:
        self._clip, self._config = Clip(config.source), config
        self.name, self.has_sound = config.source, self._clip.has_sound
        self._stop = threading.Event()

    def open(self) -> float:
        """Return the current `time.monotonic`, which stands for the first frame's capture time."""
        return time.monotonic()

    def run(self, outputs: Outputs) -> None:
        """Send the file's frames and audio to `outputs`, over and over, until `stop`."""

        def now() -> float:
            return time.monotonic() - outputs.start

        def see(frame: Frame) -> None:
            outputs.set_fault(None)
            outputs.see(frame.changed(partial(as_mounted, camera=self._config)))

        hear, start = outputs.hear if self.has_sound else None, now()
        start = start if start > _OLDEST_S else 0.0
        while not self._stop.is_set():
            try:
                start = player.play(self._clip, start, now, self._stop, see, hear, outputs.rate)
            except InputError as error:
                outputs.set_fault(str(error))
                self._stop.wait(1)
                start = now()
            start = max(start, now() - _OLDEST_S)

    def stop(self) -> None:
        self._stop.set()

    def close(self) -> None:
        """Do nothing: the file is opened and closed by each pass of the loop."""


def _is_pipeline(spec: str) -> bool:
    return spec.startswith("gst:") or "!" in spec or bool(re.match(r"\w+src(\s|$)", spec))


def find_camera(config: CameraConfig) -> Camera | LoopedFile:
    """Return the live source that `config.source` names, without connecting to it."""
    spec = config.source
    if os.path.isfile(spec):
        return LoopedFile(config)
    if not (_is_pipeline(spec) or spec.lower().startswith(("rtsp://", "rtsps://", "/dev/"))):
        if "://" in spec or (spec.startswith("csi:") and not spec[4:].isdecimal()):
            raise InputError(
                f"{without_secrets(spec)}: is not a source; give a camera's number or name, csi:0, "
                "an rtsp:// address, a GStreamer pipeline or a video file"
            )
        if os.sep in spec or re.search(r"\.[a-z]\w{1,3}$", spec, re.I):
            return LoopedFile(config)  # raises an error that says what is wrong with the path
    return Camera(config)
