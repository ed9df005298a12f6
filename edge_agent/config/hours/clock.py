"""Reads times of day, and settles which half of the day they are in."""

import re
from dataclasses import dataclass

from edge_agent.config.hours.week import DAY, Span

NOON = DAY // 2
_NUMBERS = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_HALF = r"(?:\s?[ap]m\b|\s(?:in\sthe\s(?:morning|afternoon|evening)|at\snight)\b)"
TIME = (
    r"(?:(?:12(?:[:.]00)?\s?)?(?:noon|midday|midnight)\b"
    r"|(?:(?:half|quarter)\spast\s)?"
    rf"(?:\d{{4}}|\d{{3}}(?=\s?[ap]m|-\d)|\d\d?(?:[:.h]\d\d(?::00)?)?"
    rf"|(?:{_NUMBERS})(?:[\s-](?:thirty|fifteen|forty-five))?\b)(?![:.,]?\d)"
    rf"(?:\so'clock)?(?:{_HALF}|h\b|\s?hrs\b|(?<=\d\d\d)\shours\b|\b))"
)


@dataclass(frozen=True)
class Clock:
    """A time as written. Unless it is `settled`, it may be twelve hours later than `minutes`."""

    minutes: int
    settled: bool
    unmistakable: bool  # it cannot be a count, a price, a year or an extension
    has_minutes: bool = False


def read_clock(words: str) -> Clock | None:
    """Read words that match TIME, or return None if they are no time of day."""
    if "midnight" in words:
        return Clock(0, True, True)
    if re.search(r"\bnoon|\dnoon|midday", words):
        return Clock(NOON, True, True)
    if digits := re.search(r"(\d\d?)[:.h]?(\d\d)(?!\d)|(\d\d?)", words):
        written, minute = digits[1] or digits[3], int(digits[2] or 0)
    else:
        written = str(_NUMBERS.split("|").index(re.findall(_NUMBERS, words)[0]) + 1)
        minute = 0
    spoken = {"half": 30, "thirty": 30, "quarter": 15, "fifteen": 15, "forty": 45}
    minute += sum(value for word, value in spoken.items() if word in words)
    hour = int(written)
    if minute > 59 or hour * 60 + minute > DAY:
        return None
    half = re.search(r"(am|morning)$|(pm|afternoon|evening|night)$", words)
    if half and hour <= 12:
        small_hours = half[2] == "night" and hour % 12 < 5
        later = NOON if half[2] and not small_hours else 0
        return Clock(hour % 12 * 60 + minute + later, True, True)
    packed = bool(re.match(r"\d{4}", words))
    if packed and minute % 5:
        return None
    unmistakable = bool(half or re.search(r":|\dh\d|o'clock|past|^0\d\.?\d\d", words))
    if hour > 12 or written.startswith("0") or packed:
        return Clock(hour * 60 + minute, True, unmistakable, True)
    return Clock(hour % 12 * 60 + minute, False, unmistakable, ":" in words or "." in words)


def next_after(minute: int, clock: Clock) -> int:
    """Return the first moment after `minute` at which a clock reads so."""
    return minute + (clock.minutes - minute - 1) % (DAY if clock.settled else NOON) + 1


def span_between(start: Clock, end: Clock, later: bool | None = None) -> Span | None:
    """Return the span from `start` to `end`, or None if it could be by day or by night.

    `later` is whether the words around them point to the second half of the day.
    """
    first = start.minutes % DAY if start.settled else _start(start, end, later)
    return None if first is None else (first, next_after(first, end))


def _start(start: Clock, end: Clock, later: bool | None) -> int | None:
    early, late, hour = start.minutes, start.minutes + NOON, start.minutes // 60
    if hour == 0:
        return late
    if end.settled and end.has_minutes and (start.has_minutes or end.minutes > NOON):
        return early  # both are on the 24-hour clock
    if end.settled:
        if end.minutes > 5 * 60:
            # "9 to 9.30 pm" and "8 to 9 pm" are whole days more often than short evenings.
            if hour >= 7 and 0 < end.minutes - late <= 2 * 60 and not later:
                return None
            return late if late < end.minutes else early
        if later or hour <= 5:
            return late
        return early if hour >= 10 and end.minutes == 0 else None
    forward = end.minutes > early
    if hour <= 5:
        return (early if later is False else late) if forward or later else None
    if later is not None and forward:
        return late if later else early
    return None if forward and hour < 9 and not (start.has_minutes or end.has_minutes) else early
