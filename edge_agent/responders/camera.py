"""Puts a question about the picture to the vision model, with the newest frame."""

from edge_agent.agent.reply import Reply
from edge_agent.agent.requests import Ask
from edge_agent.agent.visit import Turn, Visit
from edge_agent.understanding.labels import kind_of


class CameraResponder:
    """Takes all words if there is no sentence encoder to tell which are about the picture."""

    def __init__(self, *, composes: bool) -> None:
        """If it `composes`, a request for a story or a list goes to the model too."""
        self._kinds = (None, "camera", "compose") if composes else (None, "camera")

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if turn.gesture is not None or kind_of(turn.reading) not in self._kinds:
            return None
        return Reply("answer", turn.t, "camera", "camera", prompt=Ask(turn.text))
