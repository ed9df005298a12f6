"""Exports ViSpeak as two encoders, a mixer, a Qwen2 decoder and an informative head."""

from functools import partial
from pathlib import Path

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.backends.onnx import OnnxModel
from edge_agent.errors import InputError
from edge_agent.export.checkpoint import Tensors
from edge_agent.export.decoder import DecoderShape
from edge_agent.export.graph import Graph
from edge_agent.export.layers import Layers
from edge_agent.models.bundle import TOKENIZER
from edge_agent.models.family import Plan, Source
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.models.vispeak.audio_graph import write_audio
from edge_agent.models.vispeak.configs import Main, read_configs
from edge_agent.models.vispeak.settings import Settings
from edge_agent.models.vispeak.tokens import SYSTEM_PROMPTS, Tokens, pad_token, tokenizer_definition
from edge_agent.models.vispeak.vision_graph import write_vision

_PROBE_POSITIONS = 48


def _mixer(main: Main, graph: Graph, tensors: Tensors) -> None:
    width, op = main.hidden_size, graph.op
    layers = Layers(graph, tensors, "model.")

    def joint(name: str) -> str:
        """Add a product over both streams, split in two so that `agent` may be a single row."""
        agent, user = np.split(layers.read(f"{name}.weight", width, 2 * width), 2, axis=1)
        return op("Add", graph.linear("agent", agent), graph.linear("user", user))

    if main.combination == "add":
        mixed = op("Mul", op("Add", "agent", "user"), np.float32(0.5))
    elif main.combination == "linear_combine":
        mixed = joint("combination")
    else:
        x = op("Add", joint("combination.0"), layers.read("combination.0.bias", width))
        gate = op("Sigmoid", layers.linear(op("Relu", x), "combination.2", 1, width))
        mixed = op("Add", "user", op("Mul", gate, op("Sub", "agent", "user")))
    rows: list[int | str] = ["rows", width]
    graph.finish({"agent": ["rows_or_one", width], "user": rows}, {"mixed": (mixed, rows)})


def _head(width: int, graph: Graph, tensors: Tensors) -> None:
    layers = Layers(graph, tensors, "informative_head.")
    x = graph.op("Relu", layers.linear("hidden", "0", width // 2, width))
    score = graph.op("Sigmoid", layers.linear(x, "2", 1, width // 2, bias=False))
    graph.finish({"hidden": ["rows", width]}, {"score": (score, ["rows", 1])})


def plan(source: Source) -> Plan:
    """Read a ViSpeak checkpoint's configuration, and return the plan for exporting it."""
    if not source.tensors.has("informative_head.0.weight"):
        raise InputError(
            f"{source.folder}: has no informative head, like the checkpoints of training stages "
            "1 and 2; export the stage 3 checkpoint (fushh7/ViSpeak-s3)"
        )
    configs = read_configs(source)
    main, audio = configs.main, configs.audio
    settings = Settings(
        image_size=configs.tower.image_size,
        mean=configs.preprocessor.image_mean,
        std=configs.preprocessor.image_std,
        pad_to_square=main.image_aspect_ratio == "pad",
        mel_bins=audio.mel_bins,
        frame_samples=audio.frame_ms * SAMPLE_RATE // 1000,
        shift_samples=audio.shift_ms * SAMPLE_RATE // 1000,
        dither=audio.dither,
        pad_token=pad_token(source.folder),
    )
    definition = tokenizer_definition(source.folder)
    tokens = Tokens(source.folder / TOKENIZER, settings.pad_token, definition)
    shape = DecoderShape(
        architecture="qwen2",
        prefix="model.",
        output="lm_head.weight",
        width=main.hidden_size,
        inner=main.intermediate_size,
        layers=main.num_hidden_layers,
        heads=main.num_attention_heads,
        kv_heads=main.num_key_value_heads,
        epsilon=main.rms_norm_eps,
        rope_theta=main.rope_theta,
        positions=main.tokenizer_model_max_length,
        rows=main.vocab_size,
        tokens=tokens.vocabulary.size,
    )

    def probe(tensors: Tensors, graphs: Path) -> Floats:
        user = tokens.text_segment(SYSTEM_PROMPTS["vispeak"])[:_PROBE_POSITIONS]
        streams = ([tokens.pad] * len(user), user)
        mixer = OnnxModel(graphs / "mixer.f32.onnx")
        return mixer(*(shape.rows_of(tensors, shape.embedding, ids) for ids in streams))

    return Plan(
        decoder=shape,
        settings=settings,
        tokenizer=definition,
        graphs={
            "vision": partial(write_vision, configs),
            "audio": partial(write_audio, configs, settings.sound_frames),
            "mixer": partial(_mixer, main),
            "head": partial(_head, main.hidden_size),
        },
        probe=probe,
    )
