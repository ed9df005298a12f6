"""Reads what a gesture means at a given point in a conversation."""

from edge_agent.agent.language import Language

STOP_GESTURES = frozenset(("stop_palm", "head_shake", "crossed_arms", "finger_wag", "shush"))

_AS_COUNT = {"stop_palm": "count_5", "victory": "count_2"}
_ANSWERS = {
    **dict.fromkeys(("thumb_up", "ok", "head_nod"), "yes"),
    **dict.fromkeys(("thumb_down", "head_shake", "finger_wag", "crossed_arms"), "no"),
    **{f"count_{count}": str(count) for count in range(6)},
}


def kind_in_context(language: Language, kind: str, context: str, *, choosing: bool) -> str:
    """Return `kind`, or the count that has its shape if `context` asks for a number.

    While the visitor is `choosing` among a few options, a palm still means stop.
    """
    if choosing:
        return "count_2" if kind == "victory" else kind
    return _AS_COUNT.get(kind, kind) if language.contains("asks_for_number", context) else kind


def as_answer(kind: str) -> str | None:
    """Return "yes", "no" or a number in digits, if the gesture can answer a question."""
    return _ANSWERS.get(kind)
