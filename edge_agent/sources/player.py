"""Plays a recording against the clock, as a camera and a microphone would give it."""

import threading
from collections.abc import Callable

from edge_agent.arrays import Floats
from edge_agent.messages import Frame
from edge_agent.sources.source import Source, Track

_SOUND_STEP_S = 0.1


def play(
    source: Source,
    start: float,
    now: Callable[[], float],
    stop: threading.Event,
    see: Callable[[Frame], None],
    hear: Callable[[float, Floats], None] | None,
    rate: int,
) -> float:
    """Play `source` in real time, with its first frame at `start` on the clock `now`.

    Block until the last frame is over or `stop` is set, and return the clock time reached.
    """
    track = Track(source.sound(rate) if hear else iter(()), rate)
    reached, t, period = 0.0, 0.0, 0.0

    def reach(until: float) -> bool:
        nonlocal reached
        while reached < until:
            reached = min(until, reached + _SOUND_STEP_S)
            if stop.wait(max(0.0, start + reached - now())):
                return False
            if hear is not None:
                hear(start + reached, track.until(reached))
        return True

    for frame in source.frames():
        t, period = frame.t, frame.t - t
        if not reach(t):
            break
        see(frame.at(start + t))
    reach(t + (period or _SOUND_STEP_S))
    return start + reached
