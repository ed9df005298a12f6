"""Whether a conversation changes a watch's scores, or hides a fall, with the default model.

python -m benchmarks.watch_scores CLIP...   # each with a fall
"""

import argparse
import sys
from collections.abc import Sequence
from statistics import fmean

from benchmarks.common import Target, judge
from edge_agent.config import Config
from edge_agent.messages import Event
from edge_agent.models.load import Model, load_model
from edge_agent.runtime.replay import Said, replay
from edge_agent.runtime.stats import RunStats
from edge_agent.sources.clip import Clip

_TALK = ((0.1, "What is the capital of France?"), (1.1, "Is everybody well and on their feet?"))


def _played(
    model: Model, config: Config, clip: str, typed: Sequence[Said], *, gated: bool
) -> tuple[dict[float, float], bool]:
    """Return the fall score of each frame by its time, and whether a fall was caught."""
    events: list[Event] = []
    replay(Clip(clip), model, config, events.append, RunStats(), typed=typed, gated=gated)
    scores = {e["t"]: e["scores"]["fall"] for e in events if "fall" in e.get("scores", ())}
    return scores, any(e["type"] == "alert" and e["kind"] == "fall" for e in events)


def _compare(name: str, config: Config, clips: Sequence[str], *, gated: bool) -> list[Target]:
    model, gaps, caught = load_model(config.model), list[float](), []
    for clip in clips:
        alone, talking = (_played(model, config, clip, typed, gated=gated) for typed in ((), _TALK))
        gaps += [abs(alone[0][t] - talking[0][t]) for t in alone[0].keys() & talking[0].keys()]
        caught.append((alone[1], talking[1]))
    without, within = map(sum, zip(*caught, strict=True))
    return [
        Target(
            f"{name}: the most that a frame's score differs",
            round(max(gaps), 3),
            at_most=0.01,
            beside=f"{len(gaps)} frames that both runs saw; {fmean(gaps):.3f} in the mean",
        ),
        Target(
            f"{name}: falls caught only without a conversation",
            caught.count((True, False)),
            at_most=0,
            beside=f"of {len(clips)}, {without} without and {within} with",
        ),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+")
    clips, config = parser.parse_args().clips, Config()
    whole = config.with_model(reuse_patches=False)
    # Asleep and awake, the model is shown different frames, whose patches later frames reuse.
    return judge(
        _compare("the same frames", config, clips, gated=False)
        + _compare("asleep against awake", config, clips, gated=True)
        + _compare("the same, with whole frames", whole, clips, gated=True)
    )


if __name__ == "__main__":
    sys.exit(main())
