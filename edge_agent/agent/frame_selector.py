"""Chooses the frames that go into the conversation, and masks and crops all that the model sees."""

from collections import deque

from edge_agent.config import Config
from edge_agent.messages import Frame, GateResult, Pointing
from edge_agent.sources.view import masked, square
from edge_agent.timing import Ticker

_KEPT_HZ, _KEPT_FRAMES = 4, 12  # enough to show the model a wave once it is recognised
_RAISED_AGAIN_S = 1.0  # after which a hand that comes back up is a new gesture
_HAND_RISES_S, _STOOD_THERE_S = 1.0, 5.0  # before a wave's first stroke
_PREPARED_LASTS_S = 2.5  # of a long question, before a newer frame is prepared
_CROP_SLACK = 0.15  # picture heights
_POINTING_LASTS_S = 2.0  # the hand often comes down before the question is finished


class FrameSelector:
    def __init__(self, config: Config, *, crops: bool) -> None:
        """For a model that `crops` its frames, the crop is made here, and follows the visitor."""
        self._wave_frames = config.agent.wave_frames
        self._ignored, self._crops = config.gate.ignore, crops
        self._middle: float | None = None  # of the crop, in picture heights
        self._keep = Ticker(_KEPT_HZ)
        self._kept: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self._pointed: tuple[Frame, Pointing] | None = None
        self._hand_up_at = self._prepared_at = -float("inf")
        self._present_since: float | None = None
        self._hand_rose = False  # in the newest frame
        self._cold = True  # the model has no frame to go on from
        self.newest: Frame | None = None

    @property
    def newest_t(self) -> float:
        return self.newest.t if self.newest else -float("inf")

    def take(self, whole: Frame, sighting: GateResult | None) -> Frame:
        """The frame as the model would be shown it."""
        if self._ignored:
            whole = whole.changed(lambda picture: masked(picture, self._ignored))
        if self._crops and sighting is not None:
            self._follow(sighting)
        middle = self._middle
        frame = whole if middle is None else whole.changed(lambda picture: square(picture, middle))
        self.newest, self._hand_rose = frame, False
        if sighting is None:
            return frame
        if self._keep.due(frame.t):
            self._kept.append(frame)
        if not sighting.somebody:
            self._present_since = None
        elif self._present_since is None:
            self._present_since = frame.t
        if sighting.hand_up:
            self._hand_rose = frame.t - self._hand_up_at > _RAISED_AGAIN_S
            self._hand_up_at = frame.t
        if sighting.pointing is not None:
            self._pointed = whole, sighting.pointing
        return frame

    def _follow(self, sighting: GateResult) -> None:
        if not sighting.somebody:
            self._middle = None
        elif sighting.landmarks and (body := sighting.landmarks.body):
            # It holds still while it can: to the model a moving crop is a moving camera.
            x = float(body.neck[0])
            if self._middle is None or abs(x - self._middle) > _CROP_SLACK:
                self._middle = x

    def forget(self) -> None:
        self._kept.clear()
        self._pointed, self._cold = None, True

    def to_prepare(self, *, being_asked: bool) -> Frame | None:
        """The newest frame, if a reply may soon need it or the model has none to go on from."""
        frame = self.newest
        if frame is None:
            return None
        asked = being_asked and frame.t - self._prepared_at > _PREPARED_LASTS_S
        if not (asked or self._hand_rose or self._cold):
            return None
        self._prepared_at = frame.t if asked else self._prepared_at
        self._cold = False
        return frame

    def shows_waver_since(self, began: float) -> float:
        """The earliest time whose frame will do for somebody whose wave `began` then."""
        present = began if self._present_since is None else self._present_since
        return min(began - _HAND_RISES_S, max(present, began - _STOOD_THERE_S))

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
