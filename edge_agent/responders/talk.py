"""Answers greetings, thanks and questions about the kiosk itself, in fixed words."""

from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Turn, Visit
from edge_agent.understanding.labels import KINDS, kind_of

BARE_WORDS = ("says_yes", "says_no", "backchannel")  # patterns for turns that ask nothing


class TalkResponder:
    def __init__(self, phrases: Phrases, *, has_facts: bool, calls_staff: bool) -> None:
        self._phrases = phrases
        abilities = ["abilities" if has_facts else "abilities_without_facts"]
        abilities += ["abilities_staff"] if calls_staff else []
        # A goodbye gets here only if it was too unclear to end the visit.
        self._names = {"abilities": abilities, "goodbye": ["acknowledgement"]}

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if turn.reading is None:
            return None
        thanking = turn.reading.likeliest() == "thanks"
        if any(visit.language.is_phrase(name, turn.text) for name in BARE_WORDS) and not thanking:
            names = ["acknowledgement"]
        elif kind_of(turn.reading) == "talk":
            intent = turn.reading.likeliest(*KINDS["talk"])
            names = self._names.get(intent, [intent])
        else:
            return None
        return Reply.giving(self._phrases.answer("talk", visit.language, *names), turn, "talk")
