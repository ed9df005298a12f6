"""Puts a question about something that is pointed at to the model, with only that region."""

from edge_agent.agent.reply import Reply
from edge_agent.agent.requests import AddFrame, Ask
from edge_agent.agent.visit import Turn, Visit
from edge_agent.understanding.labels import kind_of


class PointingResponder:
    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        language, region = visit.language, turn.pointed_at
        if region is None or kind_of(turn.reading) in ("repeat", "time"):
            return None
        if not language.contains("points", language.without("points_at_nothing", turn.text)):
            return None
        frames = (AddFrame(region),)
        return Reply(
            "reference", turn.t, "pointing", "camera", prompt=Ask(turn.text), frames=frames
        )
