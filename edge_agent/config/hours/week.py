"""A week of opening hours."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

DAY = 24 * 60
DAY_NAMES = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")

# Minutes from the day's start. The end is exclusive, and beyond DAY if it is past midnight.
Span = tuple[int, int]
WHOLE_DAY: Span = (0, DAY)


@dataclass(frozen=True)
class Day:
    """When something is open on one day, and when that is not known."""

    open: tuple[Span, ...] = ()
    unsure: tuple[Span, ...] = ()

    def __str__(self) -> str:
        if WHOLE_DAY in self.unsure:
            return "unsure"
        spans = [_written(span) for span in self.open]
        return ", ".join(spans + [f"unsure {_written(span)}" for span in self.unsure]) or "closed"


UNSURE = Day(unsure=(WHOLE_DAY,))


@dataclass(frozen=True)
class Hours:
    """The seven days from Monday."""

    days: tuple[Day, ...]

    def is_open(self, when: datetime) -> bool | None:
        """Say whether it is open at this local time, or return None if that is not certain."""
        minute = when.hour * 60 + when.minute
        today, eve = self.days[when.weekday()], self.days[when.weekday() - 1]
        if _within(minute, today.unsure) or _within(minute + DAY, eve.unsure):
            return None
        return _within(minute, today.open) or _within(minute + DAY, eve.open)

    def __str__(self) -> str:
        parts = []
        for day, run in groupby(range(7), key=self.days.__getitem__):
            first, *rest = (DAY_NAMES[number] for number in run)
            parts.append(f"{first}-{rest[-1]} {day}" if rest else f"{first} {day}")
        return "; ".join(parts)


def _within(minute: int, spans: tuple[Span, ...]) -> bool:
    return any(start <= minute < end for start, end in spans)


def _written(span: Span) -> str:
    if span == WHOLE_DAY:
        return "24 hours"
    start, end = span[0], span[1] if span[1] == DAY else span[1] % DAY
    return f"{start // 60:02}:{start % 60:02}-{end // 60:02}:{end % 60:02}"
