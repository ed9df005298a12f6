"""Rates, and how sure one can be of them. Every interval is of 95 %."""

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
    """Absent if any value is."""
    given = list(values)
    known = [value for value in given if value is not None]
    return sum(known) / len(known) if known and len(known) == len(given) else None


def wilson(hits: int, total: int) -> Interval | None:
    if not total:
        return None
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, centre - reach), min(1.0, centre + reach)


def mean_of_rates(
    counts: Sequence[tuple[int, int]], weights: Sequence[float] | None = None
) -> Interval | None:
    """For a mean of independent rates, given as hits and totals.

    It joins their Wilson intervals, and so, unlike a bootstrap, is not empty when all are right.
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
    if len(values) < 2:
        return None
    draws = np.random.default_rng(0).choice(values, (_RESAMPLES, len(values)))
    low, high = np.percentile(statistic(draws, axis=1), [2.5, 97.5])
    return float(low), float(high)


def sign_test(gained: int, lost: int) -> float:
    """The chance of so uneven a split, if two runs were equally good."""
    flips = gained + lost
    tail = sum(math.comb(flips, count) for count in range(min(gained, lost) + 1))
    return min(1.0, tail * 2 / (1 << flips))


def best_delay(windows: Sequence[tuple[float, float, float]]) -> tuple[int, int]:
    """The blind timer: the whole delay from each start that falls in most windows, and how many."""
    delays = sorted({0, *(max(0, math.ceil(opens - start)) for start, opens, _ in windows)})
    hits = [sum(a <= start + delay <= b for start, a, b in windows) for delay in delays]
    return delays[hits.index(max(hits))], max(hits)
