"""Decides which frames the model scores. While asleep, pose and motion detection trigger it."""

from collections.abc import Mapping

from edge_agent.agent.observation import Observation
from edge_agent.config import Watch
from edge_agent.messages import GateResult
from edge_agent.timing import SLACK_S, Ticker

_AFTER_MOTION_S = 1.5  # somebody who has fallen lies still
_CLOSE_LOOK_S, _AFTER_DROP_S, _AFTER_SINKING_S = 0.5, 2.0, 1.0
_NEVER = -float("inf")


class Cascade:
    """Picks frames at a steady rate while awake. While asleep, it picks them for three reasons.

    Somebody may have fallen, or a score is high: two frames a second.
    Somebody is moving, and is not upright: the steady rate.
    Anything has moved: a sweep, which is one frame within the watches' shortest `interval_s`.

    The fall watch cannot fire in its cooldown, so the signs of a fall then wait for its end.
    """

    def __init__(self, watches: Mapping[str, Watch], rate_hz: float, *, sweeps: bool) -> None:
        """If `sweeps` is False, any motion is sampled at the steady rate."""
        self._rate_hz, self._watching = rate_hz, bool(watches)
        intervals = [watch.interval_s or 0 for watch in watches.values()]
        self._interval_s = min(intervals, default=0) if sweeps else 0
        self._for_falls = "fall" in watches
        self.pace(1.0)
        self._moved_at = self._stooped_at = self._close_until = self._looked_at = _NEVER
        # The time of the first motion since the model's last frame.
        self._unseen_since: float | None = None
        self._suspicious, self._fall_rests_until = False, _NEVER
        self._put_off = False  # whether a sign of a fall is waiting for the cooldown's end

    def observed(self, observation: Observation) -> None:
        """Take in what the model made of the latest frame."""
        self._suspicious = observation.suspicious
        self._fall_rests_until = observation.rests_until.get("fall", _NEVER)

    def pace(self, share: float) -> None:
        """Scale the frame rate by `share` (0 to 1). A suspected fall is still sampled at 2 Hz."""
        self._steady = Ticker(self._rate_hz * share)
        self._sweep_s = self._interval_s / share if self._interval_s * self._rate_hz > 1 else 0

    def shown(self, t: float) -> None:
        """Note a frame that the model saw off schedule, so that the next is due a period later."""
        self._steady.restart(t)
        self._looked_at, self._unseen_since = t, None

    def wants(self, t: float, result: GateResult | None, *, awake: bool) -> bool:
        """Return True if the model should look at the frame of time `t`."""
        if result is not None:
            self._note(t, result)
        if not (awake or self._watching):
            return False
        stooped, fell, overdue = self._take_fall_signs(t)
        called = stooped if self._sweep_s else t - self._moved_at <= _AFTER_MOTION_S
        if (awake or called) and self._steady.due(t):
            self._looked_at, self._unseen_since = t, None
            return True
        closely = (self._suspicious or fell) and t - self._looked_at >= _CLOSE_LOOK_S - SLACK_S
        waited = 0.0 if self._unseen_since is None else t - self._unseen_since
        if overdue or closely or (self._sweep_s and waited >= self._sweep_s - SLACK_S):
            self.shown(t)
            return True
        return False

    def _take_fall_signs(self, t: float) -> tuple[bool, bool, bool]:
        """Return whether somebody has just stooped, has just fallen, or did either in the cooldown.

        All are False during the cooldown, and the last is True only once after it.
        """
        stooped, fell = t - self._stooped_at <= _AFTER_MOTION_S, t <= self._close_until
        if t < self._fall_rests_until:
            self._put_off |= stooped or fell
            return False, False, False
        overdue, self._put_off = self._put_off, False
        return stooped, fell, overdue

    def _note(self, t: float, result: GateResult) -> None:
        if result.moving:
            self._moved_at = t
            self._unseen_since = t if self._unseen_since is None else self._unseen_since
        if self._sweep_s and not self._for_falls:
            return
        if result.moving and result.stooping:
            self._stooped_at = t
        if result.dropped:
            self._close_until = max(self._close_until, t + _AFTER_DROP_S)
        if result.sank and self._sweep_s:
            self._close_until = max(self._close_until, t + _AFTER_SINKING_S)
