"""A cold frame and a question, up to the first token, in turns with Transformers and llama.cpp."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.common import ON_CPU, Target, spread
from benchmarks.mtmd import Mtmd
from benchmarks.peer import QUESTION, Peer
from edge_agent.arrays import Floats, Picture, cosines
from edge_agent.messages import FrameScores
from edge_agent.models.bundle import Bundle
from edge_agent.models.load import open_model
from edge_agent.profiling.stream import paired

_ROUNDS = 12
_SETTLE_S = 0.3  # lets one side's idle threads stop spinning before the next side starts
_OURS, _TORCH, _MTMD = "edge-agent", "Transformers, float32", "llama.cpp's mtmd, Q8_0"


def against_peers(bundle: Bundle, checkpoint: str, pictures: Sequence[Picture]) -> list[Target]:
    model, peer = open_model(bundle, ON_CPU), Peer(checkpoint)
    assert model.parts is not None
    stream, decoder, mtmd = model.stream, model.parts.decoder, Mtmd(peer.folder)
    ms: dict[str, list[float]] = defaultdict(list)

    def ours(picture: Picture) -> None:
        stream.reset()
        (saw,) = stream.see(picture, cue=True)
        next(stream.ask(QUESTION))
        for stage, value in saw.ms.items() if isinstance(saw, FrameScores) else ():
            ms[stage].append(value)

    def our_logits() -> Floats:
        """A stream gives only the token, so its last call is made again, off the clock."""
        sequence, call = decoder.last_call
        sequence.remove(call.start, sequence.length)
        return np.asarray(sequence.evaluate(call.vectors).logits[0])

    sides: dict[str, Callable[[Picture], Floats | None]] = {
        _TORCH: lambda picture: peer.run(picture, QUESTION).logits[0, -1].numpy(),
        _MTMD: lambda picture: mtmd.logits(picture, QUESTION),
        _OURS: ours,
    }
    for side in sides.values():
        side(pictures[-1])
    ms.clear()
    logits: dict[str, list[Floats]] = defaultdict(list)
    for index in range(_ROUNDS):
        for name, side in sides.items():
            time.sleep(_SETTLE_S)
            start = time.perf_counter()
            result = side(pictures[index % len(pictures)])
            ms[name].append((time.perf_counter() - start) * 1000)
            if index < len(pictures):
                logits[name].append(our_logits() if result is None else result)

    def about(name: str) -> str:
        theirs, exact = np.stack(logits[name]), np.stack(logits[_TORCH])
        same = (theirs.argmax(-1) == exact.argmax(-1)).sum()
        return (
            f"{name}: {spread(ms[name])}; logits' least cosine against float32 "
            f"{cosines(theirs, exact).min():.4f}, the same first token on {same} of {len(exact)}"
        )

    over_peer = paired(ms[_TORCH], ms[_OURS])
    stages = ", ".join(f"{stage} {spread(ms[stage])}" for stage in ("encoder", "decoder"))
    beside = (
        f"{about(_OURS)}\n  of which the frame's {stages}\n{about(_MTMD)}\n"
        f"{_TORCH}: {spread(ms[_TORCH])}, which is {over_peer} times as long"
    )
    name = "a cold frame and a question, times as fast as mtmd"
    return [Target(name, paired(ms[_MTMD], ms[_OURS]), at_least=1.5, beside=beside)]
