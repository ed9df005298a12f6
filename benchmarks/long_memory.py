"""Whether `ask` needs more memory, or a larger index, for ten hours than for one.

    python -m benchmarks.long_memory FOOTAGE BUNDLE

A small BUNDLE is the harder test, since its weights hide less of any growth.
"""

import sys
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.common import Target, judge, run_program, write_clip
from benchmarks.haystack import hay


def cost(footage: Path, bundle: str, hours: int) -> tuple[float, float]:
    """Peak memory in GB, and the index in MB."""
    with tempfile.TemporaryDirectory() as scratch:
        video, index = Path(scratch, "long.mp4"), Path(scratch, "index.sqlite")
        write_clip(video, islice(hay(footage, (128, 96), hours), hours * 3600), fps=1)
        spent = run_program("ask", video, "Who waves?", "--index", index, "--model", bundle)
        return spent.peak_gb, index.stat().st_size / 1e6


def main(footage: Path, bundle: str) -> int:
    one, ten = cost(footage, bundle, 1), cost(footage, bundle, 10)
    print(f"\nPeak GB and index MB: {one} for one hour, {ten} for ten")
    return judge(
        [
            Target("peak memory, ten hours over one", ten[0] / one[0], at_most=1.1),
            Target("index size, ten hours over one", ten[1] / one[1], at_most=1.1),
        ]
    )


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
