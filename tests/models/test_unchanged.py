import numpy as np
import pytest

from edge_agent.export import patterns
from edge_agent.models.unchanged import SceneCheck


def encoded(pictures):
    """For each picture, whether it would reach the encoder."""
    return list(map(SceneCheck().changed, pictures))


@pytest.mark.parametrize("seed", range(8))
def test_a_cameras_noise_is_no_change_but_a_distant_finger_is(seed):
    random, scene = np.random.default_rng(seed), patterns.picture(seed)
    first, second = (
        np.clip(scene + random.normal(0, 2, scene.shape), 0, 255).astype(np.uint8) for _ in "12"
    )
    finger, (y, x) = second.copy(), random.integers(400, size=2)
    finger[y : y + 12, x : x + 4] ^= 64
    assert encoded([first, second, finger]) == [True, False, True]
    assert encoded([scene // 16, finger // 16]) == [True, True]  # in the dark too


def test_slow_changes_add_up():
    scene = patterns.picture(0)
    smoke = [np.uint8(scene + (128.0 - scene) * step / 1000) for step in range(100)]
    assert 3 < sum(encoded(smoke)) < 30


def test_another_shape_is_another_picture():
    wide, tall = np.zeros((10, 20, 3), np.uint8), np.zeros((20, 10, 3), np.uint8)
    assert encoded([wide, wide, tall]) == [True, False, True]
