"""The steps of benchmarks.gpu_run that need llama.cpp. On `cpu` they are a rehearsal."""

import argparse
import json
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args
from unittest.mock import patch

import numpy as np

from benchmarks.common import Target, judge
from benchmarks.gpu_pack import ROOT
from edge_agent.cli.main import main as edge_agent
from edge_agent.config import ModelConfig
from edge_agent.errors import AgentError
from edge_agent.export.gguf_file import Quant
from edge_agent.files import write_text
from edge_agent.messages import ModelOutput, ReplyEnded, Token
from edge_agent.models.build import export
from edge_agent.models.bundle import Bundle
from edge_agent.models.parts import Parts
from edge_agent.models.vispeak import synthetic
from edge_agent.models.vispeak.network import Network
from edge_agent.models.vispeak.reference import SUBTASKS, Outcome, Procedure, run_reference
from edge_agent.models.vispeak.segments import interleave, sampled_frames
from edge_agent.models.vispeak.stream import ViSpeakStream
from edge_agent.profiling.beside import Findings
from edge_agent.sources.clip import Clip

_TINY, _FPS = ROOT / "tests/data/vispeak-tiny", 5
# What the tests allow four bits on a CPU. A GPU rounds even float32 products, so one limit serves.
_SCORE_LIMIT = 0.02


def _play(network: Network, scenario: Mapping[str, Any]) -> Outcome:
    clip = Clip(str(_TINY / scenario["clip"]))
    pictures = [frame.picture for frame in clip.frames()]
    picks = sampled_frames(len(pictures), _FPS, scenario["start_time"], scenario["end_time"])
    texts = [(s["time"], s["text"]) for s in scenario["segments"] if s["kind"] == "text"]
    track = np.concatenate(list(clip.sound(16_000))) if scenario["use_audio"] else None
    direct = Procedure(scenario["system_prompt"], scenario["mode"], scenario["start_segment"])
    forced = scenario["forced_reply"] and scenario["forced_reply"][1:].removesuffix("<|im_end|>")
    segments = interleave(picks, pictures, _FPS, texts, track)
    return run_reference(network, segments, SUBTASKS.get(scenario["bench_task"], direct), forced)


def _against_authors(parts: Parts) -> list[Target]:
    golden = json.loads((_TINY / "golden/scenarios.json").read_text())
    del golden["interrupt_as_released"]  # records a fault of the authors' script
    network, wrong, errors = Network(parts), [], []
    for name, scenario in golden.items():
        outcome = _play(network, scenario)
        if (outcome.reply, outcome.time) != (scenario["reply_ids"], scenario["response_time"]):
            wrong.append(f"{name}: {outcome.text!r} at {outcome.time}")
        pairs = zip(scenario["segments"], outcome.scores, strict=False)
        errors += [abs(score - s["score"]) for s, score in pairs if s["kind"] == "image"]
    quant, beside = parts.bundle.manifest.quant, "\n".join([str(parts.backends), *wrong])
    exact = f"{quant}: scenarios with the authors' reply and time"
    return [
        Target(exact, len(golden) - len(wrong), at_least=len(golden), beside=beside),
        Target(f"{quant}: the head's largest error", float(np.max(errors)), at_most=_SCORE_LIMIT),
    ]


def _after_shifts(parts: Parts) -> Target:
    """No scenario fills the cache, and moving it has kernels of its own."""
    stream = ViSpeakStream(parts)
    plain, green = (
        next(f.picture for f in Clip(str(_TINY / f"clips/{name}.mp4")).frames() if f.t >= 3)
        for name in ("plain", "green")
    )
    happened: list[ModelOutput] = []
    for picture in [plain] * (3 * parts.capacity // 65) + [green]:
        happened += stream.see(picture)
    while ReplyEnded() not in happened and (more := list(stream.write())):
        happened += more
    said = "".join(what.text for what in happened if isinstance(what, Token))
    name = f"{parts.bundle.manifest.quant}: right greetings after the cache has filled three times"
    return Target(name, int(said == "Welcome! Good to meet you."), at_least=1)


def scenarios(device: str, quants: Iterable[Quant] = get_args(Quant)) -> list[Target]:
    config, targets = ModelConfig.model_validate({"decoder_device": device}), []
    for quant in quants:
        with tempfile.TemporaryDirectory() as folder:
            bundle = export(str(_TINY / "checkpoint"), Path(folder) / "bundle", quant)
            targets += _against_authors(Parts(bundle, config))
            short = config.model_copy(update={"context": 1024})
            targets.append(_after_shifts(Parts(bundle, short)))
    return targets


def export_7b(device: str, out: Path) -> int:
    small = {"intermediate_size": 512, "num_hidden_layers": 2, "num_attention_heads": 4}
    audio: Any = synthetic._TRAINING["encoder_conf"]
    smaller = (
        (synthetic._MAIN, small | {"hidden_size": 256, "vocab_size": 512}),
        (synthetic._TOWER, small | {"hidden_size": 32}),
        (
            audio["para_conf"]["transformer"],
            {"transformer-attention-dim": 32, "transformer-num-blocks": 1},
        ),
    )
    with ExitStack() as stack:
        if device == "cpu":
            print("A small model stands in for 7B shapes, here and in the next steps.")
            stack.enter_context(patch.object(synthetic, "_TOKENS", 500))
            for sizes, changes in smaller:
                stack.enter_context(patch.dict(sizes, changes))
        return edge_agent(["export", "--synthetic", "vispeak-7b", "--out", str(out)])


class _WithoutGate:
    """MediaPipe needs a protobuf that is too old for a recent ONNX, and it uses no GPU."""

    def __init__(self, _config: object, _source: object, found: Findings, _stack: object) -> None:
        found.not_measured["gate"] = "MediaPipe is not in the kit"

    def alone(self, frames: int) -> None:
        return


def profile(device: str, bundle: Path, folder: Path, frames: int) -> int:
    # The encoders take the GPU if this ONNX Runtime has it, and the report names what they took.
    config = folder / "config.yaml"
    write_text(config, "model: {encoder_device: auto}\n")
    flags = {"profile": device, "config": config, "model": bundle, "frames": frames}
    given = [f"--{flag}={value}" for flag, value in flags.items()]
    with patch("edge_agent.profiling.measure.GateTimer", _WithoutGate):
        return edge_agent(["profile", "--no-speech", f"--out={folder / 'results'}", *given])


def run(device: str, work: Path, step: str) -> int:
    bundle = work / "bundle"
    if step == "scenarios":
        return judge(scenarios(device))
    if step == "export":
        return export_7b(device, bundle)
    if step == "profile":
        return profile(device, bundle, work / step, frames=20)
    from benchmarks.gpu_frame import measure

    return judge(measure(Bundle(bundle), device))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=("cuda", "cpu"))
    parser.add_argument("work", type=Path)
    parser.add_argument("step", choices=("scenarios", "export", "frame", "profile"))
    options = parser.parse_args()
    try:
        sys.exit(run(options.device, options.work, options.step))
    except AgentError as error:
        sys.exit(f"edge-agent: {error}")
