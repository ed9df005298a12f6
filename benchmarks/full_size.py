"""Exports a generated f16 checkpoint of ViSpeak-7B's real shapes, then streams with the bundle.

python -m benchmarks.full_size FOLDER      (needs 30 GB there)
"""

import argparse
import json
import math
import sys
from pathlib import Path

import numpy as np

from benchmarks.common import Target, judge, run_program, write_clip
from edge_agent.export import patterns
from edge_agent.export.checkpoint import INDEX
from edge_agent.export.stand_ins import DryRun, RandomTensors
from edge_agent.models.build import check_tensors
from edge_agent.models.family import Source
from edge_agent.models.vispeak.export import plan
from edge_agent.models.vispeak.synthetic import write_7b

_SHARDS = 4
_SLICE = 1 << 24


def _write_shard(path: Path, shapes: dict[str, tuple[int, ...]]) -> None:
    table, offset = {}, 0
    for name, shape in shapes.items():
        end = offset + 2 * math.prod(shape)
        table[name] = {"dtype": "F16", "shape": shape, "data_offsets": [offset, end]}
        offset = end
    header, tensors = json.dumps(table).encode(), RandomTensors()
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for name, shape in shapes.items():
            step = max(1, _SLICE // math.prod(shape[1:]))
            for start in range(0, shape[0], step):
                rows = range(start, min(start + step, shape[0]))
                file.write(tensors.read(name, *shape, rows=rows).astype(np.float16).data)


def write_checkpoint(folder: Path) -> None:
    write_7b(folder)
    dry = DryRun(RandomTensors())
    check_tensors(plan(Source(folder, dry)), dry)
    weight_map: dict[str, str] = {}
    for index in range(_SHARDS):
        shard = f"model-{index + 1:05}-of-{_SHARDS:05}.safetensors"
        shapes = dict(list(dry.shapes.items())[index::_SHARDS])
        _write_shard(folder / shard, shapes)
        weight_map |= dict.fromkeys(shapes, shard)
    (folder / INDEX).write_text(json.dumps({"weight_map": weight_map}))
    print(f"{sum(map(math.prod, dry.shapes.values())) / 1e6:,.0f} million parameters", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    checkpoint, bundle, clip = folder / "checkpoint", folder / "bundle", folder / "clip.mp4"
    if not (checkpoint / INDEX).exists():
        write_checkpoint(checkpoint)
    export = run_program("export", checkpoint, "--out", bundle)
    write_clip(clip, map(patterns.picture, range(4)), fps=1)
    # Random weights never end a reply, and their head is no judge of when to start one.
    config = folder / "config.yaml"
    config.write_text("model: {max_reply_tokens: 8, threshold: 3, context: 6200}")
    replay = run_program(
        "replay", clip, "--no-gate", "--model", bundle, "--config", config, "--say", "3.5:Hello"
    )
    print(f"Export took {export.seconds:.0f} s. Replay's peak memory was {replay.peak_gb:.2f} GB.")
    return judge([Target("export's peak memory, GB", export.peak_gb, at_most=6)])


if __name__ == "__main__":
    sys.exit(main())
