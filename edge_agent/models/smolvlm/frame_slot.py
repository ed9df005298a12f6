"""Keeps the newest frame at the end of a decoder's sequence, evaluating only what changed."""

import numpy as np

from edge_agent.arrays import Array, Floats, cosines
from edge_agent.backends.llama_sequence import LONGEST_REPLACED
from edge_agent.models.context import Context
from edge_agent.models.stream import Pause

# Cosines between a new token and the cached one. Below the first it is evaluated again. So are the
# few least alike below the second, or a small change could go unseen.
_CHANGED, _ALIKE, _FEW = 0.9, 0.97, 4
_PASS = 4  # positions that take as long as a pass over the weights does by itself, on a CPU
_OLDEST = 8  # updates, after which the whole frame is evaluated again


def alike(new: Floats, old: Floats) -> bool:
    return bool(cosines(new, old).min() >= _ALIKE)


def _changed(new: Floats, held: Floats) -> Array:
    likeness = cosines(new, held)
    few = likeness <= np.sort(likeness)[:_FEW][-1]
    return np.flatnonzero((likeness < _CHANGED) | (few & (likeness < _ALIKE)))


def _runs(changed: Array, count: int) -> tuple[list[range], int]:
    """The stretches to replace, each a pass; and where the last, which runs to the end, begins.

    A gap that is quicker to evaluate than a further pass joins its neighbours.
    """
    places = np.append(changed, count)
    groups = np.split(places, np.flatnonzero(np.diff(places) > _PASS) + 1)
    return [range(group[0], group[-1] + 1) for group in groups[:-1]], int(groups[-1][0])


class FrameSlot:
    """A frame's tokens, and the one that closes it, as the last positions of a context."""

    def __init__(self, context: Context, closing: Floats, *, piecewise: bool) -> None:
        """Unless `piecewise`, a frame is evaluated whole whenever it has changed at all."""
        self._context, self._closing, self._piecewise = context, closing, piecewise
        self.release()

    def release(self) -> None:
        """The frame is no longer at the end: it has left the context, or has words after it."""
        self.held: Floats | None = None  # the tokens that the cache was made from
        self._given: Floats | None = None
        self._updates = 0

    def take_over(self, other: "FrameSlot") -> None:
        """The context has borrowed the positions of `other`."""
        self.held = None if other.held is None else other.held.copy()
        self._given, self._updates = other._given, other._updates

    @property
    def rough(self) -> bool:
        """Whether some positions were made from, or attended to, tokens of earlier frames."""
        return self._updates > 0

    def holds(self, tokens: Floats) -> bool:
        return tokens is self._given

    def update(self, tokens: Floats, *, whole: bool, between: Pause) -> Floats:
        """Return the last vectors of the frame, which the caller must evaluate next.

        That lets them share a pass with a question. `between` is called before each other pass.
        """
        held, count = self.held, len(tokens)
        if held is not None and self.holds(tokens) and not (whole and self.rough):
            return tokens[:0]
        runs, tail = list[range](), 0
        if held is not None and self._piecewise and not whole and self._updates < _OLDEST:
            runs, tail = _runs(_changed(tokens, held), count)
            cost = sum(len(run) + _PASS for run in runs) + count - tail
            if cost >= count - _PASS or any(len(run) > LONGEST_REPLACED for run in runs):
                runs, tail = [], 0
        self._given = None
        for run in runs:
            assert held is not None
            between()
            self._context.replace(count + len(self._closing) - run.start, tokens[run])
            held[run] = tokens[run]
        if held is None:
            held = tokens.copy()
        else:
            self._context.retract(count + len(self._closing) - tail)
            held[tail:] = tokens[tail:]
        self.held, self._given = held, tokens
        self._updates = self._updates + 1 if tail else 0
        return np.concatenate([tokens[tail:], self._closing])
