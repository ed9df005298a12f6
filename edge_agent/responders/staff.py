"""Calls staff for a visitor who wants a human."""

from edge_agent.agent.alert import STAFF, Alert
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Turn, Visit
from edge_agent.understanding.labels import kind_of


class StaffResponder:
    def __init__(self, phrases: Phrases, *, calls_staff: bool) -> None:
        self._phrases, self._name = phrases, "staff" if calls_staff else "staff_unreached"

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if kind_of(turn.reading) != "staff":
            return None
        answer = self._phrases.answer("staff", visit.language, self._name)
        reply = Reply.giving(answer, turn, "staff")
        reply.alert = Alert(STAFF, turn.t, "Somebody at the kiosk would like a member of staff.")
        return reply
