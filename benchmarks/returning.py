"""How well the colour of a top tells a newcomer from the visitor who has come back.

    python -m benchmarks.returning DATA_DIR   # whose labels.json gives each clip's `person`

People are dealt into two halves by name. `DIFFERENT` was chosen on the first, so read the second.
"""

import argparse
import json
import sys
import zlib
from collections import defaultdict
from contextlib import closing
from itertools import combinations
from pathlib import Path
from statistics import fmean

from benchmarks.footage import each_second
from edge_agent.arrays import Array
from edge_agent.gate.finders import Finders
from edge_agent.gate.identity import DIFFERENT, top_colour
from edge_agent.landmarks import distance

_AWAY_S, _LONGEST_S = 3, 13


def _colours(data: Path) -> dict[str, list[Array]]:
    """Return each person's colour every few seconds, in the longest of their clips."""
    rows = sorted(json.loads((data / "labels.json").read_text()), key=lambda row: row["duration"])
    colours = defaultdict(list)
    with closing(Finders()) as finders:
        for person, clip in {row["person"]: data / row["file"] for row in rows}.items():
            for picture in each_second(clip, _LONGEST_S)[::_AWAY_S]:
                body = finders.body(picture, afresh=True)
                if body is not None and (colour := top_colour(picture, body)) is not None:
                    colours[person].append(colour)
    return colours


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    colours = _colours(parser.parse_args().data)
    for half, name in enumerate(("tuned on", "held out")):
        people = [seen for who, seen in colours.items() if zlib.crc32(who.encode()) % 2 == half]
        # Each person counts once, however long their clip is.
        same = [[distance(*p) for p in combinations(seen, 2)] for seen in people if seen[1:]]
        other = [distance(one[-1], two[0]) for one, two in combinations(people, 2)]
        print(f"{name}: {len(people)} people, {len(same)} of them seen twice or more")
        for limit in sorted({DIFFERENT, *(range(4, 22, 2) if half == 0 else ())}):
            mistaken = fmean(fmean(gap > limit for gap in gaps) for gaps in same)
            noticed = fmean(gap > limit for gap in other)
            print(f"  {limit:4g}: {noticed:.0%} of newcomers noticed, {mistaken:.0%} falsely")
    return 0


if __name__ == "__main__":
    sys.exit(main())
