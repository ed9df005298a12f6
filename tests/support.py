"""Things that many tests make: clips, a tiny SmolVLM checkpoint, and runs of the program."""

import json
import subprocess
import sys
import time
import wave
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from edge_agent.export.stand_ins import DryRun, RandomTensors
from edge_agent.messages import ReplyEnded, Token
from edge_agent.models.build import check_tensors
from edge_agent.models.family import Source
from edge_agent.models.smolvlm.export import plan
from edge_agent.sources.clip import Clip

ROOT = Path(__file__).parent.parent
TINY = ROOT / "tests/data/vispeak-tiny"
GOLDEN = TINY / "golden"
FOOTAGE = ROOT.parent / "shared/clips"
CONTROL = [
    "<|im_start|>",
    "<global-img>",
    "<fake_token_around_image>",
    "<image>",
    "<end_of_utterance>",
]


def write_clip(path, pictures, times=None, *, rate=10, codec="libx264", options=None, prepare=None):
    with av.open(str(path), "w", options=options or {}) as container:
        stream = container.add_stream(codec, rate)
        stream.codec_context.time_base = Fraction(1, 1000) if times else Fraction(1, rate)
        if codec == "libx264":
            stream.options = {"preset": "ultrafast", "crf": "18"}
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
                if prepare:
                    prepare(stream)
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts = round(times[index] * 1000) if times else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def noise(count, size=(48, 64)):
    random = np.random.default_rng(0)
    return [random.integers(0, 255, (*size, 3), np.uint8) for _ in range(count)]


def tiny_picture(clip, t):
    return next(f.picture for f in Clip(str(TINY / f"clips/{clip}.mp4")).frames() if f.t >= t)


def write_smolvlm(folder):
    folder.mkdir(parents=True)
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=CONTROL,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(
        ["User: Yes No\nAssistant: Is the person waving at you?"], trainer
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    sizes = {"intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = {
        "model_type": "smolvlm",
        "scale_factor": 2,
        "vision_config": {**sizes, "hidden_size": 32, "image_size": 128, "patch_size": 8},
        "text_config": {
            **sizes,
            "hidden_size": 128,
            "num_key_value_heads": 1,
            "vocab_size": 320,
            "max_position_embeddings": 8192,
        },
    }
    (folder / "config.json").write_text(json.dumps(config))
    colours = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (folder / "preprocessor_config.json").write_text(json.dumps(colours))
    (folder / "README.md").write_text("---\nlicense: apache-2.0\n---\n")
    dry = DryRun(RandomTensors())
    check_tensors(plan(Source(folder, dry)), dry)
    weights = {name: RandomTensors().read(name, *shape) for name, shape in dry.shapes.items()}
    for name in weights:  # sharp attention, so that positions and context matter
        if "text_model.layers" in name and "proj" in name:
            weights[name] *= 3
    save_file(weights, str(folder / "model.safetensors"))
    return folder


def finish(stream, outputs):
    """The whole text of a reply that `happenings` began."""
    outputs = list(outputs)
    while not any(isinstance(what, ReplyEnded) for what in outputs):
        more = list(stream.write())
        assert more, "no reply is open"
        outputs += more
    return "".join(what.text for what in outputs if isinstance(what, Token))


def command(*arguments):
    return [sys.executable, "-m", "edge_agent", *map(str, arguments)]


def run_process(*arguments, **options):
    """A real process, for what cannot be seen from inside one: native output, limits, signals."""
    return subprocess.run(
        command(*arguments), capture_output=True, text=True, cwd=ROOT, timeout=600, **options
    )


def loudness(path):
    """A function of a start and an end, in seconds; and the recording's length."""
    with wave.open(str(path)) as file:
        rate, samples = file.getframerate(), np.frombuffer(file.readframes(10**9), "<i2") / 32768
    return lambda a, b: np.abs(samples[round(a * rate) : round(b * rate)]).max(), len(
        samples
    ) / rate


def eventually(condition, step=lambda: time.sleep(0.02), patience=90):
    """The condition's first true value. The patience is only there to end a test that hangs."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        step()
    return value


def of_type(events, kind, *keys):
    chosen = [event for event in events if event["type"] == kind]
    return [tuple(event[key] for key in keys) for event in chosen] if keys else chosen


def models_words(reply):
    """A `reply` event's text without its fixed words, in lower case."""
    return " ".join(part["text"] for part in reply["parts"] if part["by"] == "model").lower()
