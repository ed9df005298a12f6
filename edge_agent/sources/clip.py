"""Reads a video file with its true timestamps, oriented as a player would show it."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from edge_agent.arrays import Floats, Picture
from edge_agent.errors import brief
from edge_agent.messages import Frame
from edge_agent.sources.converter import Converter
from edge_agent.sources.source import BadSource

LONGEST_SIDE = 8192  # pixels
_ENDING_SLACK_S = 0.5  # headers state the length roughly
_SOUND_SLACK_S = 0.05
_STILL_HZ, _STILL_FRAMES = 15, 15
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
_AGAIN = "copy or record it again"


def upright(frame: av.VideoFrame, stretch: float) -> Picture:
    """Return `frame` as RGB, its width scaled by `stretch`, and turned as its metadata says."""
    # By default each frame starts a thread per core, which costs more than they save.
    width = max(1, round(frame.width * stretch))
    picture = frame.to_ndarray(format="rgb24", width=width, threads=1)
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is not None:
        # A point (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5]
        if abs(b) > abs(a):
            picture, a, d = picture.swapaxes(0, 1), c, b
        picture = picture[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
    return np.ascontiguousarray(picture, np.uint8)


class Clip:
    """A video file or a still picture, as a Source."""

    def __init__(self, name: str) -> None:
        """Check the file `name`, and raise BadSource at once if it has no first frame."""
        self.name = name
        path = Path(name)
        if not os.path.isfile(path):
            problem = "is not a file" if os.path.exists(path) else "does not exist"
            raise BadSource(f"{name}: {problem}; give the path of a video file")
        if path.stat().st_size == 0:
            raise BadSource(f"{name}: is empty; {_AGAIN}")
        self._start = 0.0  # the first frame's own stamp
        next(self.frames())

    def _open(self) -> InputContainer:
        try:
            # A playlist or a name with a colon in it must not lead FFmpeg to the network.
            return av.open(
                f"file:{os.path.abspath(self.name)}",
                options={"protocol_whitelist": "file"},
                metadata_errors="ignore",
            )
        except PermissionError as error:
            raise BadSource(f"{self.name}: may not be read; check its permissions") from error
        except (av.FFmpegError, UnicodeError) as error:
            raise BadSource(
                f"{self.name}: is not a video, or is cut short ({brief(error)}); {_AGAIN}"
            ) from error

    def _video(self, container: InputContainer) -> VideoStream:
        cover = av.stream.Disposition.attached_pic
        streams = [stream for stream in container.streams.video if not stream.disposition & cover]
        if not streams or container.format.name == "tty":  # FFmpeg takes plain text for ANSI art
            what = "has sound but no picture" if container.streams.audio else "is not a video"
            raise BadSource(f"{self.name}: {what}; give a video file")
        stream = streams[0]
        if stream.codec_context is None:
            raise BadSource(f"{self.name}: its video codec is not known; convert it to H.264")
        if max(stream.width, stream.height) > LONGEST_SIDE:
            raise BadSource(
                f"{self.name}: is {stream.width} x {stream.height}, and the limit is "
                f"{LONGEST_SIDE} pixels a side; scale it down"
            )
        return stream

    def frames(self) -> Iterator[Frame]:
        """Yield the frames from time 0. A still picture is held for a second, like a pose."""
        for frame in self._frames():
            yield frame
            if self.name.lower().endswith(_PICTURE_SUFFIXES):
                same = partial(getattr, frame, "picture")
                yield from (Frame(index / _STILL_HZ, same) for index in range(1, _STILL_FRAMES))
                return

    def _frames(self) -> Iterator[Frame]:
        last = None
        with self._open() as container:
            video = self._video(container)
            stretch = float(video.sample_aspect_ratio or 1)
            period = 1 / float(video.guessed_rate or 25)
            shift = 0.0
            try:
                for frame in _decoded(container, video):
                    if last is None:
                        self._start = frame.time or 0.0
                        t = 0.0
                    elif frame.time is None:  # a raw stream
                        t = last + period
                    else:
                        t = frame.time - self._start + shift
                        if t <= last:  # joined recordings start their stamps again
                            shift += last + period - t if last - t > 1 else 0
                            t = last + (period if last - t > 1 else period / 100)
                    last = t
                    yield Frame(t, partial(upright, frame, stretch))
            except (av.FFmpegError, EOFError) as error:
                where = "before its first frame" if last is None else f"at {last:.1f} s"
                raise BadSource(
                    f"{self.name}: breaks off {where} ({brief(error)}); {_AGAIN}", last or 0.0
                ) from error
        if last is None:
            raise BadSource(f"{self.name}: holds no frames; {_AGAIN}")

    @property
    def has_sound(self) -> bool:
        with self._open() as container:
            return bool(container.streams.audio)

    def sound(self, rate: int) -> Iterator[Floats]:
        """Yield mono samples at `rate` Hz, aligned with the frames. Gaps become silence."""
        with self._open() as container:
            if not container.streams.audio:
                return
            given = 0
            try:
                for frame in _resampled(container, rate):
                    samples = frame.to_ndarray().mean(axis=0, dtype=np.float32)
                    late = (
                        0
                        if frame.time is None
                        else round((frame.time - self._start) * rate) - given
                    )
                    if given and abs(late) < _SOUND_SLACK_S * rate:
                        late = 0
                    for start in range(0, late, rate):
                        yield np.zeros(min(rate, late - start), np.float32)
                    samples = samples[max(0, -late) :]
                    given += max(0, late) + len(samples)
                    yield samples
            except (av.FFmpegError, ValueError) as error:
                raise BadSource(
                    f"{self.name}: its sound breaks off at {given / rate:.1f} s "
                    f"({brief(error)}); {_AGAIN}",
                    given / rate,
                ) from error


def _resampled(container: InputContainer, rate: int) -> Iterator[av.AudioFrame]:
    convert = Converter(rate)
    for frame in container.decode(audio=0):
        yield from convert(frame)
    yield from convert(None)


def _decoded(container: InputContainer, video: VideoStream) -> Iterator[av.VideoFrame]:
    """Yield the decoded frames. Raise EOFError if the file ends well before its stated length."""
    reached = 0.0
    for packet in container.demux():
        if packet.pts is not None and packet.time_base:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is video:
            yield from video.decode(packet)
    # Some containers state an end time, and others a length from their first stamp.
    stated = (container.duration or 0) / av.time_base
    if container.format.name == "avi":  # FFmpeg shrinks its duration to fit what is there
        stated = float(video.frames * (video.time_base or 0))
    last_frame = 1 / float(video.average_rate or 1)
    if reached and reached < stated - max(_ENDING_SLACK_S, 2 * last_frame):
        raise EOFError(f"it should last {stated:.1f} s")
