"""Cuts a whole clip into the segments that ViSpeak's benchmarks give the model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge_agent.arrays import Array, Floats, Picture
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.models.vispeak.network import Network

_FEWEST_FRAMES = 4
_MOST_PIECES = 6  # the most seconds of sound that follow one frame


@dataclass(frozen=True)
class Segment:
    """One input to the model at `time` seconds: a frame, a second of audio or a text."""

    kind: Literal["image", "audio", "text"]
    time: float
    content: Array | str

    def encode(self, network: Network) -> Floats:
        if isinstance(self.content, str):
            return network.text(self.content)
        return network.frame(self.content) if self.kind == "image" else network.sound(self.content)


def sampled_frames(
    count: int, fps: float, start: float | None = None, end: float | None = None, most: int = 64
) -> list[int]:
    """Return the indices of about one frame a second, but at most `most` and at least four."""
    first = math.floor((start or 0) * fps)
    last = count - 1 if end is None else math.floor(min(end * fps, count - 1))
    picks = list(range(first, last + 1, max(1, round(fps))))
    if len(picks) > most:
        return [picks[index] for index in np.linspace(0, len(picks) - 1, most, dtype=int)]
    if len(picks) < _FEWEST_FRAMES:
        return [int(index) for index in np.linspace(first, last, _FEWEST_FRAMES, dtype=int)]
    return picks


def interleave(
    picks: Sequence[int],
    pictures: Mapping[int, Picture] | Sequence[Picture],
    fps: float,
    texts: Sequence[tuple[float, str]] = (),
    track: Floats | None = None,
) -> list[Segment]:
    """Return the frames `picks`, the audio `track` and the `texts` as segments in time order.

    Each frame is followed by the sound after it, and precedes a text with the same time.
    """
    pieces = min(max(1, round((picks[:2][-1] - picks[0]) / fps)), _MOST_PIECES)
    segments = []
    for index in picks:
        t = index / fps
        segments.append(Segment("image", t, pictures[index]))
        for piece in range(pieces):
            begin = math.floor(SAMPLE_RATE * t) + piece * SAMPLE_RATE
            if track is not None and begin + SAMPLE_RATE <= len(track):
                second = track[begin : begin + SAMPLE_RATE]
                segments.append(Segment("audio", t + 0.1 * (piece + 1), second))
    segments += [Segment("text", t, text) for t, text in texts]
    return sorted(segments, key=lambda segment: segment.time)
