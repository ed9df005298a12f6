"""Falls found from motion alone, on drawn figures that have no pose."""

import cv2
import numpy as np
import pytest

from edge_agent.gate.motion import Motion


def figure(feet, height, lean):
    """A striped bar on its feet, `lean` radians from upright."""
    picture = np.full((240, 320, 3), 200, np.uint8)
    along = height * np.array([np.sin(lean), -np.cos(lean)])
    for part in range(8):
        a, b = (tuple(np.rint(feet + along * (part + end) / 8).astype(int)) for end in (0, 1))
        cv2.line(picture, a, b, (20 + 90 * (part % 2),) * 3, max(2, height // 5))
    return picture


def sank_at(draw, seconds=4, standing=None):
    motion, times = Motion(), []
    for t in np.arange(0, seconds, 1 / 15) + 5:
        motion.update(t, draw(t - 5))
        times += [t - 5] * motion.has_sunk(t, standing)
    return times


def falling(height, side, seconds):
    return lambda t: figure(
        (160, 200), height, side * np.pi / 2 * np.clip((t - 2) / seconds, 0, 1) ** 2
    )


@pytest.mark.parametrize("height", [50, 90, 140])
@pytest.mark.parametrize(("side", "seconds"), [(1, 0.7), (-1, 1.3)])
def test_a_fall_is_found_by_the_time_that_it_ends(height, side, seconds):
    assert 2 < sank_at(falling(height, side, seconds))[0] <= 2 + seconds + 0.3


@pytest.mark.parametrize("height", [50, 90, 140])
@pytest.mark.parametrize("speed", [25, 70])
def test_walking_across_and_stopping_is_no_fall(height, speed):
    assert not sank_at(lambda t: figure((30 + speed * min(t, 3), 200), height, 0))


def test_an_upright_pose_explains_its_own_motion_and_nobody_elses():
    fall = falling(90, 1, 0.7)
    assert not sank_at(fall, standing=(150 / 240, 260 / 240))
    for neighbour in ((20 / 240, 60 / 240), (235 / 240, 290 / 240)):  # the second is fallen against
        assert sank_at(fall, standing=neighbour)
