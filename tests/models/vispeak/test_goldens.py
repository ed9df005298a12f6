"""Each part, and each scenario, against what the authors' code computes for the tiny checkpoint."""

import json
import shutil
from functools import cache
from math import erf

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import save_file

from edge_agent.arrays import cosines
from edge_agent.backends.onnx import OnnxModel
from edge_agent.config import ModelConfig
from edge_agent.export.checkpoint import Checkpoint
from edge_agent.export.graph import Graph
from edge_agent.models.family import Source
from edge_agent.models.parts import Parts
from edge_agent.models.vispeak.export import plan
from edge_agent.models.vispeak.network import Network
from edge_agent.models.vispeak.reference import SUBTASKS, Procedure, run_reference
from edge_agent.models.vispeak.segments import interleave, sampled_frames
from edge_agent.models.vispeak.settings import Settings
from edge_agent.models.vispeak.tokens import Tokens, tokenizer_definition
from edge_agent.sources.clip import Clip
from tests.support import GOLDEN, TINY

SCENARIOS = json.loads((GOLDEN / "scenarios.json").read_text())
del SCENARIOS["interrupt_as_released"]  # records a fault of the authors' script
FPS = 5


def close(ours, golden, limit=2e-4):
    np.testing.assert_allclose(ours, golden, rtol=0, atol=limit)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def graph_of(checkpoint, part, tensors=None):
    tensors = tensors or Checkpoint(checkpoint)
    with Graph(checkpoint / "part.onnx") as graph:
        plan(Source(checkpoint, Checkpoint(checkpoint))).graphs[part](graph, tensors)
    return OnnxModel(graph.path)


@pytest.mark.parametrize("shape", ["landscape", "portrait"])
def test_vision(vispeak, shape):
    golden, settings = np.load(GOLDEN / "vision.npz"), vispeak().settings(Settings)
    picture = np.asarray(Image.open(GOLDEN / f"frame_{shape}.png").convert("RGB"))
    np.testing.assert_array_equal(settings.crop(picture), golden[f"{shape}_rgb"])
    pixels = settings.pixels(picture)
    close(pixels[0, :, ::7, ::7], golden[f"{shape}_pixels_sub"], 1e-5)
    close(OnnxModel(vispeak().part("vision"))(pixels), golden[f"{shape}_tokens"])


def test_padding_in_place_of_cropping(vispeak_checkpoint):
    edit(vispeak_checkpoint / "config.json", '"square"', '"pad"')
    settings = plan(Source(vispeak_checkpoint, Checkpoint(vispeak_checkpoint))).settings
    pixels = settings.pixels(np.asarray(Image.open(GOLDEN / "frame_landscape.png").convert("RGB")))
    close(
        pixels[0, :, ::7, ::7], np.load(GOLDEN / "vision.npz")["landscape_padmode_pixels_sub"], 1e-5
    )


@pytest.mark.parametrize("pooling", [1, 4])
def test_other_pooling_sizes(vispeak_checkpoint, pooling):
    edit(vispeak_checkpoint / "config.json", '"pooling_size": 2', f'"pooling_size": {pooling}')
    golden, tensors = np.load(GOLDEN / "vision.npz"), Checkpoint(vispeak_checkpoint)
    x = golden["landscape_shuffled"]
    if pooling == 4:  # bilinear sampling reads only the middle 2 x 2 of each block
        x = x.reshape(4, 4, 4, 4, -1)[:, 1:3, :, 1:3].mean(axis=(1, 3)).reshape(16, -1)
    for name, into in (("0", 128), ("2", 256)):
        prefix = f"model.mm_projector.{name}"
        x = x @ tensors.read(f"{prefix}.weight", 256, into).T + tensors.read(f"{prefix}.bias", 256)
        x = x * (1 + np.vectorize(erf)(x / 2**0.5)) / 2 if name == "0" else x
    settings = plan(Source(vispeak_checkpoint, tensors)).settings
    close(graph_of(vispeak_checkpoint, "vision")(settings.pixels(golden["landscape_rgb"])), x)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", "tokens"),
        ("chunk_size: 4", "chunk_size: -1", "tokens_full_attention"),
        ("dynamic-chunks: false", "dynamic_chunks: true", "tokens_full_attention"),
        ("left_chunks: 16", "left-chunks: 1", "tokens_chunk4_left1"),
    ],
)
def test_audio(vispeak_checkpoint, old, new, expected):
    edit(next(vispeak_checkpoint.parent.glob("audio-*/train.yaml")), old, new)
    golden = np.load(GOLDEN / "audio.npz")
    close(graph_of(vispeak_checkpoint, "audio")(golden["fbank"]), golden[expected])


def test_filterbank_and_its_dither(vispeak):
    golden, settings = np.load(GOLDEN / "audio.npz"), vispeak().settings(Settings)
    close(settings.filterbank(golden["pcm"].astype(np.float32) / 32768), golden["fbank"], 5e-3)
    silence = np.zeros(16_000, np.float32)
    close(settings.filterbank(silence), -15.942385, 1e-4)
    assert settings.model_copy(update={"dither": 1.0}).filterbank(silence).mean() > 0


@pytest.mark.parametrize("kind", ["adaptive_combine", "linear_combine", "add"])
def test_mixer(vispeak_checkpoint, tmp_path, kind):
    edit(vispeak_checkpoint / "config.json", "adaptive_combine", kind)
    tensors = Checkpoint(vispeak_checkpoint)
    if kind == "linear_combine":  # its golden borrows the adaptive mixer's first matrix
        matrix = tensors.read("model.combination.0.weight", 256, 512)
        save_file({"model.combination.weight": matrix}, str(tmp_path / "model.safetensors"))
        tensors = Checkpoint(tmp_path)
    golden = np.load(GOLDEN / "mixer.npz")
    mixer = graph_of(vispeak_checkpoint, "mixer", tensors)
    close(mixer(golden["agent"], golden["user"]), golden[kind], 1e-5)


@pytest.mark.parametrize("quant", ["f32", "f16", "q8_0", "q4_k_m"])
def test_decoder(vispeak, quant):
    golden = np.load(GOLDEN / "llm.npz")
    output = Parts(vispeak(quant), ModelConfig()).decoder.evaluate(golden["embeds"], range(308))
    assert output.logits.shape == (308, 987)
    if quant == "f32":
        close(output.logits[-10:], golden["logits_tail"])
    if quant in ("f32", "f16"):
        close(output.hidden, golden["hidden"], 2e-4 if quant == "f32" else 3e-2)
    assert cosines(output.hidden, golden["hidden"]).min() >= (0.95 if quant == "q4_k_m" else 0.999)


@pytest.mark.parametrize("from_vocab_and_merges", [False, True])
def test_tokenizer(tmp_path, from_vocab_and_merges):
    folder = shutil.copytree(TINY / "checkpoint", tmp_path / "checkpoint")
    if from_vocab_and_merges:
        (folder / "tokenizer.json").unlink()
    tokens = Tokens(folder, "<|endoftext|>", tokenizer_definition(folder))
    golden = json.loads((GOLDEN / "tokenizer.json").read_text())
    assert [tokens.pad, tokens.end, tokens.segment, *tokens.markers] == list(golden["ids"].values())
    assert tokens.vocabulary.size == golden["size"]
    for case in golden["encode"]:
        text, ended, _ = case["text"].partition("<|im_end|>")
        assert tokens.vocabulary.trusted(text) + [tokens.end] * bool(ended) == case["ids"]
    for case in golden["text_segments"]:
        assert tokens.text_segment(case["text"]) == case["ids"]


def test_long_clips_are_thinned_and_get_several_seconds_of_sound_a_frame():
    picks = sampled_frames(count=6000, fps=29.97)
    assert (len(picks), picks[:3], picks[-1]) == (64, [0, 90, 180], 5970)
    segments = interleave(picks[:2], dict.fromkeys(picks), 29.97, track=np.zeros(5 * 16_000 + 99))
    assert [segment.kind[0] for segment in segments] == list("iaaaiaa")


@cache
def segments_of(name):
    scenario = SCENARIOS[name]
    clip = Clip(str(TINY / scenario["clip"]))
    pictures = [frame.picture for frame in clip.frames()]
    picks = sampled_frames(len(pictures), FPS, scenario["start_time"], scenario["end_time"])
    texts = [(s["time"], s["text"]) for s in scenario["segments"] if s["kind"] == "text"]
    track = np.concatenate(list(clip.sound(16_000))) if scenario["use_audio"] else None
    return interleave(picks, pictures, FPS, texts, track)


def play(network, name):
    scenario = SCENARIOS[name]
    direct = Procedure(scenario["system_prompt"], scenario["mode"], scenario["start_segment"])
    forced = scenario["forced_reply"] and scenario["forced_reply"][1:].removesuffix("<|im_end|>")
    return run_reference(
        network, segments_of(name), SUBTASKS.get(scenario["bench_task"], direct), forced
    )


@pytest.mark.parametrize(
    ("quant", "encoders", "score_limit"),
    [("f32", "f32", 2e-4), ("f16", "f16", 2e-3), ("q8_0", "qdq", 5e-3), ("q4_k_m", "int8", 0.02)],
)
def test_replies_and_times_are_exact_at_every_precision(vispeak, quant, encoders, score_limit):
    network = Network(Parts(vispeak(quant), ModelConfig(encoder_precision=encoders)))
    for name, scenario in SCENARIOS.items():
        outcome = play(network, name)
        assert (name, outcome.reply) == (name, scenario["reply_ids"])
        assert (outcome.time, outcome.start) == (
            scenario["response_time"],
            scenario["start_segment"],
        )
        assert outcome.text == scenario["reply_text"][1:].removesuffix("<|im_end|>")
        # The head is trained on frames only; its other scores mean nothing.
        for segment, score in zip(scenario["segments"], outcome.scores, strict=False):
            if segment["kind"] == "image":
                assert score == pytest.approx(segment["score"], abs=score_limit), name


@pytest.mark.parametrize("name", SCENARIOS)
def test_both_streams_and_all_states_at_float32(vispeak, name):
    parts = Parts(vispeak(), ModelConfig())
    network, scenario = Network(parts), SCENARIOS[name]
    evaluate, step, batches, agent = parts.decoder.evaluate, network.step, [], []

    def watched_step(user, tokens, *wanted):
        agent.extend([*tokens, *[network.tokens.pad] * (len(user) - len(tokens))])
        return step(user, tokens, *wanted)

    def watched_evaluate(vectors, wanted, branches):
        output = evaluate(vectors, range(len(vectors)), branches)
        batches.append((vectors, output.hidden, output.logits))
        return type(output)(output.logits[list(wanted)], output.hidden[list(wanted)])

    network.step, parts.decoder.evaluate = watched_step, watched_evaluate
    outcome = play(network, name)
    mixed, hidden, logits = map(np.concatenate, zip(*batches, strict=True))
    golden, limit = np.load(GOLDEN / f"scenarios/{name}.npz"), 3e-3 if name == "tone" else 2e-4

    found = [(segment.kind, pytest.approx(segment.time)) for segment in segments_of(name)]
    assert [(segment["kind"], segment["time"]) for segment in scenario["segments"]] == found
    assert agent == golden["agent_ids"].tolist()
    close(mixed[::16], golden["mixed_sub"], limit)
    close(hidden[::16], golden["hidden_sub"], limit)
    close(hidden[golden["seg_end"] - 1], golden["head_hidden"], limit)
    close(hidden[golden["seg_end"]], golden["seg_hidden"], limit)
    close(logits[-1], golden["last_logits"], limit)
    close(outcome.scores, golden["head_score"], limit)
    silent = [end for end in golden["seg_end"] if end < (scenario["reply_start"] or 10**6)]
    assert len([batch for batch in batches if len(batch[0]) > 1]) == 1 + len(silent)
