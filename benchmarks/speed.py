"""Every speed target, with its peers in the same run and its accuracy beside it.

python -m benchmarks.speed [CLIP...] [--footage FOLDER] [--only ROW...] [--vispeak-7b BUNDLE]
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import frames, long_stream, release, same_results, whole_agent
from benchmarks.common import Target, judge, middle_picture, run_program
from benchmarks.footage import SHARED, Footage
from edge_agent.config import DEFAULT_MODEL
from edge_agent.models.load import find_bundle
from edge_agent.models.quantise import release_memory

_ROWS = (
    *("memory", "passers-by", "wave", "question", "results", "streams"),
    *("peers", "watches", "overhead", "gpu", "long"),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("clips", nargs="*", help="for the rows on single frames; the middle one of each is used")
    add("--footage", type=Path, default=SHARED, help="docs/performance.md gives its layout")
    add("--streams", type=int, default=20, metavar="N", help="how many clips `streams` plays")
    add("--checkpoint", default=DEFAULT_MODEL, help="a hub name")
    add("--labelled", type=Path, metavar="DATA_DIR", help="other clips for `results`")
    add("--vispeak-7b", type=Path, metavar="BUNDLE", help="for `gpu`, in place of making one")
    add("--only", nargs="+", choices=_ROWS, default=_ROWS, metavar="ROW", help=", ".join(_ROWS))
    options = parser.parse_args()
    footage = Footage(options.footage.resolve())
    if not (footage.waves and footage.rooms):
        parser.error(f"{options.footage} has no clips of waves and rooms; give --footage FOLDER")
    clips = options.clips or [str(clip) for clip in footage.streams(4)]
    pictures = [middle_picture(clip) for clip in clips]
    labelled = (options.labelled or footage.labelled).resolve()
    bundle = find_bundle(options.checkpoint)

    def memory() -> list[Target]:
        model = ("--model", bundle.folder, "--profile", "cpu")
        cost = run_program("replay", clips[0], *model, "--say", "1:What do you see?", quiet=True)
        return [Target("replay's peak memory, GB", round(cost.peak_gb, 2), at_most=2)]

    # These load PyTorch. `memory` goes first, because a child's peak starts from its parent's.
    def streams() -> list[Target]:
        from benchmarks.streams import against_whole_frames

        return against_whole_frames(bundle, options.checkpoint, footage, old, options.streams)

    def peers() -> list[Target]:
        from benchmarks.first_token import against_peers

        return against_peers(bundle, options.checkpoint, pictures)

    def gpu() -> list[Target]:
        from benchmarks.gpu_frame import against_upstream

        return against_upstream(options.vispeak_7b)

    rows: dict[str, Callable[[], list[Target]]] = {
        "memory": memory,
        "passers-by": lambda: whole_agent.passers_by(bundle, footage, old),
        "wave": lambda: whole_agent.wave_to_words(bundle, footage, old),
        "question": lambda: whole_agent.question_to_token(bundle, footage, old),
        "results": lambda: same_results.against_release(bundle, labelled, old),
        "streams": streams,
        "peers": peers,
        "watches": lambda: frames.watches(bundle, pictures),
        "overhead": lambda: frames.overhead(bundle, pictures),
        "gpu": gpu,
        "long": long_stream.ageing,
    }
    status = 0
    with release.unpacked() as old:
        for name in (name for name in _ROWS if name in options.only):
            status |= judge(rows[name]())
            sys.stdout.flush()
            release_memory()
    return status


if __name__ == "__main__":
    sys.exit(main())
