import cv2
import numpy as np
import pytest

from edge_agent.memory.keyframes import KeyFrames


def scene(random):
    return cv2.resize(random.integers(0, 255, (4, 4, 3), np.uint8), (64, 48))


def visited(room, random):
    picture, (x, y) = room.copy(), random.integers(0, 32, 2)
    picture[y : y + 16, x : x + 12] = random.integers(0, 255, 3)
    return picture


def test_a_scene_that_returns_is_kept_once_with_all_its_times():
    random, kept = np.random.default_rng(0), KeyFrames(8)
    first, second = scene(random), scene(random)
    for t, picture in enumerate([first, first, second, first, first, first]):
        kept.offer(t, picture)
    assert [(m.t, m.spans, m.dwell) for m in kept.moments] == [
        (0, [(0, 1), (3, 5)], 5),
        (2, [(2, 2)], 1),
    ]
    assert np.abs(kept.moments[1].decode().astype(int) - second).mean() < 5


@pytest.mark.parametrize("seed", range(5))
def test_brief_scenes_outlast_any_number_of_views_of_known_rooms(seed):
    random, kept = np.random.default_rng(seed), KeyFrames(16)
    rooms, brief = [scene(random) for _ in range(3)], set(random.choice(1500, 6, replace=False))
    for t in range(1500):
        kept.offer(t, scene(random) if t in brief else visited(rooms[t // 40 % 3], random))
        assert len(kept.moments) <= 16
    assert all(len(moment.spans) <= 16 for moment in kept.moments)
    kept.thin(9)
    assert len(kept.moments) == 9 and brief <= {moment.t for moment in kept.moments}
