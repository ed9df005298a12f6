"""Times one frame and one question, up to the first token, in turns with Transformers.

python -m benchmarks.speed CLIP... [--checkpoint NAME]
"""

import argparse
import statistics
import sys
import time
from collections import defaultdict

from benchmarks.common import Target, judge, middle_picture, run_program
from edge_agent.config import DEFAULT_MODEL, ModelConfig
from edge_agent.models.load import find_bundle, load_model
from edge_agent.models.stream import Saw

_ROUNDS = 12
_SETTLE_S = 0.3  # lets one side's idle threads stop spinning before the other side starts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+")
    parser.add_argument("--checkpoint", default=DEFAULT_MODEL, help="a hub name")
    options = parser.parse_args()
    # Before PyTorch is loaded, because a child's peak memory starts from its parent's.
    replay = run_program(
        "replay", options.clips[0], "--model", options.checkpoint, "--say", "1:What do you see?"
    )
    from benchmarks.peer import QUESTION, Peer

    pictures = [middle_picture(clip) for clip in options.clips]
    bundle = str(find_bundle(options.checkpoint).folder)
    model = load_model(ModelConfig(bundle=bundle, encoder_device="cpu", decoder_device="cpu"))
    peer = Peer(options.checkpoint)
    for _ in range(2):
        peer.run(pictures[0], QUESTION)
    ms: dict[str, list[float]] = defaultdict(list)
    for index in range(_ROUNDS):
        picture = pictures[index % len(pictures)]
        time.sleep(_SETTLE_S)
        start = time.perf_counter()
        int(peer.run(picture, QUESTION).logits.argmax())
        ms["Transformers"].append((time.perf_counter() - start) * 1000)

        model.stream.reset()
        time.sleep(_SETTLE_S)
        start = time.perf_counter()
        (saw,) = model.stream.see(picture)
        seen = time.perf_counter()
        next(model.stream.ask(QUESTION))
        ms["edge-agent"].append((time.perf_counter() - start) * 1000)
        if isinstance(saw, Saw):
            for stage, value in saw.ms.items():
                ms[f"  {stage}"].append(value)
        ms["  question"].append((time.perf_counter() - seen) * 1000)
    print(f"\n{model.about}")
    median = {name: statistics.median(values) for name, values in ms.items()}
    for name, values in ms.items():
        print(
            f"{name:14} median {median[name]:7.0f} ms, from {min(values):.0f} to {max(values):.0f}"
        )
    return judge(
        [
            Target("times as fast", median["Transformers"] / median["edge-agent"], at_least=3.5),
            Target("replay's peak memory, GB", replay.peak_gb, at_most=2),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
