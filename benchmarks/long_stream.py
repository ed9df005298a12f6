"""Streams 1,000 frames through the tiny ViSpeak, and compares the last with earlier ones.

python -m benchmarks.long_stream
"""

import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.common import Target, judge
from edge_agent.config import ModelConfig
from edge_agent.models.build import export
from edge_agent.models.load import open_model
from edge_agent.models.stream import Began
from edge_agent.sources.clip import Clip

_TINY = Path(__file__).parent.parent / "tests/data/vispeak-tiny"
_FRAMES, _STRETCH = 1000, 200


def _resident_mb() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * resource.getpagesize() / 1e6


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        bundle = export(str(_TINY / "checkpoint"), Path(folder) / "bundle")
        stream = open_model(bundle, ModelConfig(context=6200)).stream
        pictures = [frame.picture for frame in Clip(str(_TINY / "clips/green.mp4")).frames()]
        plain, green = pictures[:10], pictures[15]
        ms, memory = [], []
        for index in range(_FRAMES):
            start = time.perf_counter()
            list(stream.see(plain[index % len(plain)]))
            ms.append((time.perf_counter() - start) * 1000)
            memory.append(_resident_mb())
        reacts = Began("proactive") in stream.see(green)
    # The cache fills during the first hundred frames, so the early stretch starts after them.
    early, late = slice(100, 100 + _STRETCH), slice(-_STRETCH, None)
    for name, stretch in (("101 to 300", early), ("801 to 1,000", late)):
        print(
            f"Frames {name}: {statistics.median(ms[stretch]):.1f} ms, {max(memory[stretch]):.1f} MB"
        )
    slower = statistics.median(ms[late]) / statistics.median(ms[early])
    return judge(
        [
            Target("reacts to a green shape", reacts, at_least=1),
            Target("time a frame, late over early", slower, at_most=1.1),
            Target("memory, late over early", max(memory[late]) / max(memory[early]), at_most=1.01),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
