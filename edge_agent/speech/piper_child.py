"""Piper's child process: reads lines of JSON text, and writes a byte count and float32 samples.

Piper is under the GPL, so this script stands alone: it imports nothing of edge-agent, and
edge-agent never imports it.
"""

import json
import os
import sys
from typing import BinaryIO

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
_NOISE = 262_147  # values; a prime, and enough for 15 s of speech


def _with_fixed_noise(path: str) -> bytes:
    """Return the ONNX graph with a fixed table for its random noise, so that replays repeat."""
    import numpy as np
    import onnx

    model, nodes = onnx.load(path), []
    table = np.random.default_rng(0).standard_normal(_NOISE, np.float32)
    constants = {"table": table, "zero": np.array(0), "one": np.array(1), "end": np.array(_NOISE)}
    for name, value in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, f"noise/{name}"))
    for node in model.graph.node:
        if node.op_type != "RandomNormalLike":
            nodes.append(node)
            continue
        make, (like,), (out,) = onnx.helper.make_node, node.input, node.output
        nodes += [
            make("Size", [like], [f"{out}/size"]),
            make("Range", ["noise/zero", f"{out}/size", "noise/one"], [f"{out}/count"]),
            make("Mod", [f"{out}/count", "noise/end"], [f"{out}/places"]),
            make("Gather", ["noise/table", f"{out}/places"], [f"{out}/flat"]),
            make("Shape", [like], [f"{out}/shape"]),
            make("Reshape", [f"{out}/flat", f"{out}/shape"], [out]),
        ]
    del model.graph.node[:]
    model.graph.node.extend(nodes)
    return bytes(model.SerializeToString())


def main(model: str, out: BinaryIO) -> None:
    import onnxruntime
    from piper import PiperConfig, PiperVoice, SynthesisConfig

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if len(os.sched_getaffinity(0)) < 6 else 2
    # ONNX Runtime's arena would grow to fit the longest clause ever said, and never shrink.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    with open(f"{model}.json", encoding="utf-8") as file:
        config = PiperConfig.from_dict(json.load(file))
    session = onnxruntime.InferenceSession(
        _with_fixed_noise(model), options, providers=["CPUExecutionProvider"]
    )
    voice = PiperVoice(session=session, config=config)
    steady = SynthesisConfig(noise_w_scale=0)
    for line in sys.stdin.buffer:
        chunks = voice.synthesize(json.loads(line), steady)
        sound = b"".join(chunk.audio_float_array.tobytes() for chunk in chunks)
        out.write(len(sound).to_bytes(4, "little") + sound)
        out.flush()


if __name__ == "__main__":
    main(sys.argv[1], os.fdopen(int(sys.argv[2]), "wb"))
