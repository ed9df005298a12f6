"""Hides 20 short scenes in an hour of other footage, and has `ask` find them.

    python -m benchmarks.needle FOOTAGE WORK_DIR [SEED]

The questions and answers in needles.json are model-labelled. WORK_DIR keeps the video, the index
and each answer, so a stopped run carries on.
"""

import json
import re
import sys
import time
from pathlib import Path
from statistics import mean
from typing import Any

from benchmarks import haystack
from benchmarks.common import Target, judge
from edge_agent.config import Config
from edge_agent.evaluation.video import Video
from edge_agent.files import write_text
from edge_agent.memory.index import Index
from edge_agent.memory.recording import RecordingIndexer
from edge_agent.models.load import find_bundle, open_model

HOUR_S = 3600


def trial(indexer: RecordingIndexer, index: Index, video: Video, needle: haystack.Needle) -> Any:
    began = time.perf_counter()
    candidates = indexer.recall(index, needle.question)
    retrieval_s = time.perf_counter() - began
    found, evidence = indexer.sift(candidates, needle.question)
    answer = "".join(indexer.words(evidence, needle.question))
    whole_s = time.perf_counter() - began
    even = [(part + 0.5) * video.length / len(found) for part in range(len(found))]
    guess = "".join(indexer.about(video.pictures([*map(video.index, even)]), needle.question))
    return {
        "shown": len(found),
        "cited": any(needle.holds(moment.t) for moment in found),
        "first": needle.holds(found[0].t),
        "right": bool(re.search(needle.answer, answer, re.I)),
        "even_cited": any(map(needle.holds, even)),
        "even_right": bool(re.search(needle.answer, guess, re.I)),
        "retrieval_s": retrieval_s,
        "whole_s": whole_s,
        "answer": answer,
    }


def main(footage: Path, work: Path, seed: int) -> int:
    path, log = work / f"hour-{seed}.mp4", work / f"trials-{seed}.json"
    work.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        haystack.write(path, footage, HOUR_S, seed, (512, 384))
    config, video = Config(), Video(path)
    bundle = find_bundle(config.model.bundle)
    indexer = RecordingIndexer(open_model(bundle, config.model).stream, bundle, config.memory)
    trials = json.loads(log.read_text()) if log.exists() else {}
    with indexer.index(video, path.with_suffix(".sqlite")) as index:
        for needle in haystack.needles(HOUR_S, seed):
            if needle.file not in trials:
                trials[needle.file] = trial(indexer, index, video, needle)
                write_text(log, json.dumps(trials, indent=1))
            print(needle.question, trials[needle.file])
        building_s = index.metadata.building_s
    rows = list(trials.values())
    means = {key: mean(row[key] for row in rows) for key in rows[0] if key != "answer"}
    print(f"\nBuilt in {building_s:.0f} s. Means: {means}")
    found = mean(row["cited"] and row["right"] for row in rows)
    slowest = max(row["retrieval_s"] for row in rows)
    return judge(
        [
            Target("needles cited, %", 100 * means["cited"], at_least=80),
            Target("needles cited and answered rightly, %", 100 * found, at_least=80),
            Target(
                "points above even sampling, its lucky guesses included",
                100 * (found - means["even_right"]),
                at_least=20,
            ),
            Target("slowest retrieval over building", slowest / building_s, at_most=0.01),
        ]
    )


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), int([*sys.argv[3:], "0"][0])))
