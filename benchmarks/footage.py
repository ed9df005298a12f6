"""Picks the benchmarks' clips from folders that each have a labels.json."""

import json
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from edge_agent.arrays import Picture
from edge_agent.sources.clip import Clip
from edge_agent.timing import Ticker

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


def each_second(clip: Path, most: int) -> list[Picture]:
    """The frames that the model would be shown while awake."""
    ticker = Ticker(1)
    return list(islice((f.picture for f in Clip(str(clip)).frames() if ticker.due(f.t)), most))
