"""Chooses the frames that the model is shown."""

from collections import deque

from edge_agent.config import Config
from edge_agent.gate.sighting import Pointing, Sighting
from edge_agent.sources.source import SLACK_S, Frame, Ticker
from edge_agent.sources.view import masked, square

_KEPT_HZ, _KEPT_FRAMES = 4, 12  # enough to show the model a wave once it is recognised
_AFTER_MOTION_S = 1.5  # somebody who has fallen lies still
_CLOSE_LOOK_S, _AFTER_DROP_S = 0.5, 2.0
_CROP_SLACK = 0.15  # picture heights
_POINTING_LASTS_S = 2.0  # the hand often comes down before the question is finished


class Eyes:
    def __init__(self, config: Config, *, crops: bool) -> None:
        """For a model that `crops` its frames, the crop is made here, and follows the visitor."""
        self._wave_frames, self._rate_hz = config.agent.wave_frames, config.agent.frame_rate_hz
        self._ignored, self._crops = config.gate.ignore, crops
        self._middle: float | None = None  # of the crop, in picture heights
        self._show, self._keep = Ticker(self._rate_hz), Ticker(_KEPT_HZ)
        self._kept: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self._pointed: tuple[Frame, Pointing] | None = None
        self._moved_at = self._dropped_at = self._shown_at = -float("inf")
        self.newest: Frame | None = None

    def pace(self, share: float) -> None:
        """Of the configured rate. A possible fall still gets its close look."""
        self._show = Ticker(self._rate_hz * share)

    def take(self, whole: Frame, sighting: Sighting | None) -> Frame:
        """The frame as the model would be shown it."""
        if self._ignored:
            whole = whole.changed(lambda picture: masked(picture, self._ignored))
        if self._crops and sighting is not None:
            self._follow(sighting)
        middle = self._middle
        frame = whole if middle is None else whole.changed(lambda picture: square(picture, middle))
        self.newest = frame
        if sighting is None:
            return frame
        if self._keep.due(frame.t):
            self._kept.append(frame)
        if sighting.moving:
            self._moved_at = frame.t
        if sighting.dropped:
            self._dropped_at = frame.t
        if sighting.pointing is not None:
            self._pointed = whole, sighting.pointing
        return frame

    def _follow(self, sighting: Sighting) -> None:
        if not sighting.somebody:
            self._middle = None
        elif sighting.landmarks and (body := sighting.landmarks.body):
            # It holds still while it can: to the model a moving crop is a moving camera.
            x = float(body.neck[0])
            if self._middle is None or abs(x - self._middle) > _CROP_SLACK:
                self._middle = x

    def forget(self) -> None:
        self._kept.clear()
        self._pointed = None

    def shown(self, t: float) -> None:
        """A frame was shown out of turn, so the next is due a whole period later."""
        self._shown_at = t
        self._show.restart(t)

    def wants(self, t: float, *, awake: bool, suspicious: bool) -> bool:
        closely = suspicious or t - self._dropped_at <= _AFTER_DROP_S
        if (awake or t - self._moved_at <= _AFTER_MOTION_S) and self._show.due(t):
            self._shown_at = t
            return True
        if closely and t - self._shown_at >= _CLOSE_LOOK_S - SLACK_S:
            self.shown(t)
            return True
        return False

    def frames_of(self, began: float, last: Frame) -> list[Frame]:
        """A few frames, spread over a gesture and ending with its last."""
        during = [frame for frame in self._kept if began <= frame.t < last.t] + [last]
        count = min(self._wave_frames, len(during))
        return [during[len(during) * (index + 1) // count - 1] for index in range(count)]

    def pointed_at(self, t: float) -> Frame | None:
        """The region that a finger was pointing at just before `t`, as a frame of its own."""
        if self._pointed is None or self.newest is None:
            return None
        frame, pointing = self._pointed
        if min(t, self.newest.t) - frame.t > _POINTING_LASTS_S:
            return None
        return frame.changed(pointing.region)
