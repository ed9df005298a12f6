"""Streams 10,000 frames through the tiny ViSpeak, and times it in turns with one at its 100th."""

import resource
import tempfile
from pathlib import Path

from benchmarks.common import ON_CPU, Target, spread
from edge_agent.arrays import Picture
from edge_agent.models.build import export
from edge_agent.models.load import open_model
from edge_agent.models.stream import Began, Stream
from edge_agent.profiling.stream import timed
from edge_agent.sources.clip import Clip

_TINY = Path(__file__).parent.parent / "tests/data/vispeak-tiny"
_YOUNG, _OLD = 100, 10_000
_SCENE = 10  # frames, while it ages; every timed frame is a new scene
_STRETCH = 96  # frames; the cache fills and is cut back several times within it


def _resident_mb() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * resource.getpagesize() / 1e6


def _picture(clip: str) -> Picture:
    return next(f.picture for f in Clip(str(_TINY / f"clips/{clip}.mp4")).frames() if f.t >= 3)


def ageing() -> list[Target]:
    config = ON_CPU.model_copy(update={"context": 2048, "skip_unchanged": True})
    quiet = [_picture("plain"), _picture("red")]  # neither draws a reply

    def show(stream: Stream, scene: int) -> float:
        return timed(lambda: list(stream.see(quiet[scene % 2])))

    with tempfile.TemporaryDirectory() as folder:
        bundle = export(str(_TINY / "checkpoint"), Path(folder) / "bundle")
        young, old = (open_model(bundle, config).stream for _ in "12")
        for index in range(_YOUNG):
            show(young, index // _SCENE)
            show(old, index // _SCENE)
        early_mb = _resident_mb()
        for index in range(_YOUNG, _OLD):
            show(old, index // _SCENE)
        late_mb = _resident_mb()
        pairs = [(show(young, index), show(old, index)) for index in range(_STRETCH)]
        reacts = Began("proactive") in list(old.see(_picture("green")))
    early, late = zip(*pairs, strict=True)
    beside = f"from the 100th: {spread(early)}; from the 10,000th: {spread(late)}"
    ratio, memory = round(sum(late) / sum(early), 3), f"{early_mb:.0f} MB, then {late_mb:.0f} MB"
    return [
        Target("the 10,000th frame over the 100th", ratio, at_most=1.1, beside=beside),
        Target(
            "memory then, over before", round(late_mb / early_mb, 3), at_most=1.01, beside=memory
        ),
        Target("it then still reacts to a green shape", reacts, at_least=1),
    ]
