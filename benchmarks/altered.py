"""Writes altered copies of a labelled folder of clips, for `replay --benchmark clips`.

    python -m benchmarks.altered DATA_DIR OUT_DIR

OUT_DIR gets a folder for each alteration, and `mixed`, in which the clips take them in turn.
"""

import argparse
import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from benchmarks.common import write_clip
from edge_agent.arrays import Picture
from edge_agent.sources.clip import Clip
from edge_agent.timing import SLACK_S

_MIRRORED_KINDS = {"swipe_left": "swipe_right", "swipe_right": "swipe_left"}


def _small(picture: Picture) -> Picture:
    """240 pixels high, which leaves the distant people of a 480-pixel frame about 130."""
    scale = min(240 / len(picture), 0.6)
    size = [2 * round(side * scale / 2) for side in picture.shape[1::-1]]
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)


def _dark(picture: Picture) -> Picture:
    grain = np.random.default_rng(int(picture.sum())).normal(0, 2, picture.shape[:2])[..., None]
    return np.asarray(np.clip(picture * 0.4 + grain, 0, 255), np.uint8)


@dataclass(frozen=True)
class Alteration:
    change: Callable[[Picture], Picture] = np.asarray
    stretch: float = 1
    rate: int | None = None


ALTERATIONS = {
    "mirrored": Alteration(lambda picture: np.ascontiguousarray(picture[:, ::-1])),
    "small": Alteration(_small, rate=12),
    "dark": Alteration(_dark),
    "slow": Alteration(stretch=1.33),
    "fast": Alteration(stretch=0.75),
}


def _pictures(clip: Clip, alteration: Alteration, rate: int) -> Iterator[Picture]:
    index = 0
    for frame in clip.frames():
        while index / rate <= frame.t * alteration.stretch + SLACK_S:
            index += 1
            yield alteration.change(frame.picture)


def _copy(data: Path, out: Path, entry: dict[str, Any], name: str) -> dict[str, Any]:
    alteration, clip = ALTERATIONS[name], Clip(str(data / entry["file"]))
    target = out / entry["file"]
    target.parent.mkdir(parents=True, exist_ok=True)
    if "events" not in entry:
        cv2.imwrite(str(target), alteration.change(next(clip.frames()).picture)[..., ::-1])
        return entry
    own_rate = sum(1 for _ in clip.frames()) / entry["duration"] / alteration.stretch
    rate = min(round(own_rate), alteration.rate or 60)
    write_clip(target, _pictures(clip, alteration, rate), rate)
    kinds = _MIRRORED_KINDS if name == "mirrored" else {}
    events = [
        {"kind": kinds.get(event["kind"], event["kind"])}
        | {edge: event[edge] * alteration.stretch for edge in ("start", "end")}
        for event in entry["events"]
    ]
    return entry | {"events": events, "duration": entry["duration"] * alteration.stretch}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    entries = json.loads((options.data / "labels.json").read_text())
    entries = [entry for entry in entries if "events" in entry or "kind" in entry]
    entries = [entry for entry in entries if "transcript" not in entry]
    labels = {
        name: [_copy(options.data, options.out / name, entry, name) for entry in entries]
        for name in ALTERATIONS
    }
    names = list(ALTERATIONS)
    labels["mixed"] = []
    for index, entry in enumerate(entries):
        name, target = names[index % len(names)], options.out / "mixed" / entry["file"]
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(options.out / name / entry["file"], target)
        labels["mixed"].append(labels[name][index])
    for name, content in labels.items():
        (options.out / name / "labels.json").write_text(json.dumps(content, indent=1))


if __name__ == "__main__":
    main()
