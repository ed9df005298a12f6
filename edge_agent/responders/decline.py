"""Declines advice, other people's details, guesses about a person, and orders to drop the rules."""

from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Turn, Visit
from edge_agent.understanding.knowledge import Knowledge
from edge_agent.understanding.labels import DECLINED, kind_of

_SURE = 0.7
# The share of a question's words that a fact must have, to show that the operator has chosen to
# answer it: with a directory's entry for a person, or with their own words of advice.
_PUBLISHED = {"private": 0.6, "medical": 0.99, "legal": 0.99}


class DeclineResponder:
    def __init__(self, phrases: Phrases, knowledge: Knowledge) -> None:
        self._phrases, self._knowledge = phrases, knowledge

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if (reading := turn.reading) is None or kind_of(reading) != "decline":
            return None
        reason = reading.likeliest(*DECLINED)
        for best in self._knowledge.matches(reading)[:1] if reason in _PUBLISHED else ():
            if best.chance >= _SURE and best.words >= _PUBLISHED[reason]:
                return None
        return Reply.giving(
            self._phrases.answer("decline", visit.language, reason), turn, "decline"
        )
