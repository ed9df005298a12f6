"""The voice's own process: a line of JSON text in; a count and that many float32 samples out.

Piper is under the GPL, so this script stands alone: it imports nothing of edge-agent, and
edge-agent never imports it.
"""

import json
import os
import sys
from typing import BinaryIO

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def main(model: str, out: BinaryIO) -> None:
    import onnxruntime
    from piper import PiperConfig, PiperVoice, SynthesisConfig

    onnxruntime.set_seed(1)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if len(os.sched_getaffinity(0)) < 6 else 2
    # Its arena would grow to the longest clause ever said, and stay there.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    with open(f"{model}.json", encoding="utf-8") as file:
        config = PiperConfig.from_dict(json.load(file))
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    voice = PiperVoice(session=session, config=config)
    steady = SynthesisConfig(noise_w_scale=0)  # a phrase always lasts as long, so replays repeat
    for line in sys.stdin.buffer:
        chunks = voice.synthesize(json.loads(line), steady)
        sound = b"".join(chunk.audio_float_array.tobytes() for chunk in chunks)
        out.write(len(sound).to_bytes(4, "little") + sound)
        out.flush()


if __name__ == "__main__":
    main(sys.argv[1], os.fdopen(int(sys.argv[2]), "wb"))
