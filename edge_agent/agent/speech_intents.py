"""Tells a visitor's turn from the other things that a microphone hears. The words are English."""

import re
from difflib import SequenceMatcher

_FILLER = r"(m+|h+m+|m+h+m+|u+h+|u+m+|h+u+h+|a+h+|o+h+|e+r+m*|aha|hum|ha)"
_ASSENT = r"(yeah|yes|yep|ok|okay|right|sure|i see|all right|alright|got it|good|great|cool|wow)"
_THANKS = r"(thanks|thank you|you)"  # what Whisper makes of a breath, too
_BACKCHANNEL = re.compile(rf"(({_FILLER}|{_ASSENT})( |$))+")
_STOP = re.compile(
    r"((ok|okay|please|no) )*((stop( it| talking)?|be quiet|wait|enough|please) ?)+"
    # Words said over the voice are often misheard at their start.
    r"|(?!wh|did|do)(\S+ ){0,3}(stop talking|be quiet|shut up)( please| now)?"
)
_GOODBYE = re.compile(rf"(({_ASSENT}|{_THANKS}) )*((good ?bye|bye|see you( later)?) ?)+")
_LONGEST = 60  # characters of any of these
_ECHO_SHARE, _ECHO_RUN = 0.6, 3


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:'[^\W_]+)?", text.lower())


def _is(pattern: re.Pattern[str], text: str) -> bool:
    return len(text) < _LONGEST and bool(pattern.fullmatch(" ".join(words(text))))


def is_backchannel(text: str, *, over_voice: bool) -> bool:
    """It means "go on"."""
    return _is(_BACKCHANNEL, text) or (over_voice and _is(re.compile(_THANKS), text))


def is_stop(text: str) -> bool:
    return _is(_STOP, text)


def is_goodbye(text: str) -> bool:
    return _is(_GOODBYE, text)


def without_echo(text: str, own: str) -> str:
    """What is left of `text` once runs of the agent's `own` words are taken out."""
    pieces = [(piece, word) for piece in text.split() for word in words(piece)[:1]]
    said = [word for piece in own.split() for word in words(piece)[:1]]
    runs = SequenceMatcher(None, [word for _, word in pieces], said, False).get_matching_blocks()
    mostly = sum(run.size for run in runs) >= _ECHO_SHARE * len(pieces)
    # A visitor may well use two of the agent's words, but an echo is hardly ever heard perfectly.
    shortest = 2 if mostly else _ECHO_RUN
    echoed = {run.a + step for run in runs if run.size >= shortest for step in range(run.size)}
    if not echoed:
        return "" if mostly and said else text
    before = [piece for piece, _ in pieces[: min(echoed)]]
    after = [piece for piece, _ in pieces[max(echoed) + 1 :]]
    kept = [" ".join(side) for side in (before, after)]
    return " ".join(side for side in kept if len(side.split()) >= _ECHO_RUN or is_stop(side))
