"""A bundle's own vision graph, rewritten to run on some of its patches."""

import numpy as np
import pytest

from edge_agent.arrays import cosines
from edge_agent.backends.onnx import OnnxModel, OnnxPatches
from edge_agent.backends.tensorrt_rules import broken_rules
from edge_agent.errors import InputError
from edge_agent.export.patchwise import patchwise
from edge_agent.models.bundle import REFERENCE


@pytest.fixture(params=["smol", "vispeak"])
def bundle(request):
    return request.getfixturevalue(request.param)()


def opened(bundle, form="f32", stages=6):
    path = bundle.part("vision", form)
    pixels = np.load(bundle.file(REFERENCE))["vision_input"]
    return OnnxPatches(path, patchwise(path, stages), "cpu", 1), OnnxModel(path), pixels


def repainted(pixels, layout, patches):
    changed, size = pixels.copy(), layout.patch
    for row, column in zip(*np.divmod(patches, layout.side), strict=True):
        changed[..., row * size : (row + 1) * size, column * size : (column + 1) * size] *= -1
    return changed


@pytest.mark.parametrize("stages", [1, 6])
@pytest.mark.parametrize("form", ["f32", "f16", "int8", "qdq"])
def test_on_every_patch_it_is_the_graph_that_it_was_made_from(bundle, form, stages):
    runner, whole, pixels = opened(bundle, form, stages)
    assert cosines(runner(pixels), whole(pixels)).min() > (0.999999 if form == "f32" else 0.999)


def test_any_patches_of_the_same_picture_leave_the_result_as_it_was(bundle):
    runner, _, pixels = opened(bundle)
    tokens, chance = runner(pixels), np.random.default_rng(0)
    for count in runner.layout.counts:
        patches = np.sort(chance.permutation(runner.layout.patches)[:count])
        again, salience = runner.update(pixels, patches, lambda: None)
        assert np.allclose(again, tokens, atol=1e-4 * np.abs(tokens).max())
        assert salience.shape == (runner.layout.patches,) and (salience > 0).all()


def test_running_the_changed_patches_gets_most_of_the_way_and_others_do_not(bundle):
    runner, whole, pixels = opened(bundle)
    count = runner.layout.counts[2]
    patches = np.arange(count) + count
    changed = repainted(pixels, runner.layout, patches)
    before, exact = runner(pixels), whole(changed)
    elsewhere = runner.update(changed, patches - count, lambda: None)[0]
    assert np.allclose(elsewhere, before, atol=1e-4 * np.abs(before).max())
    rough = runner.update(changed, patches, lambda: None)[0]
    assert np.linalg.norm(rough - exact) < 0.7 * np.linalg.norm(before - exact)


def test_a_frame_that_is_given_up_is_mended_by_running_its_patches_again(bundle):
    runner, _, pixels = opened(bundle)
    tokens, patches = runner(pixels), np.arange(runner.layout.counts[2])

    def give_up():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        runner.update(repainted(pixels, runner.layout, patches), patches, give_up)
    mended = runner.update(pixels, patches, lambda: None)[0]
    assert np.allclose(mended, tokens, atol=1e-4 * np.abs(tokens).max())


@pytest.mark.parametrize("form", ["f32", "f16", "qdq"])
def test_it_keeps_tensorrts_rules_and_holds_no_weights(bundle, form):
    path = bundle.part("vision", form)
    (stage,) = patchwise(path, 1).stages
    assert list(broken_rules(path, stage.model)) == []
    assert len(stage.model) < 2 * path.stat().st_size


def test_another_kind_of_graph_is_refused_with_the_way_round(smol):
    with pytest.raises(InputError, match=r"model\.reuse_patches to false"):
        patchwise(smol().part("head"), 1)
