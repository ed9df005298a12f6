"""Reads a clip's frames by number, seeking where it can to avoid decoding earlier ones."""

import bisect
import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import av
import numpy as np

from edge_agent.arrays import Floats, Picture
from edge_agent.errors import brief
from edge_agent.messages import Frame
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.sources.clip import Clip, upright
from edge_agent.sources.source import BadSource


class Video(Clip):
    """A clip with numbered frames. As in the papers' loaders, time is number over average rate."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        stamps, self._keys = [], []
        with self._open() as container:
            video = self._video(container)
            self.fps = float(video.average_rate or video.guessed_rate or 25)
            try:
                for packet in container.demux(video):
                    if packet.size and not packet.is_discard:
                        stamps.append(packet.pts)
                        self._keys += [packet.pts] if packet.is_keyframe and packet.pts else []
            except av.FFmpegError as error:
                raise self._broken(brief(error)) from error
            # Seek only in MP4 and Matroska. Other containers' packets may lack time stamps,
            # or their frames may be restamped.
            self._seeks = None not in stamps and container.format.name[:3] in ("mov", "mat")
            stated = float((video.duration or 0) * (video.time_base or 0))
        self._stamps = sorted(stamp or 0 for stamp in stamps)
        self._keys.sort()
        self.count = len(stamps)
        self.length = self.count / self.fps
        if self.length < 0.9 * stated - 1:
            raise self._broken(f"it should last {stated:.1f} s")

    def _broken(self, why: str) -> BadSource:
        return BadSource(f"{self.name}: breaks off ({why}); copy it again")

    def index(self, t: float) -> int:
        """Return the number of the frame at `t` seconds, or of the last if `t` is past the end."""
        return min(math.floor(t * self.fps + 1e-6), self.count - 1)

    def require(self, start: float) -> None:
        """Raise BadSource if the video ends before `start` seconds."""
        if math.floor(start * self.fps) >= self.count:
            raise BadSource(
                f"{self.name}: ends at {self.length:.1f} s, before its row starts at {start:g} s; "
                "check that it is the right video"
            )

    def pictures(self, numbers: Sequence[int]) -> Iterator[Picture]:
        """Yield the pictures of the frames `numbers`, which must not decrease."""
        return (frame.picture for frame in self.numbered(numbers))

    def numbered(self, numbers: Sequence[int]) -> Iterator[Frame]:
        """Yield the frames `numbers`, which must not decrease."""
        with closing(self._sought(numbers) if self._seeks else self._counted(numbers)) as frames:
            for number in numbers:
                if (frame := next(frames, None)) is None:
                    raise self._broken(f"frame {number} cannot be decoded")
                yield frame

    def _counted(self, numbers: Sequence[int]) -> Generator[Frame, None, None]:
        frames, at, frame = self.frames(), -1, None
        for number in numbers:
            while at < number:
                frame, at = next(frames, frame), at + 1
            if frame is not None:
                yield Frame(number / self.fps, partial(getattr, frame, "picture"))

    def _sought(self, numbers: Sequence[int]) -> Generator[Frame, None, None]:
        with self._open() as container:
            video = self._video(container)
            stretch = float(video.sample_aspect_ratio or 1)
            frames, frame = container.decode(video), None
            try:
                for number in numbers:
                    stamp = self._stamps[number]
                    key = bisect.bisect_right(self._keys, stamp) - 1
                    reached = (frame.pts or 0) if frame else self._stamps[0]
                    if key > 0 and self._keys[key - 1] > reached:
                        container.seek(stamp, stream=video)
                        frames, frame = container.decode(video), None
                    while frame is None or (frame.pts or 0) < stamp:
                        if (frame := next(frames, None)) is None:
                            return
                    yield Frame(number / self.fps, partial(upright, frame, stretch))
            except av.FFmpegError as error:
                raise self._broken(brief(error)) from error

    def track(self, start: float, end: float) -> Floats:
        """Return the audio from time 0 to `end` seconds, with silence before `start`."""
        # Untouched pages of zeros take no memory.
        track, at = np.zeros(math.ceil(min(end, self.length + 1) * SAMPLE_RATE), np.float32), 0
        for piece in self.sound(SAMPLE_RATE):
            piece = piece[: len(track) - at]
            if at + len(piece) > start * SAMPLE_RATE:
                track[at : at + len(piece)] = piece
            at += len(piece)
            if at == len(track):
                break
        return track[:at]
