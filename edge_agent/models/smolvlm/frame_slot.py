"""Keeps the newest frame at the end of a decoder's sequence, evaluating only what changed."""

import numpy as np

from edge_agent.arrays import Array, Floats, cosines
from edge_agent.backends.llama_sequence import MOST_PIECES
from edge_agent.models.context import Context

# Cosines between a new token and the cached one. A token below _CHANGED is evaluated again. So are
# the _FEW least similar ones if they are below _ALIKE, or a small change could go unseen.
_CHANGED, _ALIKE, _FEW = 0.92, 0.97, 4
_MOST_REPLACED = 48  # of 64 tokens; with more, a whole frame costs about the same
_OLDEST = 8  # updates, after which the whole frame is evaluated again


def alike(new: Floats, old: Floats) -> bool:
    """Return True if every vision token in `new` is close to the same token in `old`."""
    return bool(cosines(new, old).min() >= _ALIKE)


def _changed(new: Floats, held: Floats) -> Array:
    likeness = cosines(new, held)
    few = likeness <= np.sort(likeness)[:_FEW][-1]
    return np.flatnonzero((likeness < _CHANGED) | (few & (likeness < _ALIKE)))


def _runs(changed: Array) -> list[range]:
    """Return ranges that cover `changed`, merging across the shortest gaps to fit MOST_PIECES."""
    gaps = np.diff(changed)
    widest = np.argsort(-gaps, kind="stable")[: MOST_PIECES - 1]
    groups = np.split(changed, np.sort(widest[gaps[widest] > 1]) + 1)
    return [range(group[0], group[-1] + 1) for group in groups if len(group)]


class FrameSlot:
    """The last positions of a context, which hold one frame's tokens and its closing token."""

    def __init__(self, context: Context, closing: Floats, *, piecewise: bool) -> None:
        """Start empty. Unless `piecewise`, a frame that changed at all is evaluated whole."""
        self._context, self._closing, self._piecewise = context, closing, piecewise
        self.release()

    def release(self) -> None:
        """Stop tracking the frame, because it has left the context or now has text after it."""
        self.held: Floats | None = None  # the tokens that the cache was made from
        self._given: Floats | None = None
        self._updates = 0  # since it was evaluated whole
        self.closed = False

    def take_over(self, other: "FrameSlot") -> None:
        """Copy the state of `other`, after this slot's context has borrowed its positions."""
        self.held = None if other.held is None else other.held.copy()
        self._given, self._updates, self.closed = other._given, other._updates, other.closed

    def update(self, tokens: Floats, *, whole: bool, close: bool = True) -> Floats:
        """Put a new frame in the slot. Return its last vectors, which the caller must evaluate.

        They must be evaluated next, and can so share a pass with a question. Without `close`, the
        closing token is left out where it would need a pass to itself.
        """
        held, count = self.held, len(tokens)
        if held is None or tokens is not self._given or (whole and self._updates):
            runs = None
            if held is not None and self._piecewise and not whole and self._updates < _OLDEST:
                runs = _runs(_changed(tokens, held))
            self._context.retract(len(self._closing) * self.closed)
            self._given, self.closed = tokens, False
            if held is None or runs is None or sum(map(len, runs)) > _MOST_REPLACED:
                self._context.retract(0 if held is None else count)
                self.held, self._updates, self.closed = tokens.copy(), 0, True
                return np.concatenate([tokens, self._closing])
            if runs:
                self._context.replace(count, {run.start: tokens[run] for run in runs})
            for run in runs:
                held[run] = tokens[run]
            self._updates += 1
        if self.closed or not close:
            return tokens[:0]
        self.closed = True
        return self._closing
