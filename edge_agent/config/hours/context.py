"""Judges each token by its neighbours: "9-5" may be hours, ages or room numbers."""

import re
from dataclasses import replace

from edge_agent.config.hours.words import Token


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words that may stand among days and times without naming anything.
FILLERS = _words(
    "a again all also am an and are at available be between both but by can day days do does during"
    " each early earlier evening evenings every extended for from hour hours hrs however in"
    " including inclusive is it it's its late later lunch lunchtime morning mornings"
    " afternoon afternoons night nights"
    " normal normally of on only open opening opens or other otherwise our plus"
    " remains rest round run running runs served service staffed stay stays that the then there"
    " these they they're this time times to usual usually we we're week when which while will with"
    " year you break note notes please operates held though although"
)
_OPEN = _words(
    "open opens opening hours hrs timings times time available staffed manned served serves runs"
    " run operates accessible works work lunch break breakfast dinner visiting"
)
_LINKS = _words("is are from on at for only : , ( and &")
_COUNTED = _words(
    "age aged ages year years grade grades room rooms level levels floor floors platform platforms"
    " gate gates bay bays stand stands desk desks counter counters ward wards zone zones number"
    " numbers ext extension extensions call phone tel ring dial bus buses route routes line lines"
    " size sizes cost costs price prices fee fees takes take allow about every children kids groups"
    " of aisle aisles row rows seats pages lanes lockers courts doors pitches"
)
_NOT_OPENING = _words(
    "free cost costs charge charges charged apply applies peak off-peak quiet quietest busy busiest"
    " cheaper valid happy discount half-price no banned prohibited"
)
_A_DURATION = _words(
    "allow within to for after every per than least first last next take takes valid give about"
    " over need needs require requires costs"
)
_NOT_ALL_DAY = _words(
    "before after ahead in notice of ticket tickets pass passes clock period rate cancellation"
    " prior beforehand later to costs cost"
)
_SERVICES = _words("service services opening clinic clinics session sessions visiting hours")
_ENDS = frozenset(".!?;\n")
_NOTHING = Token("mark", ".")


def is_content(token: Token) -> bool:
    """Say whether the token is a word that names something."""
    return token.kind == "word" and token.text not in FILLERS


def judged(found: list[Token]) -> list[Token]:
    """Return the tokens, with those that are not about hours turned into mere words."""
    kept: list[Token] = []
    start = 0
    for index, token in enumerate(found):
        meant = token.kind in ("word", "mark") or _meant(token, kept[start:], found[index + 1 :])
        kept.append(token if meant else replace(token, kind="word"))
        if token.text in _ENDS and token.text not in ";\n":
            start = index + 1
    return kept


def _meant(token: Token, before: list[Token], after: list[Token]) -> bool:
    previous, following = before[-1] if before else _NOTHING, after[0] if after else _NOTHING
    if token.kind == "days":
        # "Sun Terrace", "sat nav", "within 7 days", "3 working days"
        counted = token.text[0] in "7sbw" and token.text.endswith(" days")
        if counted and (previous.text in _A_DURATION or previous.clocks or previous.text.isdigit()):
            return False
        return not (token.text in ("sun", "sat", "wed") and is_content(following))
    if token.kind in ("season", "holiday"):
        if token.text == "may":
            return previous.text in ("in", "from", "to", "until", "during", "of") or not before
        # "Winter Garden", "season ticket"
        single = token.text.isalpha() and not token.text.startswith(("temp", "seasonal", "reo"))
        return not (single and is_content(following) and following.text not in ("months", "term"))
    if token.kind == "always":
        return _is_always(token, before, previous, following)
    if token.kind == "except":
        passed = _SERVICES | {"on", "at", "for", "available", "the", "run", "from"}
        if token.text == "no" and is_content(following) and after[1:] and after[1].text == "on":
            passed |= {following.text} if before else set()
        target = next((item for item in after if item.text not in passed), _NOTHING)
        return target.kind in ("days", "holiday", "range")
    return not token.clocks or _is_time(token, before, previous, after)


def _is_always(token: Token, before: list[Token], previous: Token, following: Token) -> bool:
    said = {item.text for item in before}
    if token.text.endswith(("time", "times")):
        return bool(said & {"open", "available", "staffed", "accessible"}) and "must" not in said
    if not re.match(r"(24|twenty.four).?h\w*$", token.text):
        return not said & {"not", "no", "isn't", "aren't"}
    if previous.text in ("open", "opens", "available", "staffed"):
        return not said & {"not", "isn't", "aren't"}
    priced = previous.text[0] in "£$€" or following.text[0] in "£$€"
    return not (priced or previous.text in _A_DURATION | {"not"} or following.text in _NOT_ALL_DAY)


def _is_time(token: Token, before: list[Token], previous: Token, after: list[Token]) -> bool:
    said = {item.text for item in before}
    if said & _NOT_OPENING and not (said & _OPEN - {"hours", "time", "times"}):
        nearest = [item.text for item in before if is_content(item)][-2:]
        if _NOT_OPENING & {*nearest} and previous.kind != "mark":
            return False
    if any(clock is None or clock.unmistakable for clock in token.clocks):
        return previous.text not in (
            "ext",
            "extension",
            "call",
            "phone",
            "tel",
            "ring",
            "dial",
        ) or (not re.match(r"\d{4}", token.text))
    following = after[0] if after else _NOTHING
    counts = is_content(following) and (previous.kind != "days" or following.text.endswith("s"))
    if counts or following.text in ("hours", "hour", "days", "times", "nights"):
        return False
    if previous.text in _COUNTED:
        return False
    if token.kind in ("opens", "closes") and not token.text.startswith(("from", "until", "til")):
        return True
    left = next((item for item in reversed(before) if item.text not in _LINKS), None)
    right = next((item for item in after if item.text not in _LINKS), _NOTHING)
    if left is None:
        return token.kind == "range" and right.kind != "word"
    if left.text in _COUNTED and previous.text != "from":
        return False
    beside_hours = left.kind not in ("word", "mark") or left.text in _OPEN or left.text in ";\n"
    return beside_hours or right.kind == "days"
