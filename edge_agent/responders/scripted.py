"""Gives set answers to set questions, for benchmarks whose rows dictate what the kiosk says."""

from collections.abc import Mapping

from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Turn, Visit


class ScriptedResponder:
    def __init__(self, answers: Mapping[str, str]) -> None:
        self._answers = answers

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if turn.gesture is not None or turn.text not in self._answers:
            return None
        return Reply("answer", turn.t, "scripted", "talk", self._answers[turn.text])
