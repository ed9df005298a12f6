"""The child process that reads a USB camera or an RTSP stream, and writes raw frames to a pipe.

It is a process because a read that blocks for ever, or a decoder that crashes, can only be ended by
ending its process. Its settings come as a line of JSON on standard input, where no other user can
read a password.
"""

import json
import os
import struct
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from edge_agent.arrays import Array

HEADER = struct.Struct("<dII")  # when it was captured, by time.monotonic; height; width
_LONGEST_SIDE = 1920
_TIMEOUT_S = 5.0

_Captured = Iterator[tuple[float, Array]]


def _usb(address: str, width: int, height: int, fps: int) -> _Captured:
    import cv2

    capture = cv2.VideoCapture(address, cv2.CAP_V4L2)
    if not capture.isOpened():
        raise OSError("it is busy, or gives no video")
    if width * height > 640 * 480:  # more does not fit through USB 2 uncompressed
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
    capture.set(cv2.CAP_PROP_FPS, fps)
    capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)  # with one, many drivers halve their rate
    while True:
        got, picture = capture.read()
        if not got:
            raise OSError("it is busy, or was unplugged")
        # V4L2 stamps a buffer on the monotonic clock when the sensor delivers it.
        yield capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)


def _rtsp(address: str, **_: int) -> _Captured:
    import av

    options = {"rtsp_flags": "prefer_tcp", "flags": "low_delay", "analyzeduration": "500000"}
    with av.open(address, "r", "rtsp", options=options, timeout=_TIMEOUT_S) as container:
        for packet in container.demux(video=0):
            arrived = time.monotonic()
            try:
                frames = container.streams.video[0].decode(packet)
            except av.InvalidDataError:  # the next key frame puts it right
                continue
            for frame in frames:
                scale = min(1, _LONGEST_SIDE / max(frame.width, frame.height))
                width, height = round(frame.width * scale), round(frame.height * scale)
                yield (
                    arrived,
                    frame.to_ndarray(format="rgb24", width=width, height=height, threads=1),
                )
    raise OSError("the stream ended")


def main() -> None:
    settings: dict[str, Any] = json.loads(sys.stdin.readline())
    capture = _rtsp if settings.pop("kind") == "rtsp" else _usb
    try:
        with os.fdopen(int(sys.argv[1]), "wb") as out:
            for stamp, picture in capture(**settings):
                out.write(HEADER.pack(stamp, *picture.shape[:2]))
                out.write(np.ascontiguousarray(picture).data)
                out.flush()
    except Exception as error:
        sys.exit(str(getattr(error, "strerror", None) or error))


if __name__ == "__main__":
    main()
