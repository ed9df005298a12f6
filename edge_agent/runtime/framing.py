"""Masks and crops every frame that the model sees."""

from edge_agent.config import GateConfig
from edge_agent.messages import Frame, GateResult
from edge_agent.sources.view import masked, square

_CROP_SLACK = 0.15  # picture heights


class Framing:
    """Masks the ignored regions of each frame, and keeps a square crop centred on the visitor."""

    def __init__(self, config: GateConfig, *, crops: bool) -> None:
        """`crops` is True for a model that crops its frames. The crop is then made here."""
        self._ignored, self._crops = config.ignore, crops
        self._middle: float | None = None  # the x of the crop's centre, in picture heights

    def __call__(self, frame: Frame, result: GateResult | None) -> tuple[Frame, Frame]:
        """Return the model's crop of `frame` and the whole of it, both masked."""
        if self._ignored:
            frame = frame.changed(lambda picture: masked(picture, self._ignored))
        if self._crops and result is not None:
            self._follow(result)
        if (middle := self._middle) is None:
            return frame, frame
        return frame.changed(lambda picture: square(picture, middle)), frame

    def _follow(self, result: GateResult) -> None:
        if not result.somebody:
            self._middle = None
        elif result.landmarks and (body := result.landmarks.body):
            # The crop moves only when it must: to the model a moving crop is a moving camera.
            x = float(body.neck[0])
            if self._middle is None or abs(x - self._middle) > _CROP_SLACK:
                self._middle = x
