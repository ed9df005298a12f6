"""Records when each part of the picture last changed, on a coarse grid."""

import cv2
import numpy as np

from edge_agent.arrays import Array, Picture
from edge_agent.gate.sinking import Strip, has_sunk

LIFELESS_S = 30.0  # anything that stays still for this long is taken for a poster or a coat stand

_COLUMNS, _ROWS = 80, 60
_LEAST_CELLS = 3  # fewer are taken for noise


class Motion:
    """A grid of the times at which each cell of the picture last changed.

    Each cell is compared with how it looked at its last change, so slow movement adds up.
    """

    def __init__(self) -> None:
        self._kept: Array = np.full((_ROWS, _COLUMNS), 1000, np.int16)
        self._changed_at = np.full((_ROWS, _COLUMNS), -np.inf)
        self._aspect = 1.0
        self.moved = False  # whether anything moved in the last picture

    def update(self, t: float, picture: Picture) -> None:
        coarse = cv2.resize(picture, (4 * _COLUMNS, 4 * _ROWS), interpolation=cv2.INTER_NEAREST)
        grey = cv2.cvtColor(coarse, cv2.COLOR_RGB2GRAY)
        cells = cv2.resize(grey, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA).astype(np.int16)
        step = max(4.0, 0.08 * float(cells.mean()))  # a dim scene has less contrast
        changed = np.abs(cells - self._kept) > step
        self._kept[changed] = cells[changed]
        enough = bool(changed.sum() >= _LEAST_CELLS)
        # The first picture counts as new everywhere, so that it is searched, but nothing has moved.
        self.moved = enough and self.last_anywhere > -np.inf
        if enough:
            self._changed_at[changed] = t
        self._aspect = picture.shape[1] / picture.shape[0]

    @property
    def last_anywhere(self) -> float:
        """The time of the latest change anywhere in the picture."""
        return float(self._changed_at.max())

    def has_sunk(self, t: float, standing: Strip | None) -> bool:
        """Return True if something has just gone down, other than the person in `standing`."""
        return has_sunk(t - self._changed_at, self._aspect, standing)

    def moved_outside(self, strip: tuple[float, float], *, since: float) -> bool:
        """Return True if anything has moved outside `strip` at or after the time `since`.

        `strip` is a left and a right edge, in picture heights.
        """
        x = (np.arange(_COLUMNS) + 0.5) * self._aspect / _COLUMNS
        outside = self._changed_at[:, (x < strip[0]) | (x > strip[1])]
        return bool((outside >= since).sum() >= _LEAST_CELLS)

    def moved_away_from(self, point: Array, radius: float, *, after: float) -> bool:
        """Return True if anything has moved, later than `after`, outside the square at `point`."""
        moved = self._changed_at > after
        moved[self._square(point, radius)] = False
        return bool(moved.sum() >= _LEAST_CELLS)

    def last_near(self, point: Array, radius: float) -> float:
        """Return the time of the last change within `radius` of `point`, in picture heights."""
        return float(self._changed_at[self._square(point, radius)].max(initial=-np.inf))

    def _square(self, point: Array, radius: float) -> tuple[slice, slice]:
        cells = np.array([_COLUMNS / self._aspect, _ROWS])
        left, top = np.maximum((point - radius) * cells, 0).astype(int)
        right, bottom = np.maximum((point + radius) * cells + 1, 0).astype(int)
        return slice(top, bottom), slice(left, right)
