import shutil
import subprocess

import pytest

from edge_agent.models import quantise
from edge_agent.models.bundle import Bundle
from tests.support import TINY, command, eventually, noise, of_type, write_clip

CLIPS = sorted((TINY / "clips").iterdir())


@pytest.fixture
def folder(vispeak, tmp_path):
    return shutil.copytree(vispeak("q4_k_m").folder, tmp_path / "bundle")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_ranges_come_from_the_clips_and_the_bundle_still_works(cli, folder, tmp_path):
    before = Bundle(folder).manifest
    (folder / "vision.qdq-1.weights").write_text("left by a killed run")
    for _ in range(2):
        done = cli("calibrate", *CLIPS, "--model", folder)
        assert done.status == 0, done.err
    after = Bundle(folder).manifest
    assert after.parts["vision"]["qdq"].calibrated_on == "32 pictures of the site"
    assert after.parts["audio"]["qdq"].calibrated_on == "5 sounds of the site"
    hashes = [m.files[m.parts["vision"]["qdq"].files[0]].sha256 for m in (before, after)]
    assert hashes[0] != hashes[1] and set(contents(folder)) == {"bundle.yaml", *after.files}
    (tmp_path / "qdq.yaml").write_text("model: {encoder_precision: qdq}")
    arguments = ("--model", folder, "--config", tmp_path / "qdq.yaml", "--events", "-")
    events = cli("replay", TINY / "clips/yellow.mp4", "--no-gate", *arguments).events
    assert events[0]["backends"]["vision"].endswith("qdq") and of_type(events, "reply", "t") == [
        (4.0,)
    ]


def test_a_recipe_can_keep_products_in_float(cli, smol, tmp_path):
    folder = shutil.copytree(smol().folder, tmp_path / "bundle")
    pairs = Bundle(folder).part("vision", "qdq").read_bytes().count(b'"\x0eQuantizeLinear')
    (tmp_path / "recipe.yaml").write_text("keep_float: 0.5\nsamples: 5")
    assert (
        cli("calibrate", CLIPS[0], "--model", folder, "--recipe", tmp_path / "recipe.yaml").status
        == 0
    )
    assert (
        pairs,
        Bundle(folder).part("vision", "qdq").read_bytes().count(b'"\x0eQuantizeLinear'),
    ) == (9, 5)


def test_a_bad_result_or_bad_input_changes_nothing(cli, folder, tmp_path, monkeypatch):
    before = contents(folder)
    assert cli("calibrate", CLIPS[0], "absent.mp4", "--model", folder).refused("absent.mp4")
    assert cli("calibrate", write_clip(tmp_path / "a.mp4", noise(1)), "--model", folder).refused(
        "too short"
    )
    real = quantise.outputs
    monkeypatch.setattr(
        quantise, "outputs", lambda path, *rest: real(path, *rest) * ("qdq" not in path.name)
    )
    done = cli("calibrate", CLIPS[0], "--model", folder)
    assert done.status == 1 and "is unchanged" in done.err and contents(folder) == before


def test_a_killed_calibration_leaves_the_bundle_as_it_was(cli, folder):
    before = contents(folder)
    with subprocess.Popen(command("calibrate", *CLIPS, "--model", folder)) as child:
        eventually(lambda: list(folder.glob("vision.*-1.*")), lambda: None)
        child.kill()
    assert {name: contents(folder)[name] for name in before} == before
    assert cli("calibrate", CLIPS[0], "--model", folder).status == 0
    assert set(contents(folder)) == {"bundle.yaml", *Bundle(folder).manifest.files}
