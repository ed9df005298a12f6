import numpy as np
import pytest

from edge_agent.gate.identity import Identity
from edge_agent.landmarks import Body

RED, BLUE = (170, 40, 40), (40, 60, 160)


def body_at(x):
    points = np.tile([x, 0.4, 1.0], (33, 1))
    points[[11, 12], 0] += 0.1, -0.1
    return Body(points)


def numbers(*spells, wave=False):
    """Who it is at the end of each spell: a colour, a place, and the gap before it."""
    identity, t, found = Identity(), 0, []
    for colour, x, gap_s in spells:
        t += gap_s
        for index in range(20):
            t += 0.1
            picture = np.full((100, 200, 3), colour, np.uint8)
            person = identity.update(t, picture, body_at(x), waved=wave and index == 19)
        found.append(person)
    return found


@pytest.mark.parametrize(
    ("then", "wave", "same"),
    [
        ((BLUE, 0.5, 2), False, False),
        ((BLUE, 1.2, 0), False, False),
        ((BLUE, 0.5, 0), True, False),
        ((BLUE, 0.5, 0), False, True),  # they hold something up
        ((RED, 1.2, 5), True, True),
        (((150, 35, 35), 0.5, 2), True, True),  # they have stepped into shade
    ],
)
def test_another_colour_is_another_person_only_after_a_break_or_at_a_wave(then, wave, same):
    first, second = numbers((RED, 0.5, 0), then, wave=wave)
    assert first is not None and (first == second) == same


def test_a_chest_out_of_view_tells_nothing_and_nothing_outlasts_the_visit():
    identity, picture = Identity(), np.zeros((100, 200, 3), np.uint8)
    assert identity.update(0, picture, body_at(5), waved=False) is None
    first = identity.update(1, picture, body_at(1), waved=False)
    identity.forget()
    assert identity.update(2, picture, None, waved=False) is None
    assert identity.update(3, picture, body_at(1), waved=False) not in (None, first)
