"""Which patches of a stream's frames are encoded again, at the default model's size."""

import cv2
import numpy as np
import pytest

from edge_agent.backends.patches import Layout
from edge_agent.export import patterns
from edge_agent.models.patch_planner import OLDEST, PatchPlanner

LAYOUT = Layout(side=32, patch=16, leading=0, tokens=64)
FEWEST = LAYOUT.counts[0]


def scene(seed):
    return patterns.picture(seed, 512, 512)


def bytes_of(picture):
    return np.clip(picture, 0, 255).astype(np.uint8)


def planned(tiles):
    planner, plans = PatchPlanner(LAYOUT), []
    for tile in tiles:
        plans.append(planner.plan(tile, whole=False))
        if len(plans[-1]):
            planner.done(np.ones(LAYOUT.patches, np.float32))
    return plans


def counts(tiles):
    return [len(plan) for plan in planned(tiles)]


def with_figure(tile, left, top=160, size=(64, 192)):
    drawn = tile.copy()
    drawn[top : top + size[1], left : left + size[0]] ^= 128
    return drawn


def covering(left, top, width, height):
    rows, columns = (
        range(a // 16, (a + b - 1) // 16 + 1) for a, b in ((top, height), (left, width))
    )
    return {row * 32 + column for row in rows for column in columns}


@pytest.mark.parametrize("seed", range(6))
def test_where_a_figure_was_and_is_are_run_in_one_of_the_fixed_counts(seed):
    room = scene(seed)
    first, _, moved = planned([room, with_figure(room, 100), with_figure(room, 300)])
    assert len(first) == 1024 and len(moved) in LAYOUT.counts[:3]
    assert covering(100, 160, 64, 192) | covering(300, 160, 64, 192) <= set(moved)


def noisy(room, index, random):
    return room + random.normal(0, 6, room.shape)


def drifting(room, index, random):
    return room * (1 - 0.025 * index)


def flickering(room, index, random):
    bands = 0.96 + 0.04 * np.sin(np.arange(512) / 30 + 2 * index)
    return room * bands[:, None, None]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("fault", [noisy, drifting, flickering])
def test_noise_exposure_and_flicker_are_no_change(fault, seed):
    room, random = scene(seed), np.random.default_rng(seed)
    assert counts(bytes_of(fault(room, index, random)) for index in range(4)) == [1024, 0, 0, 0]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("dimmer", [1, 8])
def test_a_distant_finger_is_a_change_in_the_dark_too(seed, dimmer):
    room, (left, top) = scene(seed), np.random.default_rng(seed).integers(100, 400, 2)
    finger = with_figure(room, left, top, (4, 12))
    assert covering(left, top, 4, 12) & set(planned([room // dimmer, finger // dimmer])[1])


def with_clock(tile, second, y):
    text = f"2027-03-09 14:{10 + second // 60}:{second % 60:02}"
    stamped = cv2.rectangle(tile.copy(), (8, y - 18), (220, y + 5), (0, 0, 0), -1)
    return cv2.putText(stamped, text, (10, y), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255,) * 3, 2)


@pytest.mark.parametrize("y", [24, 498])
def test_a_burnt_in_clock_is_no_change_but_somebody_behind_it_is(y):
    room = scene(1)
    ticking = [with_clock(room, second, y) for second in range(45, 69)]
    top = min(max(y - 100, 0), 320)
    *still, passing = planned([*ticking, with_figure(ticking[-1], 64, top)])
    assert sum(map(len, still[4:])) <= FEWEST * len(still[4:]) / 4  # the slow refresh alone
    assert covering(64, top, 64, 192) <= set(passing)


def test_a_small_thing_that_keeps_changing_in_the_middle_is_no_clock():
    room = scene(1)
    assert all(counts(with_clock(room, second, 250) for second in range(12)))


@pytest.mark.parametrize("seed", range(6))
def test_a_moved_camera_and_a_light_switched_off_get_a_whole_encoding(seed):
    room = scene(seed)
    assert counts([room, np.roll(room, (9, 12), (0, 1))]) == [1024, 1024]
    assert counts([room, room // 4])[1] >= 768


def test_slow_changes_add_up():
    room = scene(0)
    smoke = [bytes_of(room + (128.0 - room) * step / 100) for step in range(60)]
    faded = np.abs(smoke[-1].astype(int) - room).reshape(32, 16, 32, -1).mean(axis=(1, 3)) > 40
    assert faded.any() and set(np.flatnonzero(faded)) <= set(np.concatenate(planned(smoke)[1:]))


@pytest.mark.parametrize("seed", range(4))
def test_no_patch_goes_long_without_a_refresh_however_little_it_weighs(seed):
    room, chance, planner = scene(seed), np.random.default_rng(seed), PatchPlanner(LAYOUT)
    salience, last = chance.lognormal(0, 2, 1024).astype(np.float32), np.zeros(1024)
    for index in range(3 * OLDEST):
        last[planner.plan(with_figure(room, 40 * (index % 3), size=(32, 64)), whole=False)] = index
        planner.done(salience)
        assert index - last.min() <= OLDEST


def test_a_picture_that_is_exactly_as_it_was_encoded_never_costs_anything():
    assert counts([scene(0)] * 20) == [1024] + [0] * 19


def test_the_patches_of_a_frame_that_was_given_up_are_in_the_next():
    room, planner = scene(0), PatchPlanner(LAYOUT)
    planner.plan(room, whole=False)
    assert len(planner.plan(room, whole=False)) == 1024
    planner.done(np.ones(1024, np.float32))
    given_up = planner.plan(with_figure(room, 100), whole=False)
    assert set(given_up) <= set(planner.plan(room, whole=False))
