import json
import resource
import shutil
import subprocess
import time

import numpy as np
import pytest
from safetensors.numpy import save_file

from edge_agent.export import gguf_file
from edge_agent.export.checkpoint import INDEX, Checkpoint
from edge_agent.models import quantise
from edge_agent.models.bundle import Bundle
from edge_agent.models.vispeak import synthetic
from tests.support import ROOT, TINY, command, of_type, run_process

SHARD = "model-00002-of-00004.safetensors"
GREEN = TINY / "clips/green.mp4"


def resave(checkpoint, dtype=np.float32, without=None):
    """The same shards in another type, perhaps without some tensors."""
    tensors, index = Checkpoint(checkpoint), json.loads((checkpoint / INDEX).read_text())
    shards = {}
    for name, shard in index["weight_map"].items():
        if not (without and without in name):
            values = tensors.read(name, *tensors._entries[name].shape)
            shards.setdefault(shard, {})[name] = values.astype(dtype)
    for shard, weights in shards.items():
        save_file(weights, str(checkpoint / shard))


def replace(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def welcomes(cli, bundle):
    events = cli("replay", GREEN, "--no-gate", "--model", bundle, "--events", "-").events
    return of_type(events, "reply", "t", "text") == [(3.0, "Welcome! Good to meet you.")]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_other_stored_types_and_an_awkward_path(cli, vispeak_checkpoint, tmp_path, dtype):
    resave(vispeak_checkpoint, dtype)
    out = tmp_path / "my café #1"
    done = cli("export", vispeak_checkpoint, "--out", out)
    assert done.status == 0 and "non-commercial" in done.out
    for part, precision in [("vision", "qdq"), ("audio", "f16"), ("decoder", "q4_k_m")]:
        (row,) = [
            line.split() for line in done.out.splitlines() if line.split()[:2] == [part, precision]
        ]
        assert row[-3] in ("kB", "MB") and float(row[-2]) > 0.99
    assert welcomes(cli, out)


@pytest.mark.parametrize("where", ["inside", "flags"])
def test_side_folders_inside_the_checkpoint_or_from_flags(cli, vispeak_checkpoint, tmp_path, where):
    flags = []
    for flag, pattern in (("--vision-tower", "Intern*"), ("--audio-encoder", "audio-*")):
        (side,) = vispeak_checkpoint.parent.glob(pattern)
        moved = side.rename(
            vispeak_checkpoint / side.name if where == "inside" else tmp_path / flag[2:]
        )
        flags += [flag, moved] if where == "flags" else []
    assert cli("export", vispeak_checkpoint, "--out", tmp_path / "out", *flags).status == 0


SPOILERS = {
    f"{SHARD}: is missing": lambda c: (c / SHARD).unlink(),
    f"{SHARD}: is cut short": lambda c: (c / SHARD).write_bytes((c / SHARD).read_bytes()[:-99]),
    f"{SHARD}: is a Git LFS pointer": lambda c: (c / SHARD).write_text(
        "version https://git-lfs.github.com/spec/v1\n"
    ),
    f"{SHARD}: is not a safetensors file": lambda c: (c / SHARD).write_text(
        "<html>Not found</html>"
    ),
    "no tensor model.layers.1.mlp.up_proj.weight": lambda c: resave(c, without="1.mlp.up_proj"),
    "no tensor model.audio_encoder.adpter.bn2.weight": lambda c: resave(c, without="bn2"),
    "stages 1 and 2": lambda c: resave(c, without="informative_head"),
    "stored as I8": lambda c: resave(c, np.int8),
    "[512, 256], but the configuration implies [640, 256]": lambda c: replace(
        c / "config.json", ": 512", ": 640"
    ),
    "use_s2 is True, but should be False": lambda c: replace(
        c / "config.json", 's2": false', 's2": true'
    ),
    "combination is 'sum'": lambda c: replace(c / "config.json", "adaptive_combine", "sum"),
    "norm_type is 'rms_norm'": lambda c: replace(
        c / "../InternViT-300M-448px/config.json", '"layer_norm"', '"rms_norm"'
    ),
    "model_conf.norm is 'batch'": lambda c: replace(
        next(c.parent.glob("audio*/train.yaml")), "norm: layer", "norm: batch"
    ),
    "config.json: is not valid JSON": lambda c: (c / "config.json").write_text("{"),
    "'bert' is not supported": lambda c: (c / "config.json").write_text('{"model_type": "bert"}'),
    "pad_token": lambda c: (c / "tokenizer_config.json").write_text("{}"),
}


@pytest.mark.parametrize("expected", SPOILERS)
def test_a_bad_checkpoint_is_refused_before_anything_is_written(
    cli, vispeak_checkpoint, tmp_path, expected
):
    SPOILERS[expected](vispeak_checkpoint)
    assert cli("export", vispeak_checkpoint, "--out", tmp_path / "new/out").refused(expected)
    assert not (tmp_path / "new").exists()


def test_disk_space_is_checked_first_and_the_estimate_is_enough(
    cli, vispeak, tmp_path, monkeypatch
):
    real_size = sum(stored.size for stored in vispeak("q4_k_m").manifest.files.values())
    usage = shutil.disk_usage(tmp_path)._replace(free=real_size)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    done = cli("export", TINY / "checkpoint", "--out", tmp_path / "out")
    assert done.refused(tmp_path / "out", "needs", "free", status=1)


def test_a_disk_that_fills_up_half_way_leaves_nothing(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    done = run_process("export", TINY / "checkpoint", "--out", tmp_path / "out", preexec_fn=limit)
    assert done.returncode == 1 and not list(tmp_path.iterdir())
    assert done.stderr.splitlines()[-1].startswith(
        f"edge-agent: {tmp_path / 'out'}: the disk is full"
    )


def test_a_killed_export_leaves_nothing_that_passes_for_a_bundle(cli, tmp_path):
    arguments = ("export", TINY / "checkpoint", "--out", tmp_path / "out")
    with subprocess.Popen(command(*arguments), cwd=ROOT, stderr=subprocess.DEVNULL) as child:
        while child.poll() is None and not list(tmp_path.glob("*/vision.int8.onnx")):
            time.sleep(0.002)
        child.kill()
    (left,) = tmp_path.iterdir()
    assert left.name != "out" and cli("replay", GREEN, "--model", left).refused(
        "has no bundle.yaml"
    )
    assert cli(*arguments).status == 0 and [path.name for path in tmp_path.iterdir()] == ["out"]


def test_only_a_bundle_is_ever_replaced(cli, smol, smol_checkpoint, tmp_path):
    out = shutil.copytree(smol().folder, tmp_path / "out")
    assert cli("export", smol_checkpoint, "--out", out, "--quant", "Q4_K_M").status == 0
    assert Bundle(out).manifest.quant == "q4_k_m"
    (out / "notes.txt").write_text("mine")
    assert cli("export", smol_checkpoint, "--out", out).refused(out, "more than a bundle")


def test_a_decoder_that_is_far_off_is_refused(cli, tmp_path, monkeypatch):
    real = gguf_file.quantise_rows
    monkeypatch.setattr(gguf_file, "quantise_rows", lambda rows, kind: real(rows[::-1], kind))
    done = cli("export", TINY / "checkpoint", "--out", tmp_path / "out")
    assert done.status == 1 and "decoder is far from float32" in done.err
    assert not list(tmp_path.iterdir())


def test_an_encoder_that_is_far_off_is_left_out(cli, tmp_path, monkeypatch):
    real = quantise.outputs
    monkeypatch.setattr(
        quantise,
        "outputs",
        lambda path, *rest: real(path, *rest) * (-1 if "int8" in path.name else 1),
    )
    done = cli("export", TINY / "checkpoint", "--out", tmp_path / "out")
    assert "Left out the int8 vision encoder" in done.err and not list(tmp_path.glob("out/*int8*"))
    assert welcomes(cli, tmp_path / "out")


def test_a_synthetic_bundle_is_marked_and_only_measures(cli, tmp_path, monkeypatch):
    small = {"intermediate_size": 256, "num_hidden_layers": 1, "num_attention_heads": 4}
    monkeypatch.setattr(synthetic, "_TOKENS", 500)
    for sizes, changes in (
        (synthetic._MAIN, small | {"hidden_size": 256, "vocab_size": 512}),
        (synthetic._TOWER, small | {"hidden_size": 32}),
        (
            synthetic._TRAINING["encoder_conf"]["para_conf"]["transformer"],
            {"transformer-attention-dim": 32, "transformer-num-blocks": 1},
        ),
    ):
        for key, value in changes.items():
            monkeypatch.setitem(sizes, key, value)
    out = tmp_path / "out"
    assert cli("export", "--synthetic", "vispeak-7b", "--out", out).status == 0
    events = cli("replay", GREEN, "--no-gate", "--model", out, "--events", "-").events
    assert events[0]["synthetic"] and len(of_type(events, "frame")) == 8
    assert cli("demo", "--model", out).refused(out, "random weights")
    assert cli("export", "--synthetic", "other", "--out", out).refused("vispeak-7b")
