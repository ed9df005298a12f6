"""Chooses the frames that go into the conversation."""

from collections import deque

from edge_agent.config import AgentConfig
from edge_agent.messages import Frame, GateResult, Pointing
from edge_agent.timing import Ticker

_KEPT_HZ, _KEPT_FRAMES = 4, 12  # enough to show the model a wave once it is recognised
_RAISED_AGAIN_S = 1.0  # seconds down, after which a hand that comes back up is a new gesture
# How long before a wave's first stroke a frame may be taken.
_HAND_RISES_S, _STOOD_THERE_S = 1.0, 5.0
_PREPARED_LASTS_S = 2.5  # seconds into a long question, before a newer frame is prepared
_POINTING_LASTS_S = 2.0  # the hand often comes down before the question is finished
_NEVER = -float("inf")


class FrameSelector:
    """Keeps the last few seconds of frames, and the last that showed a pointing finger."""

    def __init__(self, config: AgentConfig) -> None:
        self._wave_frames = config.wave_frames
        self._keep = Ticker(_KEPT_HZ)
        self._kept: deque[Frame] = deque(maxlen=_KEPT_FRAMES)
        self._pointed: tuple[Frame, Pointing] | None = None
        self._hand_up_at = self._prepared_at = self._forgot_at = _NEVER
        self._present_since: float | None = None
        self._hand_rose = False  # whether a hand came up in the newest frame
        self._cold = True  # whether the encoder has no earlier frame to reuse
        self.newest: Frame | None = None

    @property
    def newest_t(self) -> float:
        return self.newest.t if self.newest else _NEVER

    def take(self, frame: Frame, whole: Frame, result: GateResult | None) -> None:
        """Note the newest `frame`, which is the model's crop of the `whole` one."""
        self.newest, self._hand_rose = frame, False
        if result is None:
            return
        if self._keep.due(frame.t):
            self._kept.append(frame)
        if not result.somebody:
            self._present_since = None
        elif self._present_since is None:
            self._present_since = frame.t
        if result.hand_up:
            self._hand_rose = frame.t - self._hand_up_at > _RAISED_AGAIN_S
            self._hand_up_at = frame.t
        if result.pointing is not None:
            self._pointed = whole, result.pointing

    def forget(self) -> None:
        """Drop the frames that show the last visitor."""
        self._kept.clear()
        self._pointed, self._cold, self._forgot_at = None, True, self.newest_t

    def to_prepare(self, *, being_asked: bool) -> Frame | None:
        """Return the newest frame, if a reply may soon need it or the encoder has none."""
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
        """Return the time of the earliest frame that can show a visitor whose wave `began` then."""
        present = began if self._present_since is None else self._present_since
        return max(
            self._forgot_at, min(began - _HAND_RISES_S, max(present, began - _STOOD_THERE_S))
        )

    def frames_of(self, began: float, last: Frame) -> tuple[Frame, ...]:
        """Return a few frames, spread over a gesture and ending with its `last`."""
        during = [frame for frame in self._kept if began <= frame.t < last.t] + [last]
        count = min(self._wave_frames, len(during))
        return tuple(during[len(during) * (index + 1) // count - 1] for index in range(count))

    def pointed_at(self, t: float) -> Frame | None:
        """Return the region that a finger was pointing at just before `t`, as a frame."""
        if self._pointed is None or self.newest is None:
            return None
        frame, pointing = self._pointed
        if min(t, self.newest.t) - frame.t > _POINTING_LASTS_S:
            return None
        return frame.changed(pointing.region)
