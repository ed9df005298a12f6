"""What a frame costs beyond its first watch, and beyond its bare encoder and decoder calls."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common import ON_CPU, Target, spread
from edge_agent.arrays import Picture
from edge_agent.config import SHIPPED_WATCHES
from edge_agent.export.stand_ins import RandomTensors
from edge_agent.models.build import build
from edge_agent.models.bundle import Bundle
from edge_agent.models.family import Source
from edge_agent.models.vispeak.family import VISPEAK
from edge_agent.models.vispeak.synthetic import write_7b
from edge_agent.profiling.stream import Timer, paired

_ROUNDS = 10
_WATCHES = [(name, watch.question) for name, watch in SHIPPED_WATCHES.items()][:3]
_WATCHES.append(("spill", "Is there a spill on the floor?"))
_LAYERS, _TOKENS = 3, 4096


def watches(bundle: Bundle, pictures: Sequence[Picture]) -> list[Target]:
    # Each picture comes twice running: with one of the watches alone, and then with all four.
    timer = Timer(bundle, ON_CPU, [picture for picture in pictures for _ in "12"], ())
    shift = 0.0
    for index in range(len(_WATCHES) * 3):
        name, question = _WATCHES[index % len(_WATCHES)]
        timer.watches = [(name, question)]
        alone = timer.frame().scores[name]
        timer.watches = _WATCHES
        shift = max(shift, abs(timer.frame().scores[name] - alone))
    one, four = timer.ms["frame"][::2], timer.ms["frame"][1::2]
    beside = f"one: {spread(one)}; four: {spread(four)}; a score differs by at most {shift:.4f}"
    return [
        Target("a frame with four watches, over one", paired(four, one), at_most=1.4, beside=beside)
    ]


def _shallow_vispeak(folder: Path) -> Bundle:
    """The real widths, so the real preprocessing, mixer and head, over far less to hide behind."""
    write_7b(folder, _TOKENS)
    for path in folder.rglob("config.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | {"num_hidden_layers": _LAYERS}))
    (sound,) = folder.rglob("train.yaml")
    sound.write_text(sound.read_text().replace("num-blocks: 24", "num-blocks: 1"))
    return build(
        VISPEAK, Source(folder, RandomTensors()), folder / "bundle", None, "shallow", "none"
    )


def _overhead(name: str, bundle: Bundle, pictures: Sequence[Picture]) -> Target:
    timer = Timer(bundle, ON_CPU, pictures, _WATCHES[:1])
    for _ in range(_ROUNDS):
        timer.frame()
        timer.bare()
    ms = timer.ms
    rest = ", ".join(f"{s} {spread(ms[s])}" for s in ("preprocess", "mixer", "head") if s in ms)
    beside = f"whole: {spread(ms['frame'])}; bare: {spread(ms['bare'])}\n{rest}"
    ratio = paired(ms["frame"], ms["bare"])
    return Target(f"a whole frame over its bare calls, {name}", ratio, at_most=1.1, beside=beside)


def overhead(bundle: Bundle, pictures: Sequence[Picture]) -> list[Target]:
    with tempfile.TemporaryDirectory() as folder:
        name = f"ViSpeak-7B's widths with {_LAYERS} layers a part"
        vispeak = _overhead(name, _shallow_vispeak(Path(folder)), pictures)
    return [_overhead("SmolVLM", bundle, pictures), vispeak]
