"""Says "I don't know" to words that nobody else has taken."""

from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Turn, Visit


class UnknownResponder:
    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if turn.gesture is not None:
            return None
        answer = self._phrases.answer("unknown", visit.language, "unknown")
        return Reply.giving(answer, turn, "unknown")
