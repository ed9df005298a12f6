"""Raises an alert for a call for help, or for a worrying answer to a warning's question."""

from edge_agent.agent import speech_intents
from edge_agent.agent.alert import EMERGENCY, Alert
from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Turn, Visit
from edge_agent.config.kiosk import StaffConfig

_NAME = "emergency"


class EmergencyResponder:
    def __init__(self, config: StaffConfig, *, calls_staff: bool) -> None:
        """Unless the kiosk `calls_staff`, the visitor is told at once that it cannot."""
        self._words = config.say_calling if calls_staff else config.say_unreached

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        needs_help = speech_intents.needs_help(visit.language, visit.pending, turn)
        if speech_intents.calls_for_help(visit.language, turn.text):
            alert = Alert(EMERGENCY, turn.t, "Somebody at the kiosk has called for help.")
        elif needs_help:
            alert = Alert(EMERGENCY, turn.t, "Somebody has answered a warning, and needs help.")
        elif needs_help is None:
            return None
        else:
            task = "gesture" if turn.gesture else "answer"
            return Reply(task, turn.t, _NAME, "talk", visit.language.phrases["relief"])
        return Reply("emergency", turn.t, _NAME, "emergency", self._words, alert=alert)
