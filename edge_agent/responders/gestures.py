"""Has the model react to a gesture, as the answer to a question or by itself."""

from edge_agent.agent.reply import Reply
from edge_agent.agent.requests import AddFrame, React
from edge_agent.agent.visit import Turn, Visit

_NUMBERS = ("zero", "one", "two", "three", "four", "five")
# With no question open: what the visitor does, and how the reply opens. People nod and fold their
# arms while they merely listen, so those are not here.
_REACTIONS = {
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


class GestureResponder:
    """Opens each reply by reading the gesture back.

    The visitor hears what was understood, and a small model is far likelier to carry on from it.
    """

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if turn.gesture and turn.answer and visit.pending:
            answer = _NUMBERS[int(turn.answer)] if turn.answer.isdecimal() else turn.answer
            prompt = React(
                f'You asked: "{visit.pending.text}" The visitor answers "{answer.capitalize()}". '
                "What do you say to that?",
                f"{answer.capitalize()}? All right. So you",
            )
        elif turn.gesture in _REACTIONS:
            deed, opening = _REACTIONS[turn.gesture]
            prompt = React(f"The visitor {deed}. What do you say to them?", opening)
        else:
            return None
        frames = tuple(map(AddFrame, turn.frames))
        return Reply("gesture", turn.t, "gestures", "talk", prompt=prompt, frames=frames)
