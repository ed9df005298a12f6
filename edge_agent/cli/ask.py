"""Answer a question about a recording of any length."""

import argparse
import json
import time
from pathlib import Path

from edge_agent.cli.options import add_config, config_from
from edge_agent.cli.terminal import plain, print_error
from edge_agent.config import LONGEST_TEXT
from edge_agent.errors import InputError

_TIMES_LISTED = 3  # the most repeat times that are printed for one key frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO", help="a video file")
    parser.add_argument("question", metavar="QUESTION", help="what to find out, in English")
    parser.add_argument(
        "--index", type=Path, metavar="FILE", help="keep the index here, in place of the cache"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of text")
    add_config(parser)


def run(options: argparse.Namespace) -> int:
    question = " ".join(options.question.split())
    if not 0 < len(question) <= LONGEST_TEXT:
        raise InputError(
            f"the question has {len(question):,} characters; give from 1 to {LONGEST_TEXT:,}"
        )

    from edge_agent.memory.recording import RecordingIndexer, clock_time
    from edge_agent.models.load import find_bundle, open_model
    from edge_agent.sources.clip import Clip

    config, clip = config_from(options), Clip(options.video)
    bundle = find_bundle(config.model.bundle)
    indexer = RecordingIndexer(open_model(bundle, config.model).stream, bundle, config.memory)
    with indexer.index(clip, options.index) as index:
        began = time.perf_counter()
        candidates = indexer.recall(index, question)
        recalled = time.perf_counter()
        found, evidence = indexer.sift(candidates, question)
        answer = "".join(indexer.words(evidence, question)).strip()
        answered = time.perf_counter()
        metadata = index.metadata
    if options.json:
        report = {
            "format": 1,
            "answer": answer,
            "cited": [{"t": m.t, "spans": m.spans, "caption": m.text} for m in found],
            "index": str(index.path),
            "reused": index.reused,
            "key_frames": metadata.key_frames,
            "seconds": {
                "video": metadata.video_s,
                "building": round(metadata.building_s, 2),
                "retrieval": round(recalled - began, 4),
                "answering": round(answered - recalled, 2),
            },
        }
        print(json.dumps(report, indent=2))
    else:
        print(f"{plain(answer)}\n\nWhere to look, the best match first:")
        for moment in found:
            others = [start for start, end in moment.spans if not start <= moment.t <= end]
            again = ", ".join(map(clock_time, others[:_TIMES_LISTED]))
            again += f" and {len(others) - _TIMES_LISTED} more" * (len(others) > _TIMES_LISTED)
            print(f"  {clock_time(moment.t)}  {plain(moment.text)}")
            if others:
                print(f"           Much the same at {again}.")
    if metadata.fault:
        print_error(InputError(metadata.fault))
    return InputError.exit_status if metadata.fault else 0
