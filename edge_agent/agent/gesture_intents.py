"""What a gesture means at a given point in a conversation."""

import re

from edge_agent.agent.requests import React

INTERRUPTIONS = ("stop_palm", "head_shake", "crossed_arms", "finger_wag", "shush")

_AS_COUNT = {"stop_palm": "count_5", "victory": "count_2"}
_NUMBERS = ("zero", "one", "two", "three", "four", "five")
_ASKS_FOR_NUMBER = re.compile(r"\b(how many|(what|which) (number|floor|level)|fingers)\b", re.I)
_REFERS = re.compile(r"\b(this|that|these|those|here|there|it|point\w*)\b", re.I)

# As the answer to a question.
_ANSWERS = {
    **dict.fromkeys(("thumb_up", "ok", "head_nod"), "Yes"),
    **dict.fromkeys(("thumb_down", "head_shake", "finger_wag", "crossed_arms"), "No"),
    **{f"count_{index}": word.capitalize() for index, word in enumerate(_NUMBERS)},
}
# At any other time: what the visitor does, and how the reply opens. People nod and fold their
# arms while they merely listen, so those are not here.
_REMARKS = {
    "thumb_up": ("gives a thumbs up, because they like that", "I'm glad"),
    "thumb_down": ("gives a thumbs down, because they do not like that", "I'm sorry"),
    "ok": ("makes an OK sign, to agree", "Good"),
    "victory": ("makes a victory sign, to celebrate", ""),
    "finger_heart": ("makes a heart with their fingers, to show love", "Thank you"),
    "swipe_left": ("swipes left, to ask for the next thing", "Next"),
    "swipe_right": ("swipes right, to go back to the thing before", "Going back"),
    "swipe_up": ("swipes up, to ask for more", "Here is more"),
    "swipe_down": ("swipes down, to ask for less", "To keep it short"),
    "zoom_in": ("zooms in with their fingers, to ask for more detail", "Looking closer"),
    "zoom_out": ("zooms out with their fingers, to ask for an overview", "Overall"),
    "push": ("pushes with their hand, to turn that down", "All right"),
    "pull": ("pulls their hand in, to take that up", "Of course"),
    **{
        f"count_{index}": (f"shows the number {word} with their fingers", f"That's {word}")
        for index, word in enumerate(_NUMBERS)
    },
}


def kind_in_context(kind: str, context: str) -> str:
    """Two shapes are counts when `context` asks for a number."""
    return _AS_COUNT.get(kind, kind) if _ASKS_FOR_NUMBER.search(context) else kind


def refers_to_something(text: str) -> bool:
    return bool(_REFERS.search(text))


def reaction(kind: str, last_said: str) -> React | None:
    """How to have the model answer a gesture, if it calls for an answer.

    The reply opens by reading the answer back. The visitor hears what was understood, and a small
    model is far likelier to carry on from it.
    """
    questions = re.findall(r"[^.!?]*\?", last_said)
    if questions and kind in _ANSWERS:
        answer = _ANSWERS[kind]
        return React(
            f'You asked: "{questions[-1].strip()}" The visitor answers "{answer}". '
            "What do you say to that?",
            f"{answer}? All right. So you",
        )
    if kind not in _REMARKS:
        return None
    deed, opening = _REMARKS[kind]
    return React(f"The visitor {deed}. What do you say to them?", opening)
