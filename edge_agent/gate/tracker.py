"""Finds landmarks, running each model only when the agent's state and the scene call for it."""

import cv2
import numpy as np

from edge_agent.arrays import Picture
from edge_agent.config import GateConfig
from edge_agent.gate.finders import Finders, Window
from edge_agent.gate.motion import LIFELESS_S, Motion
from edge_agent.gate.people import People
from edge_agent.gate.shapes import pointing
from edge_agent.gate.windows import HandSearch, around
from edge_agent.landmarks import SIDES, Body, Hand, Landmarks, distance
from edge_agent.messages import Attention
from edge_agent.sources.view import masked, outside
from edge_agent.timing import Ticker

_LONGEST_SIDE = 1280  # the models take at most 256 pixels, so more only costs copying
_AFTER_MOTION_S = 1.0
# The pose model's rate while all arms are down, and the agent is asleep or nothing moves.
_GLANCE_HZ = 5
_SEARCH_HZ = 3  # the rate of searches for hands that the pose does not point to
_INTEREST_S = 0.4  # how long a raised arm or hand keeps the full rate after it is lost
_BRIGHT, _MOST_GAIN = 220, 4
_CLOSE = 0.4  # shoulder width in picture heights, at which the pose often misses an arm
_LARGEST_HAND = 1.0  # shoulder widths; one held out to the camera reaches about 0.7
_FACE_WINDOW, _HEAD = 1.8, 0.5  # shoulder widths


class Tracker:
    """Finds the body, hands and head in each frame, skipping the models that are not needed."""

    def __init__(self, config: GateConfig) -> None:
        self._ignored, self._beyond = config.ignore, outside(config.zone)
        self._finders = Finders()
        self.motion = Motion()
        self._people = People(self._finders, self.motion)
        self._glance, self._search = Ticker(_GLANCE_HZ), Ticker(_SEARCH_HZ)
        self._hands = HandSearch(self._finders)
        self._face_window: Window | None = None
        self._posed: tuple[float, Body | None] = -float("inf"), None
        self._seen_at = self._arm_at = self._hand_at = -float("inf")

    def close(self) -> None:
        self._finders.close()

    def follow(self, t: float, hand: Hand) -> None:
        """Switch body tracking to the owner of `hand`."""
        self._people.turn_to(t, hand)

    def find(self, t: float, picture: Picture, attention: Attention) -> Landmarks | None:
        """Return the landmarks, or None if somebody may be there but only motion was checked."""
        if (scale := _LONGEST_SIDE / max(picture.shape)) < 1:
            size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
            picture = np.asarray(cv2.resize(picture, size), np.uint8)
        picture = masked(picture, self._ignored)
        self.motion.update(t, picture)
        if t - max(self._seen_at, self.motion.last_anywhere) > _AFTER_MOTION_S:
            return Landmarks(t)
        asleep = attention is Attention.ASLEEP
        interested = t - max(self._arm_at, self._hand_at) <= _INTEREST_S
        glancing = self._glance.due(t)
        if not glancing and asleep and not interested:
            return None

        # Motion beyond the zone still counts, since a fall there is no less a fall.
        picture = masked(_brightened(picture), self._beyond)
        posed_at, body = self._posed
        if glancing or interested or body is None or self._may_have_moved(body, posed_at):
            body = self._people.find(t, picture, loyal=attention is Attention.AWAKE)
            self._posed = t, body
        hands = self._find_hands(t, picture, body, asleep)
        if body is not None and any(hand.size > _LARGEST_HAND * body.size for hand in hands):
            body = None  # the pose model sees a person in a close-up of a hand
        if attention is Attention.AWAKE and body is not None:
            hands = [hand for hand in hands if body.owns(hand)]
        head = None
        if not asleep:
            old, self._face_window = self._face_window, None
            if body is not None:
                self._face_window = around(body.nose, _FACE_WINDOW * body.size, old, picture)
            head = self._finders.head(picture, self._face_window)
            # The first fit in a crop that has moved is off, and looks like a turn of the head.
            moved = self._face_window != old
            if moved or (head and body and distance(head.mouth, body.nose) > head.size):
                head = None
        found = Landmarks(t, body, tuple(hands), head)
        if found.somebody:
            self._seen_at = t
        # While asleep, only an open or pointing hand can lead to anything.
        raised = [hand for hand in hands if found.is_raised(hand)]
        if any(not asleep or sum(hand.straight) >= 3 or pointing(hand) for hand in raised):
            self._hand_at = t
        return found

    def _may_have_moved(self, body: Body, since: float) -> bool:
        """Return True if anything but the head has moved after the time `since`.

        The pose and hand models take most of a frame's time, and find nothing new in somebody who
        is only talking.
        """
        return self.motion.moved_away_from(body.nose, _HEAD * body.size, after=since)

    def _may_hide_a_hand(self, t: float, body: Body | None) -> bool:
        """Return True if there could be a raised hand that the pose does not rule out."""
        if body is None or body.arm_is_up or self._people.has_company(t, body):
            return True
        return body.size > _CLOSE and not all(map(body.sees_wrist, SIDES))

    def _find_hands(
        self, t: float, picture: Picture, body: Body | None, asleep: bool
    ) -> list[Hand]:
        stirred = body is None or body.arm_is_up or self._may_have_moved(body, t - _AFTER_MOTION_S)
        worth_it = self._may_hide_a_hand(t, body) if asleep else stirred
        searching = worth_it and self._search.due(t)
        if body is not None and body.arm_is_up and (not asleep or _could_wave(body)):
            self._arm_at = t
        elif t - self._hand_at > _INTEREST_S and not searching:
            return []
        near = self.motion.last_near
        found = self._hands.find(t, picture, body, thorough=searching)
        return [hand for hand in found if t - near(hand.centre, 2 * hand.size) < LIFELESS_S]


def _brightened(picture: Picture) -> Picture:
    """Return `picture`, brightened if it is dim. The hand model above all fails in low light."""
    gain = min(_MOST_GAIN, _BRIGHT / max(float(np.percentile(picture[::16, ::16], 99)), 1))
    return np.asarray(cv2.convertScaleAbs(picture, alpha=gain), np.uint8) if gain > 1.2 else picture


def _could_wave(body: Body) -> bool:
    return any(
        body.stirring[side] and body.sees_wrist(side) and body.height_of(body.hand(side)) > -0.5
        for side in SIDES
    )
