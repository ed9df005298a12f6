"""Chooses whose body to track. MediaPipe's pose model follows one person at a time."""

from dataclasses import replace

import numpy as np

from edge_agent.arrays import Picture
from edge_agent.gate.finders import Finders
from edge_agent.gate.motion import LIFELESS_S, Motion
from edge_agent.gate.sinking import Strip
from edge_agent.landmarks import SIDES, Body, Hand, distance
from edge_agent.timing import Ticker

_ARRIVAL_S = 2.0
_STIRRING_S = 0.7
_JUST_NOW_S = 0.1  # any longer, and a walker's own trail would look like a second person
_SCOUT_HZ = 2
_PASSED_OVER_S = 1.0  # how long the search for others ignores somebody whose arms were down
_WAIT_FOR_VISITOR_S = 3.0
_STRIDE = 1.5  # shoulder widths that a person can be from where they were last seen


def strip_of(body: Body, half_width: float) -> Strip:
    """Return the vertical strip that reaches `half_width` shoulder widths each side of the neck."""
    return body.neck[0] - half_width * body.size, body.neck[0] + half_width * body.size


def _hidden(picture: Picture, strips: list[Strip]) -> Picture:
    masked = picture.copy()
    for strip in strips:
        left, right = (np.clip(np.multiply(strip, len(picture)), 0, picture.shape[1])).astype(int)
        masked[:, left:right] = 128
    return masked


def _only(picture: Picture, strip: Strip) -> Picture:
    return _hidden(picture, [(-np.inf, strip[0]), (strip[1], np.inf)])


class People:
    """Tracks one person, and steers the pose model to another by masking the picture."""

    def __init__(self, finders: Finders, motion: Motion) -> None:
        self._finders = finders
        self._motion = motion
        self._scouting = Ticker(_SCOUT_HZ)
        self._passed_over: list[tuple[float, Strip]] = []
        self._seek: Strip | None = None  # the strip that the next search is confined to
        self._tracking = False
        self._last: Body | None = None
        self._last_at = -float("inf")

    def turn_to(self, t: float, hand: Hand) -> None:
        """Switch tracking to the owner of `hand`, who is not the tracked person."""
        self._finders.release_body()
        # Somebody who faces us has their right hand on the picture's left.
        reach = np.array([-2, 8] if hand.right else [-8, 2]) * hand.size
        self._seek = (hand.centre[0] + reach[0], hand.centre[0] + reach[1])
        self._last, self._last_at = None, t

    def find(self, t: float, picture: Picture, *, loyal: bool) -> Body | None:
        """Return the tracked body, or None if there is none.

        When `loyal`, nobody replaces the tracked person until they have been gone for a while.
        """
        if t - self._last_at > (_WAIT_FOR_VISITOR_S if loyal else _PASSED_OVER_S):
            self._seek = None
        body = self._tracked(t, _only(picture, self._seek) if self._seek else picture)
        last = self._last if loyal and t - self._last_at <= _WAIT_FOR_VISITOR_S else None
        if (
            body
            and last
            and distance(body.neck, last.neck) > _STRIDE * last.size * (1 + t - self._last_at)
        ):
            self._finders.release_body()
            body = None
        if (
            body
            and not loyal
            and not body.arm_is_up
            and (other := self._static_pose(t, picture, body))
        ):
            self._finders.release_body()
            body = self._tracked(
                t, _only(_hidden(picture, [strip_of(body, 0.7)]), strip_of(other, 2))
            )
        if body is not None:
            self._last, self._last_at, self._seek = body, t, None
        elif last is not None:
            self._seek = strip_of(last, 2)
        return body

    def has_company(self, t: float, body: Body) -> bool:
        """Return True if something is moving outside the strip that `body` occupies."""
        return self._motion.moved_outside(strip_of(body, 1.3), since=t - _JUST_NOW_S)

    def _tracked(self, t: float, picture: Picture) -> Body | None:
        body, near = self._finders.body(picture), self._motion.last_near
        # People arrive by moving. Only one whom we are already tracking may be still for long.
        may_rest_s, self._tracking = LIFELESS_S if self._tracking else _ARRIVAL_S, False
        if body is None:
            return None
        if not body.plausible or t - near(body.neck, 2 * body.size) > may_rest_s:
            self._finders.release_body()  # or it would lock on to furniture, and miss a visitor
            return None
        self._tracking = True
        left, right = (t - near(body.hand(side), 0.5 * body.size) < _STIRRING_S for side in SIDES)
        return replace(body, stirring=(left, right))

    def _static_pose(self, t: float, picture: Picture, tracked: Body) -> Body | None:
        """Return another person with an arm up, if anything moves away from the `tracked` one."""
        if not (self.has_company(t, tracked) and self._scouting.due(t)):
            return None
        self._passed_over = [
            (at, strip) for at, strip in self._passed_over if t - at < _PASSED_OVER_S
        ]
        known = [strip_of(tracked, 0.7), *(strip for _, strip in self._passed_over)]
        other = self._finders.body(_hidden(picture, known), afresh=True)
        if other is None:
            return None
        if other.plausible and any(
            other.sees_wrist(s) and other.height_of(other.hand(s)) > -0.3 for s in SIDES
        ):
            return other
        self._passed_over.append((t, strip_of(other, 0.7)))
        return None
