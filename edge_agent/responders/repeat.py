"""Says the last answer again."""

from dataclasses import replace

from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Turn, Visit
from edge_agent.understanding.labels import kind_of


class RepeatResponder:
    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if kind_of(turn.reading) != "repeat":
            return None
        answer = visit.last_answer
        if answer is None:
            answer = self._phrases.answer("talk", visit.language, "nothing_to_repeat")
        elif answer.basis in ("emergency", "staff"):  # those stand for a new alert
            answer = replace(answer, basis="talk")
        return Reply.giving(answer, turn, "repeat")
