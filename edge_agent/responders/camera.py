"""Puts any other words to the vision model, with the newest frame."""

from edge_agent.agent.reply import Reply
from edge_agent.agent.requests import Ask
from edge_agent.agent.visit import Turn, Visit


class CameraResponder:
    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if turn.gesture is not None:
            return None
        return Reply("answer", turn.t, "camera", "camera", prompt=Ask(turn.text))
