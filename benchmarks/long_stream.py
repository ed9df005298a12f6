"""Streams 10,000 frames through the tiny ViSpeak, and compares the 10,000th with the 100th.

The machine's speed drifts, and two streams of one age differ by a tenth with where their memory
lies. So it is timed, both times, in turns with a second stream that stays young.
"""

import resource
import tempfile
from pathlib import Path

from benchmarks.common import ON_CPU, Target, spread
from edge_agent.arrays import Picture
from edge_agent.messages import ReplyStarted
from edge_agent.models.build import export
from edge_agent.models.load import open_model
from edge_agent.models.stream import Stream
from edge_agent.profiling.stream import timed
from edge_agent.sources.clip import Clip

_TINY = Path(__file__).parent.parent / "tests/data/vispeak-tiny"
_YOUNG, _OLD = 100, 10_000
_SCENE = 10  # frames, while it ages; every timed frame is a new scene
_STRETCH = 96  # frames; the cache fills and is cut back several times within it


def _resident_mb() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * resource.getpagesize() / 1e6


def _picture(clip: str, t: float) -> Picture:
    return next(f.picture for f in Clip(str(_TINY / f"clips/{clip}.mp4")).frames() if f.t >= t)


def ageing() -> list[Target]:
    config = ON_CPU.model_copy(update={"context": 2048, "skip_unchanged": True})
    quiet = [_picture("plain", 0), _picture("red", 4)]  # neither draws a reply

    def show(stream: Stream, scene: int) -> float:
        return timed(lambda: list(stream.see(quiet[scene % 2])))

    with tempfile.TemporaryDirectory() as folder:
        bundle = export(str(_TINY / "checkpoint"), Path(folder) / "bundle")
        young, old = (open_model(bundle, config).stream for _ in "12")
        for index in range(_YOUNG):
            show(young, index // _SCENE)
            show(old, index // _SCENE)

        def in_turns() -> tuple[float, str]:
            pairs = [(show(young, index), show(old, index)) for index in range(_STRETCH)]
            beside, own = zip(*pairs, strict=True)
            return sum(own) / sum(beside), f"{spread(own)}, beside {spread(beside)}"

        (early, at_first), early_mb = in_turns(), _resident_mb()
        for index in range(_YOUNG + _STRETCH, _OLD):
            show(old, index // _SCENE)
        (late, at_last), late_mb = in_turns(), _resident_mb()
        reacts = ReplyStarted("proactive") in list(old.see(_picture("green", 3)))
    beside = f"from the 100th: {at_first}\nfrom the 10,000th: {at_last}"
    ratio, memory = round(late / early, 3), f"{early_mb:.0f} MB, then {late_mb:.0f} MB"
    return [
        Target("the 10,000th frame over the 100th", ratio, at_most=1.1, beside=beside),
        Target(
            "memory then, over before", round(late_mb / early_mb, 3), at_most=1.01, beside=memory
        ),
        Target("it then still reacts to a green shape", reacts, at_least=1),
    ]
