"""Chooses the patches of each frame that the encoder runs again."""

import cv2
import numpy as np

from edge_agent.arrays import Array, Floats, Picture
from edge_agent.backends.patches import Layout
from edge_agent.models.changes import ChangeMap

# Patches that did not change go stale too, because they attended to those that did. So some are
# refreshed: this many for each changed one, within these shares of the picture.
_REFRESHED_EACH, _REFRESHED_LEAST, _REFRESHED_MOST = 0.6, 1 / 12, 1 / 7
OLDEST = 32  # encoder passes after which a patch is re-encoded even if it has not changed
_STILL_FRAMES = 4  # unchanged frames after which stale patches are refreshed anyway
_LARGEST_AMOUNT, _NEARBY = 3.0, 1.5  # the latter in patches
_LEAST_WEIGHT = 0.3  # of the mean salience, since a patch can become salient
_STALENESS = 0.3  # the weight of a patch's age, relative to a change that only just counts


class PatchPlanner:
    """Chooses which patches to re-encode, by their change, age and salience."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._all = np.arange(layout.patches)
        self.forget()

    def forget(self) -> None:
        """Reset, so that the next frame is encoded whole and overwrites the encoder's cache."""
        self._changes: ChangeMap | None = None
        self._ages = np.zeros(self._layout.patches, np.int32)
        self._salience = np.ones(self._layout.patches, np.float32)
        self._unfinished = self._all  # planned, and perhaps abandoned between two stages
        self._still = 0

    def plan(self, tile: Picture, *, whole: bool) -> Array:
        """Return the indices of the patches to encode, in rising order; all of them if `whole`.

        An unchanged scene gets none, apart from an occasional refresh of stale patches.
        """
        layout = self._layout
        if self._changes is None:
            self._changes = ChangeMap(layout.side, tile)
        change = self._changes.measure(tile)
        needed = change.amounts > 1
        needed[self._unfinished] = True
        if not (whole or needed.any()):
            self._still += 1
            if self._still < _STILL_FRAMES or not (self._ages.any() or change.amounts.any()):
                return self._all[:0]
        share = np.clip(_REFRESHED_EACH * needed.mean(), _REFRESHED_LEAST, _REFRESHED_MOST)
        refreshed = share * layout.patches
        needed |= self._ages >= OLDEST
        count = next((n for n in layout.counts if n >= needed.sum() + refreshed), layout.patches)
        if whole or change.camera_moved:
            count = layout.patches
        priority = np.where(needed, np.inf, self._priority(change.amounts))
        self._unfinished = np.sort(np.argsort(-priority, kind="stable")[:count])
        return self._unfinished

    def done(self, salience: Floats) -> None:
        """Note that the planned patches have been through every layer."""
        assert self._changes is not None
        self._changes.encoded(self._unfinished)
        self._ages += 1
        self._ages[self._unfinished] = 0
        self._salience = salience / max(float(salience.mean()), 1e-30)
        self._unfinished, self._still = self._all[:0], 0

    def _priority(self, amounts: Floats) -> Floats:
        """Estimate how much closer to a whole encoding each patch would bring the tokens.

        An eighth of the patches carry over half of the error, and they are the salient ones.
        """
        side = self._layout.side
        own = np.minimum(amounts, _LARGEST_AMOUNT)
        nearby = cv2.GaussianBlur(own.reshape(side, side), (0, 0), _NEARBY).ravel()
        stale = _STALENESS * np.sqrt(self._ages + 1)
        return np.asarray((own + nearby + stale) * (self._salience + _LEAST_WEIGHT), np.float32)
