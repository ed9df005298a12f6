"""What the agent costs while it is asleep, in processor time.

    python -m benchmarks.resting --empty CLIP --people CLIP...

The empty scene is the first frame of its clip for a minute, with a camera's noise added.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing

import numpy as np

from benchmarks.common import Target, judge
from edge_agent.arrays import Floats, Picture
from edge_agent.config import Config
from edge_agent.gate.finders import Finders
from edge_agent.gate.gate import Gate
from edge_agent.messages import Attention, Frame
from edge_agent.models.load import load_model
from edge_agent.runtime.replay import replay
from edge_agent.runtime.stats import RunStats
from edge_agent.sources.clip import Clip
from edge_agent.timing import Stages

_SECONDS, _RATE = 60, 30


class _Empty:
    name = "empty"

    def __init__(self, picture: Picture) -> None:
        random = np.random.default_rng(0)
        noisy = (picture + random.normal(0, 3, picture.shape) for _ in range(7))
        self._pictures = [np.asarray(frame.clip(0, 255), np.uint8) for frame in noisy]

    def frames(self) -> Iterator[Frame]:
        for index in range(_SECONDS * _RATE):
            yield Frame(index / _RATE, self._pictures[index % 7].view)

    def sound(self, rate: int) -> Iterator[Floats]:
        return iter(())


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _with_people(name: str) -> tuple[float, float]:
    """The gate's time, and that of hands, pose and face on every frame. Decoding is left out."""
    ours = naive = 0.0
    with closing(Gate(Config().gate, Stages())) as gate, closing(Finders()) as finders:
        for frame in Clip(name).frames():
            picture = frame.picture
            start = time.process_time()
            gate.look(frame, Attention.ASLEEP)
            middle = time.process_time()
            _ = finders.body(picture), finders.hands(picture, None), finders.head(picture, None)
            ours, naive = ours + middle - start, naive + time.process_time() - middle
    return ours, naive


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--empty", required=True)
    parser.add_argument("--people", nargs="+", required=True)
    options = parser.parse_args()
    config, scene = Config(), _Empty(next(Clip(options.empty).frames()).picture)
    model = load_model(config.model)
    asleep = _seconds(lambda: replay(scene, model, config, lambda _: None, RunStats()))
    ungated = _seconds(
        lambda: replay(scene, model, config, lambda _: None, RunStats(), gated=False)
    )
    print(f"Empty scene: {asleep:.2f} s asleep, {ungated:.1f} s ungated")
    pairs = [_with_people(name) for name in options.people]
    for name, (ours, naive) in zip(options.people, pairs, strict=True):
        print(f"{name}: {ours:.1f} s against {naive:.1f} s ({ours / naive:.0%})")
    ours, naive = np.sum(pairs, axis=0)
    return judge(
        [
            Target("empty scene, share of the ungated model", asleep / ungated, at_most=0.05),
            Target(
                "people about, share of all landmarks on every frame", ours / naive, at_most=0.5
            ),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
