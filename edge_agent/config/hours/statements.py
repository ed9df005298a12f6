"""Pairs the days in a text with the times that belong to them, on whichever side they stand."""

from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from edge_agent.config.hours.context import is_content
from edge_agent.config.hours.words import EVERY_DAY, Kind, Token

# How firmly each thing between two terms parts them, and the cost of leaving a term unpaired.
_PARTING = {"and": 1, "&": 1, "or": 1, "but": 3, ",": 2, "(": 2, ")": 3, "|": 3, "\n": 5, ";": 6}
_PARTING |= dict.fromkeys(".!?", 8) | {"while": 3, "with": 2}
_NEW_SUBJECT = 10
_UNPAIRED = 9
_FOR_ALL_DAYS = 5
_LONGEST = 16  # terms in a statement


@dataclass
class Term:
    """Days or a value, with the tokens between it and the term before."""

    token: Token
    lead: list[Token]
    shut: bool = False  # its times are those of a closure, such as lunch
    alone: bool = False  # it begins a statement

    @property
    def is_days(self) -> bool:
        return self.token.kind in ("days", "holiday")

    @property
    def parting(self) -> float:
        """How firmly the marks and conjunctions in `lead` part it from the term before."""
        weights = sorted(_PARTING.get(token.text, 0) for token in self.lead)
        return max(weights, default=0) + (0.75 if weights[-2:] == [1, 2] else 0)

    @property
    def clause(self) -> list[Token]:
        """The words that lead up to it since the last mark or conjunction."""
        cuts = [index for index, token in enumerate(self.lead) if token.text in _PARTING]
        return self.lead[cuts[-1] + 1 :] if cuts else self.lead

    @property
    def subject(self) -> set[str]:
        return {token.text for token in self.clause if is_content(token)}


@dataclass
class Statement:
    """Days, and what holds on them. Either side may be empty."""

    terms: list[Term]
    trail: list[Token] = field(default_factory=list)  # the words after it, in the same clause

    @property
    def values(self) -> list[Term]:
        return [term for term in self.terms if not term.is_days]

    @property
    def days(self) -> frozenset[int] | None:
        """The days named. None if there are none, and empty if they are all holidays."""
        named = [term.token.days for term in self.terms if term.is_days]
        # In "daily, Monday to Friday", the narrower words count.
        narrow = [days for days in named if days != EVERY_DAY]
        return frozenset().union(*(narrow if any(narrow) else named)) if named else None

    @property
    def words(self) -> set[str]:
        inside = [token for term in self.terms[1:] for token in term.lead]
        return {token.text for token in (*self.terms[0].clause, *inside, *self.trail)}


def statements(found: list[Token]) -> list[Statement]:
    """Group the tokens into statements, cutting where the text parts them most firmly."""
    terms, rest = _terms(found)
    terms = _with_exceptions(_joined(terms))
    best: list[tuple[float, list[list[Term]]]] = [(0, [])]
    for end in range(1, len(terms) + 1):
        choices = [
            (best[start][0] + cost, [*best[start][1], terms[start:end]])
            for start in range(max(0, end - _LONGEST), end)
            if (cost := _cost(terms[start:end], first=start == 0)) is not None
        ]
        best.append(min(choices, key=lambda choice: choice[0]))
    made = [Statement(group) for group in best[-1][1]]
    for statement, after in zip(made, [*(s.terms[0].lead for s in made[1:]), rest], strict=False):
        cut = next((n for n, token in enumerate(after) if token.text in _PARTING), len(after))
        statement.trail = after[:cut]
    return made


def _terms(found: list[Token]) -> tuple[list[Term], list[Token]]:
    terms: list[Term] = []
    lead: list[Token] = []
    for token in found:
        if token.kind == "time":
            # "opens at 9 on weekdays and at 10 on Sundays"
            last: Kind = next((t.token.kind for t in reversed(terms) if not t.is_days), "word")
            follows = last in ("opens", "closes") and not any(map(is_content, lead))
            token = replace(token, kind=last if follows else "word")
        if token.kind in ("word", "mark", "season"):
            lead.append(token)
        else:
            terms.append(Term(token, lead))
            lead = []
    return terms, lead


def _joined(terms: list[Term]) -> list[Term]:
    """Make one term of "opens at 9 and closes at 5", and of "closed from 1 to 2"."""
    kept: list[Term] = []
    for term in terms:
        kinds = [other.token.kind for other in kept[-2:]]
        said = {token.text for token in term.lead}
        near = not term.parting and not said & {"open", "opens"}
        if term.token.kind == "closes" and kinds[-1:] == ["opens"] and not term.subject:
            clocks = kept[-1].token.clocks + term.token.clocks
            kept[-1].token = replace(kept[-1].token, kind="range", clocks=clocks)
            continue
        if term.token.kind == "range":
            at_lunch = bool(said & {"lunch", "lunchtime", "break"})
            if kinds[-1:] in (["closed"], ["except"]) and (near or (at_lunch and term.parting < 5)):
                term = Term(term.token, kept.pop().lead, shut=True)
            elif kinds == ["closed", "days"] and near and not kept[-1].parting:
                kept[-1].lead = kept.pop(-2).lead
                term.shut = True
            elif "break" in said and kept:
                term.shut = True
        elif term.token.kind == "closed" and kinds == ["range"] * 2 and near and kept[-1].parting:
            kept[-1].shut = True  # "9-5, 1-2 closed"
            continue
        kept.append(term)
    return kept


def _with_exceptions(terms: list[Term]) -> list[Term]:
    """Turn each "except Monday" into fewer days, into days with hours of their own, or "closed"."""
    kept: list[Term] = []
    rest = terms[::-1]
    while rest:
        term = rest.pop()
        if term.token.kind != "except":
            kept.append(term)
            continue
        days: list[Term] = []
        while rest and rest[-1].is_days and (not days or _in_list(rest)):
            days.append(rest.pop())
        then = rest[-1] if rest and not rest[-1].is_days else None
        timed = any(other.token.kind != "closed" and not other.is_days for other in kept)
        if kept and kept[-1].token.days and not timed:
            left = kept[-1].token.days.difference(*(day.token.days for day in days))
            kept[-1].token = replace(kept[-1].token, days=left)
            if then:
                then.lead = [token for token in then.lead if token.text != ")"]
        elif days and then and timed and _has_own_hours(then, rest):
            # "24 hours except Sunday 2-4" may be when it is open, or when it is not.
            if not then.lead and any(other.token.kind == "always" for other in kept):
                then.token = replace(then.token, kind="vague")
            days[0].alone, then.lead = True, []
            kept += days
        else:
            kept += [Term(replace(term.token, kind="closed"), term.lead, alone=True), *days]
    return kept


def _in_list(rest: list[Term]) -> bool:
    own_value = len(rest) > 1 and not rest[-2].is_days and not rest[-2].parting
    return rest[-1].parting < 2 or (rest[-1].parting < 3 and not own_value)


def _has_own_hours(then: Term, rest: list[Term]) -> bool:
    said = {token.text for token in then.lead}
    own_days = len(rest) > 1 and rest[-2].is_days and not rest[-2].parting
    return "when" in said or (said <= {"(", "from"} and not own_days)


def _cost(group: list[Term], first: bool) -> float | None:
    """Return how unlikely it is that the terms are one statement, or None if they cannot be."""
    sides = [is_days for is_days, _ in groupby(term.is_days for term in group)]
    values = [term for term in group if not term.is_days]
    mixed = len({(term.token.kind, term.shut) for term in values}) > 1
    if len(sides) > 2 or mixed or any(term.alone for term in group[1:]):
        return None
    cost: float = 0
    if len(sides) == 1:
        kind = group[0].token.kind
        for_all_days = kind in ("opens", "closes") or group[0].shut or (first and kind != "closed")
        cost = _FOR_ALL_DAYS if values and for_all_days else _UNPAIRED
    for left, right in pairwise(group):
        cost += right.parting
        opening_words = left.is_days and not right.is_days and right.parting < 5
        if right.subject and right.parting and not opening_words:
            cost += _NEW_SUBJECT
        if left.is_days and right.is_days and right.parting:
            # A list of days tends to end after a range, or after its "and".
            cost += 0.5 * (len(left.token.days) > 1 or left.parting == 1)
    return cost
