"""The TensorRT back end and its cache, as a user meets them."""

import json
import shutil
import threading

import numpy as np
import pytest

from edge_agent.arrays import cosines
from edge_agent.backends.onnx import OnnxModel, OnnxPatches
from edge_agent.config import ModelConfig
from edge_agent.export.patchwise import patchwise
from edge_agent.models.bundle import REFERENCE
from edge_agent.models.engines import Slot, engine_status
from tests.device import bindings
from tests.device.conftest import ON_DEVICE
from tests.support import TINY, of_type


def states(bundle, **keys):
    config = ModelConfig(encoder_device="tensorrt", **keys)
    return [status.state for status in engine_status(bundle, config)]


@pytest.mark.parametrize(("form", "least"), [("f32", 0.99999), ("f16", 0.999), ("qdq", 0.98)])
@pytest.mark.parametrize("encoder", ["smol vision", "vispeak vision", "vispeak audio"])
def test_an_engine_follows_each_new_input_from_any_thread(request, gpu, encoder, form, least):
    family, part = encoder.split()
    bundle = request.getfixturevalue(family)()
    engine = Slot(bundle, ModelConfig(encoder_precision=form), part).ready().engine
    stored = np.load(bundle.file(REFERENCE))[f"{part}_input"]
    inputs, results = [stored[..., ::-1, :].copy(), stored, stored * np.float32(0.9)], []
    worker = threading.Thread(target=lambda: results.extend(map(engine, inputs)))
    worker.start()
    worker.join()
    # Compared only at the end, so a result that shared the engine's buffer would show.
    for values, result in zip(inputs, results, strict=True):
        assert cosines(result, OnnxModel(bundle.part(part, form))(values)).min() > least
    assert not np.allclose(results[0], results[1], atol=1e-3)
    assert "without" not in engine.backend


def test_the_command_builds_once_and_says_how_close_each_engine_is(cli, gpu, vispeak):
    model = ("--model", vispeak("q8_0").folder)
    before = cli("engine", "--status", *model)
    assert (before.status, before.out.count("missing")) == (1, 2)
    first, second = cli("engine", *model), cli("engine", *model)
    assert (first.status, first.out.count("built in"), first.out.count("f16")) == (0, 2, 2)
    assert (second.status, second.out.count("current"), second.err) == (0, 2, "")
    assert cli("engine", "--status", *model).status == 0
    assert cli("engine", "--rebuild", *model).out.count("built in") == 2


def test_other_options_and_another_graph_are_not_served_from_the_cache(gpu, smol, vispeak):
    Slot(smol(), ModelConfig(), "vision").ready()
    assert states(smol()) == ["current"]
    assert states(smol(), workspace_mb=512) == ["stale"]
    assert states(smol(), encoder_precision="f16") == ["missing"]
    assert states(vispeak(), audio_tokens=False) == ["missing"]
    assert engine_status(smol(), ModelConfig(encoder_device="cpu")) == []


def test_a_bundle_keeps_its_engines_when_it_is_moved(gpu, smol, tmp_path):
    Slot(smol(), ModelConfig(), "vision").ready()
    assert states(type(smol())(shutil.copytree(smol().folder, tmp_path / "moved"))) == ["current"]


def test_any_damage_to_an_engine_is_noticed_and_mended(gpu, smol):
    slot, chance = Slot(smol(), ModelConfig(), "vision"), np.random.default_rng(0)
    slot.ready()
    whole = slot.path.read_bytes()
    header = whole.index(b"\n")
    spoilt = [b"", b"[1]\n", b"{}\n", b"null\n", whole[:header], whole[:-1], whole + b"\0"]
    for place in [*chance.integers(header, size=40), *chance.integers(len(whole), size=10)]:
        spoilt.append(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
    for content in spoilt:
        slot.path.write_bytes(content)
        assert slot.status().state in ("damaged", "stale")
    assert slot.ready().build_s is not None and slot.status().state == "current"


@pytest.mark.parametrize(
    ("clip", "said", "replies"),
    [
        ("green", [], [(3.0, "Welcome! Good to meet you.")]),
        ("yellow", [], [(4.0, "Careful, something looks odd.")]),
        ("plain", [], []),
        ("tone", [], [(3.0, "That sounded like a beep.")]),
        ("red", ["1.5:Please list some words."], [(4.0, "Stop!")]),
        ("blue", ["4.5:What color is the shape?"], [(4.5, "Blue is what I see.")]),
    ],
)
@pytest.mark.parametrize("encoders", ["tensorrt", *["cuda"] * ON_DEVICE])
def test_the_tiny_checkpoints_scenarios(cli, gpu, vispeak, tmp_path, encoders, clip, said, replies):
    (tmp_path / "gpu.yaml").write_text(json.dumps({"model": gpu | {"encoder_device": encoders}}))
    done = cli(
        *("replay", TINY / f"clips/{clip}.mp4", "--no-gate", "--events", "-"),
        *("--model", vispeak("q4_k_m").folder, "--config", tmp_path / "gpu.yaml"),
        *(f"--say={text}" for text in said),
    )
    assert done.status == 0, done.err
    ((backends,),) = of_type(done.events, "start", "backends")
    assert encoders in backends["vision"] and encoders in backends["audio"]
    assert gpu["decoder_device"] in backends["decoder"]
    made = of_type(done.events, "reply", "t", "text")
    assert [reply for reply in made if not reply[1].startswith("Sure:")] == replies


@pytest.mark.skipif(not ON_DEVICE, reason="needs TensorRT; `make check-bindings` does without")
def test_the_stand_ins_match_the_installed_bindings():
    import tensorrt
    from cuda.bindings import runtime

    assert bindings.check(tensorrt, runtime)[1] == []


@pytest.mark.parametrize("form", ["f32", "f16", "qdq"])
@pytest.mark.parametrize("family", ["smol", "vispeak"])
def test_a_patchwise_engine_keeps_its_states_from_one_count_to_the_next(request, gpu, family, form):
    bundle = request.getfixturevalue(family)()
    config = ModelConfig(encoder_precision=form, reuse_patches=True)
    engine, path = Slot(bundle, config, "vision").ready().engine, bundle.part("vision", form)
    on_cpu, chance = OnnxPatches(path, patchwise(path, 2), "cpu", 1), np.random.default_rng(0)
    pixels = np.load(bundle.file(REFERENCE))["vision_input"]
    for count in reversed(engine.layout.counts):
        pixels = np.roll(pixels, 5, axis=-1)
        patches = np.sort(chance.permutation(engine.layout.patches)[:count])
        ours, theirs = (each.update(pixels, patches, lambda: None)[0] for each in (engine, on_cpu))
        assert cosines(ours, theirs).min() > (0.98 if form == "qdq" else 0.999)


def test_the_whole_frame_engine_and_the_patchwise_one_are_kept_side_by_side(gpu, smol):
    Slot(smol(), ModelConfig(reuse_patches=False), "vision").ready()
    assert states(smol()) == ["missing"]
    Slot(smol(), ModelConfig(), "vision").ready()
    assert states(smol()) == states(smol(), reuse_patches=False) == ["current"]
