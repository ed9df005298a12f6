"""Makes a long recording out of short clips, with needles hidden in it at seeded times."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from benchmarks.common import write_clip
from edge_agent.arrays import Picture
from edge_agent.sources.clip import Clip
from edge_agent.timing import Ticker

RATE_HZ = 4
NEEDLE_S = 3
_STILL_S = 4
_PLAN = json.loads(Path(__file__).with_name("needles.json").read_text())


@dataclass(frozen=True)
class Needle:
    file: str
    question: str
    answer: str  # a pattern
    start: float

    def holds(self, t: float) -> bool:
        return self.start <= t < self.start + NEEDLE_S


def needles(seconds: int, seed: int) -> list[Needle]:
    """One in each equal part of the recording, in a shuffled order."""
    random = np.random.default_rng(seed)
    rows = _PLAN["needles"]
    part = seconds // len(rows)
    return [
        Needle(row["file"], row["question"], row["answer"], float(place * part + offset))
        for row, place, offset in zip(
            rows,
            random.permutation(len(rows)),
            random.integers(0, part - NEEDLE_S, len(rows)),
            strict=True,
        )
    ]


def pictures_of(path: Path, size: tuple[int, int], start: float = 0) -> list[Picture]:
    ticker = Ticker(RATE_HZ)
    frames = (frame for frame in Clip(str(path)).frames() if frame.t >= start)
    return [
        np.asarray(ImageOps.pad(Image.fromarray(frame.picture), size))
        for frame in frames
        if ticker.due(frame.t)
    ]


def hay(footage: Path, size: tuple[int, int], seed: int) -> Iterator[Picture]:
    """Each showing has its own framing, light and handedness, so that none is a mere repeat."""
    files = sorted(file for pattern in _PLAN["hay"] for file in footage.glob(pattern))
    shots, random = [pictures_of(file, size) for file in files], np.random.default_rng(seed)
    while True:
        shot = shots[random.integers(len(shots))]
        height, width = shot[0].shape[:2]
        share, left, top = random.uniform(0.8, 1), *random.uniform(0, 1, 2)
        x, y = round(left * (1 - share) * width), round(top * (1 - share) * height)
        light = (*(random.uniform(0.85, 1.1) * random.uniform(0.95, 1.05, 3)), 0)
        mirror = random.choice([1, -1])
        for picture in islice(cycle(shot), max(len(shot), _STILL_S * RATE_HZ)):
            part = picture[y : y + round(share * height), x : x + round(share * width)]
            framed = cv2.resize(part[:, ::mirror], (width, height))
            yield np.asarray(cv2.multiply(framed, np.array(light)), np.uint8)


def write(path: Path, footage: Path, seconds: int, seed: int, size: tuple[int, int]) -> None:
    filler = hay(footage, size, seed)
    hidden: dict[int, Picture] = {}
    for needle, row in zip(needles(seconds, seed), _PLAN["needles"], strict=True):
        shot = cycle(pictures_of(footage / needle.file, size, row.get("from", 0)))
        hidden |= enumerate(islice(shot, NEEDLE_S * RATE_HZ), round(needle.start * RATE_HZ))
    pictures = (hidden[n] if n in hidden else next(filler) for n in range(seconds * RATE_HZ))
    draft = path.with_name(f"partial-{path.name}")
    write_clip(draft, pictures, RATE_HZ)
    draft.replace(path)
