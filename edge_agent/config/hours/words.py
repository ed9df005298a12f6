"""Cuts a text into the tokens that opening hours are made of."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from edge_agent.config.hours.clock import TIME, Clock, read_clock

Kind = Literal[
    "range",  # two times, or a time and "late"
    "opens",
    "closes",
    "time",
    "always",
    "vague",  # open, at times that are not given
    "closed",
    "except",
    "days",
    "holiday",
    "season",
    "mark",
    "word",
]

EVERY_DAY = frozenset(range(7))
_STARTS = ("mo", "tu", "we", "th", "fr", "sa", "su")
_FULL_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day(?:'?s)?"
_DAY = rf"(?:{_FULL_DAY}|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)\b"
_SHORT_DAY = rf"(?:{'|'.join(_STARTS)})\b"
_TO = r"(?:\s?-\s?|\s(?:through\sto|to|until|till?|through|thru)\s)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DATE = r"\d\d?(?:st|nd|rd|th)?"
_LOOSE = r"(?:late|dusk|sunset|dark|close|closing)\b"
# What follows is a time by itself, and not the start of a range, a date or "24 hours".
_ALONE = rf"(?!{TIME}{_TO}(?:{TIME}|{_LOOSE})|24(?!:)|(?:7|seven)\sdays|{_DATE}\s{_MONTH})"
_PATTERNS = {
    "holiday": (
        r"(?:(?:bank|public|national|federal|legal|major|statutory)\s)hol(?:iday)?s?(?:\smondays?)?\b"
        r"|(?:christmas|xmas|new\syear(?:'?s)?)(?:\s(?:day|eve))?\b|boxing\sday|good\sfriday"
        r"|easter\s(?:sun|mon|day)(?:day)?\b|thanksgiving(?:\sday)?|(?:labor|memorial|may)\sday"
        rf"|holidays?\b|{_DATE}(?:(?:-|\sand\s|,\s){_DATE})*\s(?:of\s)?{_MONTH}"
        rf"|(?!may){_MONTH}\s{_DATE}\b(?![:.]\d|\s?[ap]m|{_TO}\d)"
    ),
    "season": (
        r"(?:school|summer|winter|university)\s(?:holidays?|days)\b|(?:half|in|during|of)[\s-]term\b"
        r"|term[\s-]?time|(?:match|event|game|race|market|show|performance|concert)\s?(?:day|night)s"
        r"|(?:summer|winter|spring|autumn|season(?:al(?:ly)?)?|semester|vacations?|easter|ramadan)\b"
        rf"|(?:in|during|the)\sfall\b|{_MONTH}|\d\d?/\d\d?/\d+|\d{{4}}-\d\d-\d\d"
        r"|until\sfurther\snotice|temporarily|currently\sclosed|(?:this|next)\sweek(?:end)?\b"
        r"|today\b|tomorrow\b|re-?opens?\b"
    ),
    "always": (
        r"24\s?[/x]\s?7\b|(?:24|twenty[\s-]four)[\s-]?(?:hours?|hrs?|h)\b(?:\s(?:a|per)\sday)?"
        r"|(?:all\s)?day\s(?:and|or)\s(?:all\s)?night|night\sand\sday|a?round[\s-]the[\s-]clock"
        r"|at\s(?:any|all)\s(?:hours?|times?)|any\s?time|all\s(?:hours|the\stime)"
        r"|never\s(?:close[sd]?|shuts?)|always\s(?:open|available|staffed)"
    ),
    "range": (
        rf"between\s(?P<a>{TIME})\s(?:and|&)\s(?P<b>{TIME})"
        rf"|(?P<c>{TIME}|dawn|sunrise){_TO}(?P<d>{TIME}|{_LOOSE})"
    ),
    "opens": (
        r"(?:(?:opens?|opening|starts?|begins?)(?:\s(?:early|late|later))?(?:\sat|\sfrom|:)?|from)"
        rf"\s{_ALONE}(?P<e>{TIME})"
    ),
    "closes": (
        r"(?:(?:closes?|closed(?=\sat)|closing|shuts?|ends?|finish(?:es)?)(?:\s(?:early|earlier|late|later))?"
        rf"(?:\sat|:)?|until|till?)\s{_ALONE}(?P<f>{TIME})"
    ),
    "days": (
        rf"(?P<some>(?:first|second|third|fourth|last|[1-4](?:st|nd|rd|th)|alternate|other|some"
        rf"|most|selected)\s)?(?:{_DAY}(?:{_TO}{_DAY})?|{_SHORT_DAY}-{_SHORT_DAY}|m-f\b"
        rf"|{_SHORT_DAY}(?=:?\s(?:\d|closed))|week\s?(?:day|end|night)s?\b|(?:working|business)\sdays)"
        r"|daily\b|nightly\b|(?:every|each)\s?(?:day|night|morning|afternoon|evening)\b"
        r"|(?:7|seven)\sdays(?:\s(?:a|per)\sweek)?|all\sweek\b"
    ),
    "vague": r"by\s(?:appointment|arrangement)|on\srequest|open\s(?:all\sday|late)\b(?!\s\w)",
    "closed": r"(?:closed|locked|shuts?|closes?(?=\s(?:on|for|at|from|between)\b)"
    r"|(?:not|\w+n't)\sopen)\b",
    "except": r"(?:except(?:ing)?|excluding|excl|apart\sfrom|other\sthan|not|no|never)\b",
    "time": TIME,
    "mark": r"[.!?;\n,()|&]",
    "word": r"[£$€#]?\w+(?:[.:,'/]\d+|'[a-z]+|-(?=[a-z])(?!mon|tue|wed|thu|fri|sat|sun)\w+)*|%",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))


@dataclass(frozen=True)
class Token:
    """A piece of the text. Its `clocks` are None where a time is as loose as "late"."""

    kind: Kind
    text: str
    clocks: tuple[Clock | None, ...] = ()
    days: frozenset[int] = frozenset()
    some_weeks: bool = False


def tokens(text: str) -> list[Token]:
    """Return the tokens of `text`, without yet judging them by their neighbours."""
    return [_token(match) for match in _TOKEN.finditer(_plain(text))]


def names_days(text: str) -> bool:
    """Say whether `text` is only days, such as "Mon-Fri" or "Sundays and bank holidays"."""
    found = [token for token in tokens(text[:80]) if token.kind != "mark" and token.text != "and"]
    return bool(found) and all(token.kind in ("days", "holiday") for token in found)


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\u2019", "'")
    text = re.sub(r"(?<=\d)(\s?[ap])\.\s?m\b(?:\.(?!\s+[A-Z]))?", r"\1m", text)
    text = re.sub(r"(?<=\d)(\s?[AP])\.\s?M\b\.?", r"\1m", text).lower()
    text = re.sub(r"[\u2010-\u2015\u2212~]|--", "-", text)
    text = re.sub(r"\b(mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun|ext|tel|no|excl)\.", r"\1 ", text)
    text = re.sub(r"\b(\d\d?(?::\d\d)?)a(\s?-\s?\d\d?(?::\d\d)?)p\b", r"\1am\2pm", text)
    return re.sub(r"[^\S\n]+", " ", text)


def _token(match: re.Match[str]) -> Token:
    kind: Kind = match.lastgroup  # type: ignore[assignment]
    if kind == "days":
        some = match["some"] or ""
        return Token(kind, match[0], days=_days(match[0][len(some) :]), some_weeks=bool(some))
    times = [match[name] for name in ("a", "b", "c", "d", "e", "f", "time") if match[name]]
    exact = [bool(re.fullmatch(TIME, time) or time.isdecimal()) for time in times]
    clocks = tuple(read_clock(time) if ok else None for time, ok in zip(times, exact, strict=True))
    if clocks.count(None) > exact.count(False):
        return Token("word", match[0])
    return Token(kind, match[0], clocks)


def _days(words: str) -> frozenset[int]:
    if re.match(r"week\s?end", words):
        return frozenset((5, 6))
    if words.startswith(("week", "working", "business", "m-f")):
        return frozenset(range(5))
    named = [_STARTS.index(name[:2]) for name in re.findall(f"\\b(?:{_DAY}|{_SHORT_DAY})", words)]
    if not named:
        return EVERY_DAY
    return frozenset((named[0] + step) % 7 for step in range((named[-1] - named[0]) % 7 + 1))
