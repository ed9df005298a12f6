import json
import os
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path

import pytest

from benchmarks import common
from benchmarks.visits import track
from edge_agent.config.kiosk import CameraConfig
from edge_agent.errors import AgentError, InputError
from edge_agent.sources.camera import Camera, CameraTimeouts, Outputs, find_camera, without_secrets
from tests.support import TINY, eventually, noise

HERE = Path(__file__).parent
QUICK = CameraTimeouts(
    first_frame=30, next_frame=2, same_picture=0.5, first_retry=0.05, longest_retry=0.2
)
PATTERN = "videotestsrc is-live=true pattern=red ! video/x-raw,width={},height=121"


class Watched:
    def __init__(self, camera):
        self.camera, self.frames, self.faults, self.fault, self.sound = camera, [], [], None, []
        self.start = camera.open()
        hear = lambda t, samples: self.sound.append(t)  # noqa: E731
        outputs = Outputs(self.start, self.frames.append, hear, 16_000, self.set_fault)
        self.thread = threading.Thread(target=camera.run, args=[outputs])
        self.thread.start()

    def set_fault(self, message):
        self.fault = message
        self.faults += [message] if message else []

    def fresh(self, count=3):
        """Frames from now on."""
        since = len(self.frames)
        return eventually(lambda: len(self.frames) >= since + count and self.frames[since:])

    def failed(self, words):
        return eventually(lambda: any(words in fault for fault in self.faults))

    def close(self):
        self.camera.stop()
        self.thread.join()
        self.camera.close()
        assert all(a.t < b.t for a, b in pairwise(self.frames))


@pytest.fixture
def watch(tmp_path):
    with ExitStack() as stack:

        def start(source, camera=None, **keys):
            camera = camera or Camera(CameraConfig(source=source, **keys), QUICK, tmp_path)
            watched = Watched(camera)
            stack.callback(watched.close)
            return watched

        yield start


@pytest.fixture
def plug(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(HERE / "webcam"))

    def plug_in(number, name="usb-Acme_Cam_123", **behaviour):
        (tmp_path / "draft").write_text(json.dumps(behaviour | {"name": name}))
        node = (tmp_path / "draft").rename(tmp_path / f"video{number}")
        link = tmp_path / f"v4l/by-id/{name}-video-index0"
        link.parent.mkdir(parents=True, exist_ok=True)
        if not link.is_symlink():
            link.symlink_to(node)
        return lambda: (node.unlink(), link.unlink())

    return plug_in


@pytest.mark.parametrize("source", ["2", "acme", "{}/video2"])
def test_a_usb_camera_by_index_name_or_path_turned_and_mirrored(watch, plug, tmp_path, source):
    plug(2)
    seen = watch(source.format(tmp_path), width=320, height=240, rotation=90, mirror=True)
    frame = seen.fresh()[-1]
    assert frame.picture.shape == (320, 240, 3) and tuple(frame.picture[0, 0, :2]) == (200, 255)
    assert seen.start + frame.t <= time.monotonic() - 0.05  # the sensor's stamp


def test_the_same_camera_is_found_under_a_new_number_and_no_other_is_taken(watch, plug):
    unplug = plug(0)
    seen = watch("0")
    unplug()
    plug(0, "usb-Other_Cam", red=7)
    seen.failed("there is no camera at")
    plug(4)
    seen.fresh()
    assert seen.fault is None and {frame.picture[1, 1, 0] for frame in seen.frames} == {200}


@pytest.mark.parametrize(
    ("fault", "words"), [("blocks", "stopped answering"), ("frozen", "repeats")]
)
def test_a_camera_that_hangs_or_freezes_is_opened_again(watch, plug, fault, words):
    plug(0)
    seen = watch("0")
    plug(0, **{fault: True})
    seen.failed(words)
    plug(0, red=9)
    eventually(lambda: seen.frames[-1].picture[1, 1, 0] == 9 and seen.fault is None)


def test_bad_stamps_a_new_size_and_a_falling_rate_are_taken_in_its_stride(watch, plug):
    plug(0)
    seen, now = watch("0"), time.monotonic() * 1000
    for behaviour in ({"stamps": [now, now, now - 300, -5, 0, 1e15]}, {"fps": 7, "size": [90, 50]}):
        plug(0, **behaviour)
        frames = seen.fresh(8)
    assert frames[-1].picture.shape == (90, 50, 3) and not seen.faults
    assert seen.start + frames[-1].t <= time.monotonic()


def test_what_is_wrong_with_a_usb_camera_is_named(plug, tmp_path):
    def opening(source):
        return Camera(CameraConfig(source=source), QUICK, tmp_path).open()

    with pytest.raises(AgentError, match=r"no camera at .*video0; plug it in"):
        opening("0")
    plug(1, busy=True)
    with pytest.raises(AgentError, match="one of usb-Acme_Cam_123-video-index0"):
        opening("0")
    with pytest.raises(AgentError, match=r"it is busy.*close other programs"):
        opening("1")


def test_real_opencv_refuses_what_is_no_camera():
    with pytest.raises(AgentError, match="gives no picture"):
        find_camera(CameraConfig(source="/dev/null")).open()


@pytest.mark.parametrize("width", [321, 322, 323])
def test_gstreamer_at_an_odd_width_and_killed_in_mid_frame(watch, width):
    seen = watch(PATTERN.format(width) + " ! appsink drop=1")
    os.kill(seen.camera._feed.child.pid, signal.SIGKILL)
    seen.failed("gives no picture")
    seen.fresh()
    for frame in seen.frames:
        assert frame.picture.shape == (121, width, 3)
        assert frame.picture[..., 0].min() > 240 and frame.picture[..., 1:].max() < 15


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("csi:0", 'no element "nvarguscamerasrc".*ribbon cable'),
        ("videotestsrc ! nonsense", 'no element "nonsense"'),
        (PATTERN.format(5000), "the limit is 4096"),
    ],
)
def test_a_pipeline_that_cannot_work_says_why(source, words):
    camera = find_camera(CameraConfig(source=source))
    with pytest.raises(AgentError, match=words):
        camera.open()
    camera.close()


def test_the_csi_pipeline_has_the_form_that_a_jetson_takes(watch, tmp_path, monkeypatch):
    launcher = tmp_path / "gst-launch-1.0"
    wanted = "-v nvarguscamerasrc sensor-id=1 ! video/x-raw(memory:NVMM),width=1280,height=720,"
    launcher.write_text(
        f'#!/bin/bash\n[[ -z $DISPLAY && $* == "{wanted}framerate=30/1 ! nvvidconv "* ]] || exit\n'
        'exec /usr/bin/gst-launch-1.0 -v videotestsrc is-live=true "${@:8}"\n'
    )
    launcher.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    monkeypatch.setenv("DISPLAY", ":0")
    assert watch("csi:1").fresh()[0].picture.shape == (240, 320, 3)


@contextmanager
def rtsp_server(port=0):
    command = ["/usr/bin/python3", HERE / "rtsp_server.py", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield int(server.stdout.readline())
        finally:
            server.kill()


def test_an_rtsp_server_that_restarts_and_a_password_that_is_never_shown(watch):
    with rtsp_server() as port:
        with pytest.raises(AgentError, match=r"401.*password") as refusal:
            find_camera(CameraConfig(source=f"rtsp://admin:hunter3@127.0.0.1:{port}/door")).open()
        seen = watch(f"rtsp://admin:hunter2@127.0.0.1:{port}/door")
        assert seen.fresh()[0].picture.shape == (240, 320, 3)
    seen.failed("refused")
    with rtsp_server(port):
        seen.fresh()
        assert seen.fault is None
    assert "hunter" not in f"{seen.camera.name} {seen.faults} {refusal.value}"


@pytest.mark.parametrize(
    "spec",
    [
        "rtsp://admin:se@cr/et@camera/a",
        "rtsp://camera/a?user=admin&password=secret&x=1",
        "rtsp://camera/user=admin_password=secret_channel=1",
        "rtspsrc location=rtsp://camera/a user-pw=secret ! decodebin",
    ],
)
def test_passwords_in_their_usual_places(spec):
    assert "cr" not in without_secrets(spec) and "camera" in without_secrets(spec)


def test_a_file_is_looped_with_its_sound(watch, tmp_path):
    path = common.write_clip(tmp_path / "short.mp4", noise(3), 10, track(0.3, []))
    seen = watch("", find_camera(CameraConfig(source=str(path))))
    seen.fresh(8)
    assert (seen.frames[0].picture == seen.frames[3].picture).all() and max(seen.sound) > 0.6


@pytest.mark.parametrize("source", ["absent.mp4", "http://127.0.0.1/a", "csi:x", str(TINY)])
def test_what_is_no_source(source):
    with pytest.raises(InputError):
        find_camera(CameraConfig(source=source))
