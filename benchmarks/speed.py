"""Every speed target, with its peers in the same run and its accuracy beside it.

python -m benchmarks.speed CLIP... [--labelled DATA_DIR] [--only ROW...] [--vispeak-7b BUNDLE]
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import frames, long_stream, same_results
from benchmarks.common import Target, judge, middle_picture, run_program
from edge_agent.config import DEFAULT_MODEL
from edge_agent.models.load import find_bundle
from edge_agent.models.quantise import release_memory

_ROWS = ("memory", "peers", "watches", "overhead", "gpu", "long", "results")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("clips", nargs="+", help="the middle frame of each is used")
    add("--checkpoint", default=DEFAULT_MODEL, help="a hub name")
    add("--labelled", type=Path, metavar="DATA_DIR", help="clips with labels.json, for `results`")
    add("--vispeak-7b", type=Path, metavar="BUNDLE", help="for `gpu`, in place of making one")
    add("--only", nargs="+", choices=_ROWS, default=_ROWS, metavar="ROW", help=", ".join(_ROWS))
    options = parser.parse_args()
    pictures = [middle_picture(clip) for clip in options.clips]
    bundle = find_bundle(options.checkpoint)

    def memory() -> list[Target]:
        model = ("--model", bundle.folder, "--profile", "cpu")
        cost = run_program("replay", options.clips[0], *model, "--say", "1:What do you see?")
        return [Target("replay's peak memory, GB", round(cost.peak_gb, 2), at_most=2)]

    # These two load PyTorch. `memory` goes first, because a child's peak starts from its parent's.
    def peers() -> list[Target]:
        from benchmarks.first_token import against_peers

        return against_peers(bundle, options.checkpoint, pictures)

    def gpu() -> list[Target]:
        from benchmarks.gpu_frame import against_upstream

        return against_upstream(options.vispeak_7b)

    rows: dict[str, Callable[[], list[Target]]] = {
        "memory": memory,
        "peers": peers,
        "watches": lambda: frames.watches(bundle, pictures),
        "overhead": lambda: frames.overhead(bundle, pictures),
        "gpu": gpu,
        "long": long_stream.ageing,
        "results": lambda: same_results.compare(bundle, options.labelled),
    }
    status = 0
    for name in (name for name in _ROWS if name in options.only):
        status |= judge(rows[name]())
        sys.stdout.flush()
        release_memory()
    return status


if __name__ == "__main__":
    sys.exit(main())
