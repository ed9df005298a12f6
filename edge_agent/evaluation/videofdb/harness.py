"""Streams a clip to an agent in real time, and records what a loudspeaker would have played."""

import asyncio
import io
import math
import time
import wave
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import av
import numpy as np
from PIL import Image

from edge_agent.arrays import Floats
from edge_agent.errors import brief
from edge_agent.evaluation.videofdb.adapter import AudioOut, EdgeAgent
from edge_agent.evaluation.videofdb.data import Sample
from edge_agent.files import new_file
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.sources.clip import Clip
from edge_agent.sources.converter import Converter
from edge_agent.sources.source import BadSource
from edge_agent.speech.resample import resample

TAIL_S = 5.0
_BYTES_A_SECOND = 2 * SAMPLE_RATE
_CHUNK_S, _CHUNK_BYTES = 0.04, 1280
_FOLLOWS_ON_S = 0.02
_BELIEVED_S = 2.0  # the oldest that an item's own time stamp may be, and still be trusted
_WIDEST, _QUALITY = 512, 80


def read_sound(path: Path) -> Floats:
    """Read any audio file, as mono at 16 kHz."""
    try:
        with av.open(
            f"file:{path.absolute()}", options={"protocol_whitelist": "file"}
        ) as container:
            stream, planar = container.streams.audio[0], Converter()
            frames = (out for frame in container.decode(stream) for out in planar(frame))
            pieces = [frame.to_ndarray().mean(axis=0, dtype=np.float32) for frame in frames]
            return resample(
                np.concatenate([np.zeros(0, np.float32), *pieces]), stream.rate, SAMPLE_RATE
            )
    except (av.FFmpegError, IndexError, OSError) as error:
        raise BadSource(
            f"{path}: cannot be read as sound ({brief(error)}); check the file"
        ) from error


def read_frames(path: Path) -> list[tuple[float, bytes]]:
    """Return the time and the JPEG of the first frame at or after each whole second."""
    frames, due = [], 0
    for frame in Clip(str(path)).frames():
        if frame.t + 1e-6 >= due:
            image, file = Image.fromarray(frame.picture), io.BytesIO()
            image.thumbnail((_WIDEST, image.height))
            image.save(file, "JPEG", quality=_QUALITY)
            frames.append((frame.t, file.getvalue()))
            due = math.floor(frame.t + 1e-6) + 1
    return frames


class Recording:
    """The agent's audio on the clip's timeline, and a log of what was sent and received."""

    def __init__(self, seconds: float) -> None:
        self._size = 2 * round(seconds * SAMPLE_RATE)
        self._pcm = bytearray()
        self.events: list[dict[str, Any]] = []

    def log(self, kind: str, t: float, size: int = 0, **keys: object) -> None:
        self.events.append(
            {"type": kind, "t": round(t, 4), "n_bytes": size, "wall": time.time(), **keys}
        )

    def take(self, item: AudioOut, now: float) -> None:
        """Place `item` after the audio still queued, or drop that audio if it is a flush."""
        t = item.t_received if 0 <= now - item.t_received <= _BELIEVED_S else now
        at = 2 * round(max(0, t) * SAMPLE_RATE)
        if item.flush:
            self.log("flush", t, dropped_s=len(self._pcm[at:]) / _BYTES_A_SECOND)
            del self._pcm[at:]
        elif item.pcm16k:
            if not self._pcm or at - len(self._pcm) >= _FOLLOWS_ON_S * _BYTES_A_SECOND:
                self._pcm += bytes(at - len(self._pcm))
            self.log("recv", t, len(item.pcm16k), placed_t=len(self._pcm) / _BYTES_A_SECOND)
            self._pcm += item.pcm16k

    @property
    def pcm(self) -> bytes:
        return bytes(self._pcm[: self._size]).ljust(self._size, b"\0")

    def save(self, path: Path) -> None:
        with new_file(path) as draft, draft.open("wb") as raw, wave.open(raw, "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes(self.pcm)


async def stream(
    agent: EdgeAgent, row: Sample, mode: str, pcm: bytes, frames: Sequence[tuple[float, bytes]]
) -> tuple[Recording, float]:
    """Stream a clip to `agent`. Return the recording, and the last chunk's lateness in ms."""
    length_s, waiting = len(pcm) / _BYTES_A_SECOND, deque(frames)
    recording, late_s = Recording(length_s + TAIL_S), 0.0
    recording.log("start", 0, mode=mode, provider=agent.name)
    await agent.start(row.system_prompt, mode, agent_speaks_first=row.agent_speaks_first)
    began = time.monotonic()

    def drain() -> None:
        while not agent.out.empty():
            recording.take(agent.out.get_nowait(), time.monotonic() - began)

    try:
        for index in range(math.ceil((length_s + TAIL_S) / _CHUNK_S)):
            t = index * _CHUNK_S
            await asyncio.sleep(began + t - time.monotonic() if index else 0)
            drain()
            while waiting and waiting[0][0] <= t + 1e-9:
                at, jpeg = waiting.popleft()
                await agent.push_frame(jpeg, at)
                recording.log("send_frame", at, len(jpeg))
            chunk = pcm[index * _CHUNK_BYTES : (index + 1) * _CHUNK_BYTES]
            await agent.push_audio(chunk.ljust(_CHUNK_BYTES, b"\0"), t)
            recording.log("send_audio" if chunk else "send_silence", t, _CHUNK_BYTES)
            late_s = time.monotonic() - began - t
    finally:
        drain()
        await agent.stop()
    recording.log("stop", time.monotonic() - began)
    return recording, round(late_s * 1000, 2)
