"""Rates and their confidence intervals. Every interval is at 95 %."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from edge_agent.arrays import Array

_Z = 1.959964
_RESAMPLES = 1000

Interval = tuple[float, float]


def rate(hits: float, total: float) -> float | None:
    return hits / total if total else None


def mean(values: Iterable[float | None]) -> float | None:
    """Return the mean, or None if there are no values or any of them is None."""
    given = list(values)
    known = [value for value in given if value is not None]
    return sum(known) / len(known) if known and len(known) == len(given) else None


def wilson(hits: int, total: int) -> Interval | None:
    """Return the Wilson score interval of `hits` out of `total`, or None if `total` is 0."""
    if not total:
        return None
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def mean_of_rates(
    counts: Sequence[tuple[int, int]], weights: Sequence[float] | None = None
) -> Interval | None:
    """Return the interval of a weighted mean of independent rates, given as (hits, total).

    It combines their Wilson intervals, so, unlike a bootstrap, it has a width when all are right.
    """
    shares = np.array(weights or [1.0] * len(counts))
    ends = [interval for count in counts if (interval := wilson(*count))]
    if not counts or len(ends) < len(counts):
        return None
    rates = np.array([hits / total for hits, total in counts])
    shares /= shares.sum()
    below, above = np.linalg.norm(shares[:, None] * (np.array(ends) - rates[:, None]), axis=0)
    return float(shares @ rates - below), float(shares @ rates + above)


def bootstrap(values: Sequence[float], statistic: Callable[..., Array]) -> Interval | None:
    """Return the percentile bootstrap interval of `statistic`, or None for under two values."""
    if len(values) < 2:
        return None
    draws = np.random.default_rng(0).choice(values, (_RESAMPLES, len(values)))
    low, high = np.percentile(statistic(draws, axis=1), [2.5, 97.5])
    return float(low), float(high)


def sign_test(gained: int, lost: int) -> float:
    """Return the two-sided p-value of so uneven a split, if two runs were equally good."""
    flips = gained + lost
    tail = sum(math.comb(flips, count) for count in range(min(gained, lost) + 1))
    return min(1.0, tail * 2 / (1 << flips))


def best_delay(windows: Sequence[tuple[float, float, float]]) -> tuple[int, int]:
    """Return the fixed delay, in whole seconds, that falls in the most windows, and their number.

    Each window is (clip start, opens, closes). This is the "blind timer" baseline.
    """
    delays = sorted({0, *(max(0, math.ceil(opens - start)) for start, opens, _ in windows)})
    hits = [sum(a <= start + delay <= b for start, a, b in windows) for delay in delays]
    return delays[hits.index(max(hits))], max(hits)
