"""Builds a week from what a text states about days and times."""

from itertools import pairwise

from edge_agent.config.hours.clock import NOON, Clock, next_after, span_between
from edge_agent.config.hours.context import is_content, judged
from edge_agent.config.hours.statements import Statement, statements
from edge_agent.config.hours.week import DAY, UNSURE, WHOLE_DAY, Day, Hours, Span
from edge_agent.config.hours.words import EVERY_DAY, Token, tokens
from edge_agent.config.text import LONGEST_TEXT

_UNKNOWN = Hours((UNSURE,) * 7)
_LATEST = DAY + 4 * 60  # what "until late" may mean
_PARTS = {
    "morning": (0, NOON + 60),
    "lunch": (NOON - 30, NOON + 150),
    "lunchtime": (NOON - 30, NOON + 150),
    "afternoon": (NOON, DAY),
    "evening": (17 * 60, DAY),
    "night": (17 * 60, DAY),
}
_EARLY = {"breakfast", "morning", "mornings"}
_LATE = {"dinner", "supper", "evening", "evenings", "afternoon", "afternoons", "night", "nights"}

_Week = dict[int, Day]


def parse_hours(text: str) -> Hours | None:
    """Return the opening hours that `text` states, or None if it states none.

    Hours that hang on a season or a date, or that differ between two things, are unsure all week.
    """
    found = judged(tokens(text[: 2 * LONGEST_TEXT]))
    stated = statements(found)
    timed = [s for s in stated if _kind(s) in ("range", "always") and not s.values[0].shut]
    single = {_kind(s) for s in stated if s is stated[0] or not _other(s, stated[0])}
    if not timed and not single >= {"opens", "closes"}:
        return _closed_days(stated, found)
    if any(token.kind == "season" for token in found) or _has_dates(stated, timed):
        return _UNKNOWN
    main = timed[0] if timed else stated[0]
    week = _usual(timed, main) if timed else _from_single_times(stated)
    if week is None:
        return _UNKNOWN
    for statement in stated:
        if timed and _kind(statement) in ("opens", "closes") and not _other(statement, main):
            _move_an_end(week, statement, main)
    for statement in stated:
        _qualify(week, statement, main, precedes=statement is stated[0])
    return Hours(tuple(week.get(number, Day()) for number in range(7)))


def _kind(statement: Statement) -> str | None:
    return statement.values[0].token.kind if statement.values else None


def _days(statement: Statement) -> frozenset[int]:
    return EVERY_DAY if statement.days is None else statement.days


def _other(statement: Statement, main: Statement) -> bool:
    """Say whether the statement is about something other than `main` is."""
    known = {token.text for term in main.terms for token in term.lead if is_content(token)}
    named = statement.terms[0].subject if statement.terms[0].parting else set()
    if statement.values and statement.terms[0].is_days:
        named |= statement.values[0].subject
    return bool(named - known)


def _has_dates(stated: list[Statement], timed: list[Statement]) -> bool:
    """Say whether a holiday has hours of its own, or two dates bound a period."""
    bounds = {"to", "until", "from", "till", "between", "through"}
    dated = [term for s in stated for term in s.terms if term.token.kind == "holiday"]
    period = any(
        (term.lead and term.lead[-1].text in bounds) or (left is not term and not term.lead)
        for left, term in zip(dated[:1] + dated, dated, strict=False)
        if any(letter.isdigit() for letter in term.token.text)
    )
    return period or any(statement.days == frozenset() for statement in timed)


def _closed_days(stated: list[Statement], found: list[Token]) -> Hours | None:
    """Read a text that gives no times, such as "closed on Mondays"."""
    shut: set[int] = set()
    for statement in stated:
        said_closed = _kind(statement) == "closed" and statement.values[0].token.text[0] in "cs"
        some_weeks = any(term.token.some_weeks for term in statement.terms)
        if said_closed and not some_weeks and not _part(statement):
            shut |= statement.days or set()
    if not shut:
        return None
    if any(token.kind == "season" for token in found):
        return _UNKNOWN
    return Hours(tuple(Day() if number in shut else UNSURE for number in range(7)))


def _day(statement: Statement) -> Day:
    """Return the day that a statement's ranges make."""
    spans: list[Span] = []
    unsure: list[Span] = []
    words = statement.words
    later = bool(words & _LATE) if bool(words & _LATE) != bool(words & _EARLY) else None
    for term in statement.values:
        if term.token.kind == "always":
            return Day((WHOLE_DAY,))
        start, end = term.token.clocks
        if start is None or end is None:
            unsure.append((start.minutes if start else 0, _LATEST))
            continue
        if spans and not start.settled and spans[-1][1] < DAY:
            start = Clock(next_after(spans[-1][1] - 1, start), True, True)
        if (span := span_between(start, end, later)) is None:
            return UNSURE
        spans.append(span)
    return Day(tuple(sorted(spans)), tuple(unsure))


def _overlap(spans: tuple[Span, ...]) -> bool:
    return any(a[1] > b[0] for a, b in pairwise(sorted(spans)))


def _usual(timed: list[Statement], main: Statement) -> _Week | None:
    """Lay narrower statements over broader ones. Return None if they are about two things."""
    week: _Week = {}
    source: dict[int, frozenset[int]] = {}
    for statement in sorted(timed, key=lambda statement: -len(_days(statement))):
        day, days = _day(statement), _days(statement)
        if statement.days is None and statement is not main and "other" in statement.words:
            days -= {number for other in timed for number in other.days or ()}
        named_between = any(
            is_content(token) for term in statement.values[1:] for token in term.lead
        )
        if named_between or _overlap(day.open) or (_other(statement, main) and day != _day(main)):
            return None
        for number in days:
            old = week.get(number, day)
            both = Day(tuple(sorted(old.open + day.open)), old.unsure + day.unsure)
            if old == day:
                week[number] = day
            elif days == source[number]:
                if _overlap(both.open):
                    return None
                week[number] = both
            elif not _overlap(both.open) and (
                source[number] != EVERY_DAY or statement.words & {"also", "plus", *_LATE}
            ):
                week[number] = both
            else:
                week[number] = day
            source[number] = days
    return week


def _from_single_times(stated: list[Statement]) -> _Week | None:
    """Pair "opens at 9 on weekdays" with "closes at 5"."""
    ends: dict[str | None, dict[int, Clock | None]] = {"opens": {}, "closes": {}}
    single = [statement for statement in stated if _kind(statement) in ends]
    for statement in sorted(single, key=lambda statement: -len(_days(statement))):
        clock = statement.values[0].token.clocks[0]
        ends[_kind(statement)] |= dict.fromkeys(_days(statement), clock)
    week: _Week = {}
    for number in ends["opens"]:
        start, end = ends["opens"][number], ends["closes"].get(number)
        span = span_between(start, end) if start and end else None
        week[number] = Day((span,)) if span else UNSURE
    return week if any(day.open for day in week.values()) else None


def _move_an_end(week: _Week, statement: Statement, main: Statement) -> None:
    """Apply "until 6 on Fridays" or "from 10 on Sundays"."""
    clock = statement.values[0].token.clocks[0]
    for number in statement.days or ():
        spans = list(week.get(number, _day(main)).open)
        if not spans or clock is None or spans == [WHOLE_DAY]:
            week[number] = UNSURE
        elif _kind(statement) == "opens":
            span = span_between(clock, Clock(spans[-1][1] % DAY, True, True))
            start = span[0] if span else DAY
            spans = [old for old in spans if old[1] > start]
            week[number] = Day(((start, spans[0][1]), *spans[1:])) if spans else UNSURE
        else:
            end = next_after(spans[0][0], clock)
            if not clock.settled and abs(end + NOON - spans[-1][1]) < abs(end - spans[-1][1]):
                end += NOON
            *earlier, last = [old for old in spans if old[0] < end]
            week[number] = Day((*earlier, (last[0], end)))


def _part(statement: Statement) -> Span | None:
    """Return the part of the day that a statement is limited to, such as "afternoons"."""
    words = {word.removesuffix("s") for word in statement.words}
    return next((span for name, span in _PARTS.items() if name in words), None)


def _qualify(week: _Week, statement: Statement, main: Statement, precedes: bool) -> None:
    """Apply closures, and make unsure the days that are named without plain times."""
    kind, other = _kind(statement), statement is not main and _other(statement, main)
    if any(term.token.some_weeks for term in statement.terms):
        if kind or not other:
            some = [term.token.days for term in statement.terms if term.token.some_weeks]
            week.update(dict.fromkeys(frozenset().union(*some), UNSURE))
            if kind == "closed":
                _close(week, _days(statement).difference(*some), WHOLE_DAY, sure=not other)
    elif kind == "range" and statement.values[0].shut:
        day = _day(statement)
        for span in day.open + day.unsure:
            _close(week, _days(statement), span, sure=not other and span in day.open)
    elif kind == "closed" and (part := _part(statement)):
        _close(week, _days(statement), part, sure=False)
    elif kind == "closed" and statement.days:
        _close(week, statement.days, WHOLE_DAY, sure=not other)
    elif kind is None and precedes and main.days is None and statement.days:
        week.update(dict.fromkeys(EVERY_DAY - statement.days, UNSURE))
    elif kind in (None, "vague") and not other:
        for number in statement.days or ():
            if number not in week or (kind and len(_days(statement)) < len(_days(main))):
                week[number] = UNSURE


def _close(week: _Week, days: frozenset[int], closure: Span, sure: bool) -> None:
    first, last = (0, 2 * DAY) if closure == WHOLE_DAY else closure
    for number in days & week.keys():
        day = week[number]
        if sure and closure == WHOLE_DAY:
            week[number] = Day()
            continue
        cuts = [(first, last)] + ([(first - DAY, last - DAY)] if DAY < last < 2 * DAY else [])
        spans, unsure = list(day.open), list(day.unsure)
        for start, end in cuts:
            unsure += [] if sure else [(max(a, start), min(b, end)) for a, b in spans]
            spans = [part for a, b in spans for part in ((a, min(b, start)), (max(a, end), b))]
            spans = [(a, b) for a, b in spans if a < b]
        week[number] = Day(tuple(spans), tuple((a, b) for a, b in unsure if a < b))
