import numpy as np
import pytest

from edge_agent.messages import Pointing
from tests.gate.puppet import body, gestures, hand, head, ramp, results, swing


def held(*parts):
    return lambda t: [body(), *parts] if 0.3 < t < 2 else [body()]


def moving(start, end, make):
    return lambda t: make(t) if start < t < end else [body()]


GESTURES = {
    "wave: quick, from the wrist, no body in view": moving(
        0.5, 1.1, lambda t: [hand(angle=20 * swing(t - 0.5, 3))]
    ),
    "wave: slow, overhead, no hand found": lambda t: [
        body(right=(0.42 + 0.2 * swing(t, 0.6), 0.0), elbows=((0.85, 0.7), (0.42, 0.25)))
    ],
    "wave: both arms": lambda t: [
        body(
            (0.42 + 0.2 * swing(t, 0.8), 0.0),
            (0.88 - 0.2 * swing(t, 0.8), 0.0),
            ((0.88, 0.25), (0.42, 0.25)),
        )
    ],
    "stop_palm: one hand": held(hand()),
    "stop_palm: both hands, thumbs in": held(
        hand(thumb="beside"), hand(thumb="beside", wrist=(0.9, 0.45))
    ),
    "head_shake": moving(0.3, 2, lambda t: [body(), head(yaw=14 * swing(t, 1.8))]),
    "head_nod": moving(0.3, 2, lambda t: [body(), head(pitch=9 * swing(t, 1.8))]),
    "crossed_arms": moving(0.3, 2, lambda t: [body(right=(0.74, 0.5), left=(0.56, 0.5))]),
    "finger_wag": moving(
        0.3, 2, lambda t: [body(), hand("1000", "tucked", angle=15 * swing(t, 2.5))]
    ),
    "shush": held(hand("1000", "tucked", wrist=(0.62, 0.49))),
    "count_0": held(hand("0000", "tucked")),
    "count_1": held(hand("1000", "tucked")),
    "victory": held(hand("1100", "tucked")),
    "count_3: three fingers": held(hand("1110", "tucked")),
    "count_3: with the thumb": held(hand("1100", "out")),
    "count_4": held(hand("1111", "tucked")),
    "ok": held(hand("0111", "on index")),
    "finger_heart": held(hand("1000", "crossing")),
    "thumb_up": held(hand("0000", angle=-70)),
    "thumb_down": held(hand("0000", angle=110)),
    "point: aside": held(hand("1000", "tucked", angle=-80)),
    "point: at the camera": held(hand(["at us", "0", "0", "0"], "tucked")),
    "swipe_left: by the arm": moving(
        0.5, 1.2, lambda t: [body(right=(0.35 + 0.5 * ramp(t, 0.6, 1), 0.42))]
    ),
    "swipe_right: by the hand": moving(
        0.5, 1.1, lambda t: [hand(wrist=(0.8 - 0.45 * ramp(t, 0.6, 1), 0.45))]
    ),
    "swipe_down": moving(
        0.5, 1.1, lambda t: [hand(angle=90, wrist=(0.4, 0.2 + 0.35 * ramp(t, 0.6, 1)))]
    ),
    "swipe_up": moving(0.5, 1.6, lambda t: [hand(angle=180 - 180 * ramp(t, 0.8, 1.2))]),
    "zoom_in": moving(
        0.5, 2, lambda t: [hand("1000", "out") if t > 0.85 else hand("0000", "on index")]
    ),
    "zoom_out": moving(
        0.5,
        2,
        lambda t: [
            hand("0000", "on index")
            if t > 0.8
            else hand("1000", "out", wrist=(0.36 + 0.2 * (t - 0.8), 0.45))
        ],
    ),
    "pull": moving(0.5, 1.3, lambda t: [hand(size=0.16 - 0.07 * ramp(t, 0.7, 1), back=True)]),
}
NOT_GESTURES = {
    "standing": lambda t: [body(), head()],
    "an arm raised and lowered": lambda t: [
        body(
            right=(0.3 + 0.25 * ramp(1 - abs(t - 1.5), 0, 1), 0.0),
            elbows=((0.85, 0.7), (0.42, 0.25)),
        )
    ],
    "clapping at the chin": lambda t: [
        body((0.55 + 0.09 * swing(t, 2), 0.45), (0.75 - 0.09 * swing(t, 2), 0.45))
    ],
    "talking with a low hand": lambda t: [body(), hand(wrist=(0.4 + 0.15 * swing(t, 1.5), 0.85))],
    "shaking a fist": lambda t: [
        body(right=(0.36 + 0.06 * swing(t, 2), 0.4)),
        hand("0000", "tucked", (0.36 + 0.06 * swing(t, 2), 0.45)),
    ],
    "the back of a hand": held(hand(back=True)),
    "folded arms": lambda t: [body(right=(0.76, 0.69), left=(0.54, 0.69))],
    "a glance aside": lambda t: [body(), head(yaw=30 * (1 < t < 1.6))],
    "horns": held(hand("1001", "tucked")),
    "a hand put down": moving(
        0.5,
        2,
        lambda t: [
            body(),
            hand(angle=180 * ramp(t, 0.55, 1), wrist=(0.4, 0.45 + 0.5 * ramp(t, 0.55, 1))),
        ],
    ),
}
VIEWS = [
    {},
    {"mirrored": True},
    {"scale": 0.65, "rate": 12},
    {"stretch": 1.15, "scale": 2},
    {"stretch": 0.85, "rate": 30},
]


@pytest.mark.parametrize("name", GESTURES)
def test_each_gesture_is_reported_once_however_it_is_seen(name):
    for seed, view in enumerate(VIEWS):
        kind = name.partition(":")[0]
        if view.get("mirrored"):
            kind = {"swipe_left": "swipe_right", "swipe_right": "swipe_left"}.get(kind, kind)
        assert [found for found, _ in gestures(GESTURES[name], 4, seed=seed, **view)] == [kind], (
            view
        )


@pytest.mark.parametrize("name", NOT_GESTURES)
def test_ordinary_movement_is_no_gesture(name):
    for seed, view in enumerate(VIEWS):
        assert gestures(NOT_GESTURES[name], 3, seed=seed, **view) == [], view


@pytest.mark.parametrize("rate", [7, 12, 15, 30])
def test_a_palm_is_recognised_within_half_a_second_of_being_up(rate):
    ((kind, t),) = gestures(moving(1, 3, lambda t: [hand()]), 3, rate=rate)
    assert kind == "stop_palm" and t <= 1.5


def test_a_hand_that_lingers_after_a_wave_is_no_stop_but_one_that_stays_is():
    def wave_then_hold(until):
        return [
            kind
            for kind, _ in gestures(
                moving(0, until, lambda t: [hand(angle=20 * swing(min(t, 2), 2))]), 5
            )
        ]

    assert (wave_then_hold(2.9), wave_then_hold(4)) == (["wave"], ["wave", "stop_palm"])


def test_a_long_wave_is_one_and_a_second_after_a_rest_is_another():
    found = gestures(lambda t: [] if 10 < t < 11.5 else [hand(angle=20 * swing(t, 2))], 14)
    assert [(kind, t > 10) for kind, t in found] == [("wave", False), ("wave", True)]


@pytest.mark.parametrize(("seconds", "dropped"), [(0.7, True), (4, False)])
def test_only_a_sudden_drop_is_noticed(seconds, dropped):
    seen = results(lambda t: [body(sink=0.6 * ramp(t, 1, 1 + seconds))], 6)
    assert any(result.dropped for _, result in seen) == dropped


@pytest.mark.parametrize("angle", [-90, -50, 60, 130])
def test_a_point_says_where(angle):
    (_, result), *_ = results(lambda t: [hand("1000", "tucked", angle=angle)], 1)
    expected = np.sin(np.radians(angle)), -np.cos(np.radians(angle))
    assert result.pointing.direction == pytest.approx(expected, abs=0.05)


def test_the_region_pointed_at_lies_ahead_of_the_finger_and_is_never_empty():
    places = np.stack(np.meshgrid(np.arange(160), np.arange(90)), axis=-1)
    random = np.random.default_rng(0)
    for _ in range(200):
        tip, angle = random.uniform(-0.2, 1.9, 2), random.uniform(0, 2 * np.pi)
        region = Pointing(tuple(tip), (np.cos(angle), np.sin(angle))).region(places)
        assert min(region.shape[:2]) >= 13
    right = Pointing((1.0, 0.5), (1.0, 0.0)).region(places)
    assert (right[..., 0].min(), right[..., 0].max()) == (93, 159)


def test_a_push_starts_as_a_palm():
    push = moving(0.5, 1.6, lambda t: [hand(size=0.1 + 0.06 * ramp(t, 1, 1.3))])
    for view in VIEWS:
        assert [kind for kind, _ in gestures(push, 3, **view)] == ["stop_palm", "push"], view
