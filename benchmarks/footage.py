"""Picks the benchmarks' clips from folders that each have a labels.json."""

import json
import re
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from benchmarks.common import write_clip
from edge_agent.arrays import Picture
from edge_agent.sources.clip import Clip
from edge_agent.timing import Ticker

SHARED = Path(__file__).parent.parent.parent / "shared"
LEAD_IN_S = 4
_FPS = 15
_HAND_HELD = re.compile(r"hand-held|camera moves")
_SHORTEST_S = 5


@dataclass(frozen=True)
class Footage:
    """`root` holds clips/, footage/falls/ and footage/gestures/."""

    root: Path

    @property
    def labelled(self) -> Path:
        return self.root / "clips"

    @property
    def waves(self) -> list[Path]:
        return sorted(self.labelled.glob("wave/*.mp4"))

    @property
    def rooms(self) -> list[Path]:
        """Fixed cameras with people passing, and nobody on the floor."""
        return sorted(self.root.glob("footage/falls/room/*.mp4"))

    @property
    def talker(self) -> Path:
        """Somebody who talks to a fixed camera, with their hands out of view."""
        folder = self.root / "footage/gestures"
        rows = json.loads((folder / "labels.json").read_text())
        return next(
            folder / str(row["file"]) for row in rows if "mostly out of view" in row["note"]
        )

    def streams(self, most: int, *, hand_held: bool = False) -> list[Path]:
        """Clips of five seconds or more, picked evenly from all of them in the order of names."""
        found = sorted(
            labels.parent / row["file"]
            for labels in self.root.rglob("labels.json")
            for row in json.loads(labels.read_text())
            if row["file"].endswith(".mp4")
            and row["duration"] >= _SHORTEST_S
            and bool(_HAND_HELD.search(row["note"])) == hand_held
        )
        picks = np.linspace(0, len(found) - 1, min(most, len(found))).round()
        return [found[int(index)] for index in picks]


def with_lead_in(clip: Path, folder: Path, tail_s: int = 0) -> Path:
    """Copy `clip` with its first frame held, as a kiosk has been on before anybody waves."""
    ticker, frames = Ticker(_FPS), list(Clip(str(clip)).frames())
    rate = min(_FPS, round((len(frames) - 1) / frames[-1].t))
    pictures = (frame.picture for frame in frames if ticker.due(frame.t))
    before, after = [frames[0].picture] * LEAD_IN_S * rate, [frames[-1].picture] * tail_s * rate
    return write_clip(folder / clip.name, chain(before, pictures, after), rate)


def each_second(clip: Path, most: int) -> list[Picture]:
    """The frames that the model would be shown while awake."""
    ticker = Ticker(1)
    return list(islice((f.picture for f in Clip(str(clip)).frames() if ticker.due(f.t)), most))
