"""Keeps the most distinct frames of an endless stream, in fixed memory and without a model."""

import io
from dataclasses import dataclass, field

import cv2
import numpy as np
from PIL import Image

from edge_agent.arrays import Floats, Picture

_GRID = 16  # cells a side in a frame's signature
_SIDE = 512  # pixels; no encoder here sees more
# Share of the mean brightness that is subtracted, since a change of light seldom matters.
_LEVELLING = 0.6
# Distances between signatures: the root mean square of their difference, with white as 1.
_SAME, _ALIKE, _CUT = 0.045, 0.07, 0.12
_WITHIN_A_SHOT = 0.5  # a second view of one shot is worth less than a first view of another
_MOST_SPANS = 16

Span = tuple[float, float]


@dataclass(eq=False)
class Moment:
    """A key frame, and the time spans in which the picture looked like it."""

    t: float
    jpeg: bytes
    spans: list[Span] = field(default_factory=list)
    dwell: int = 1  # the number of frames that it represents
    text: str = ""

    def decode(self) -> Picture:
        return np.asarray(Image.open(io.BytesIO(self.jpeg)).convert("RGB"))


def to_jpeg(picture: Picture, side: int = _SIDE, quality: int = 90) -> bytes:
    """Encode `picture` as a JPEG of at most `side` pixels a side."""
    image, file = Image.fromarray(picture), io.BytesIO()
    image.thumbnail((side, side))
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()


def _signature(picture: Picture) -> Floats:
    step = max(1, min(picture.shape[:2]) // (8 * _GRID))
    cells = cv2.resize(picture[::step, ::step], (_GRID, _GRID), interpolation=cv2.INTER_AREA)
    levelled = cells.ravel() - _LEVELLING * cells.mean()
    return np.asarray(levelled / (255 * cells.size**0.5), np.float32)


class KeyFrames:
    """A bounded set of distinct frames. When it is full, one of the most similar pair is evicted.

    So a scene of a few seconds outlasts any number of views of a room that is already known.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._moments: list[Moment] = []
        self._signatures = np.zeros((capacity + 1, 3 * _GRID**2), np.float32)
        self._shots = np.zeros(capacity + 1, np.int64)
        self._gaps = np.full((capacity + 1, capacity + 1), np.inf, np.float32)
        self._shot = 0
        self._before: Floats | None = None
        self.current: Moment | None = None  # the key frame that represents the newest frame, if any

    @property
    def moments(self) -> list[Moment]:
        return sorted(self._moments, key=lambda moment: moment.t)

    def offer(self, t: float, picture: Picture) -> None:
        """Keep `picture` as a key frame if it is distinct enough, or count it to a similar one."""
        signature, count = _signature(picture), len(self._moments)
        if self._before is not None and np.linalg.norm(signature - self._before) > _CUT:
            self._shot += 1
        self._before = signature
        apart = self._signatures[:count] - signature
        distances = np.sqrt(np.einsum("ij,ij->i", apart, apart))
        nearest = int(distances.argmin()) if count else 0
        gaps = np.where(self._shots[:count] == self._shot, _WITHIN_A_SHOT, 1) * distances
        if count and distances[nearest] < _SAME:
            self._seen_again(self._moments[nearest], t)
        elif count == self._capacity and gaps.min() <= self._gaps.min():
            self._seen_again(self._moments[nearest] if distances[nearest] < _ALIKE else None, t)
        else:
            self.current = Moment(t, to_jpeg(picture), [(t, t)])
            self._moments.append(self.current)
            self._signatures[count], self._shots[count] = signature, self._shot
            self._gaps[count, :count] = self._gaps[:count, count] = gaps
            self.thin(self._capacity)

    def thin(self, count: int) -> None:
        """Evict the most redundant key frames until at most `count` are left."""
        while len(self._moments) > count:
            pair = divmod(int(self._gaps.argmin()), len(self._gaps))
            lost, kept = sorted(pair, key=lambda index: self._moments[index].dwell)
            old, heir = self._moments[lost], self._moments[kept]
            alike = np.linalg.norm(self._signatures[lost] - self._signatures[kept]) < _ALIKE
            if alike:
                heir.spans = sorted((heir.spans + old.spans)[:_MOST_SPANS])
                heir.dwell += old.dwell
            if self.current is old:
                self.current = None
            self._remove(lost)

    def _seen_again(self, moment: Moment | None, t: float) -> None:
        if moment is not None:
            moment.dwell += 1
            if moment is not self.current and len(moment.spans) < _MOST_SPANS:
                moment.spans.append((t, t))
            elif moment is self.current and len(moment.spans) < _MOST_SPANS:
                moment.spans[-1] = (moment.spans[-1][0], t)
        self.current = moment

    def _remove(self, index: int) -> None:
        last = len(self._moments) - 1
        self._moments[index] = self._moments[last]
        self._moments.pop()
        for table in (self._signatures, self._shots, self._gaps, self._gaps.T):
            table[index] = table[last]
        self._gaps[index, index] = self._gaps[last, :] = self._gaps[:, last] = np.inf
