"""The demo's sample: a drawn visitor waves, asks, raises a palm, and waves goodbye."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from edge_agent.arrays import Floats, Picture
from edge_agent.messages import Frame
from edge_agent.sources import figure

RATE_HZ = 15
LENGTH_S = 17.0
QUESTIONS = ((6.0, "What colour is my shirt?"), (9.0, "Describe what you see in detail."))
RAISED = ((0.8, 3.0, "wave"), (11.0, 12.6, "palm"), (14.0, 16.2, "wave"))
_LIFT_S = 0.3


def draw(t: float, raised: Sequence[tuple[float, float, str]] = RAISED) -> Picture:
    """Draw the frame at `t` seconds. `raised` lists each gesture's start, end and kind."""
    for start, end, kind in raised:
        if start < t < end:
            lift = min(1.0, (t - start) / _LIFT_S, (end - t) / _LIFT_S)
            swing = 0.3 * math.sin(2 * math.pi * 1.8 * (t - start)) if kind == "wave" else 0.0
            return figure.visitor(lift, swing * lift)
    return figure.visitor(0, 0)


class Sample:
    """The drawn demo clip, as a Source with no sound."""

    name = "sample"

    def frames(self) -> Iterator[Frame]:
        for index in range(round(LENGTH_S * RATE_HZ)):
            frame = Frame(index / RATE_HZ, partial(draw, index / RATE_HZ))
            _ = frame.picture  # drawn now, so that the drawing is not timed as the gate's work
            yield frame

    def sound(self, rate: int) -> Iterator[Floats]:
        return iter(())
