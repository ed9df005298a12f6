"""Raises an alert for an emergency, and asks whether help is needed when there may be one."""

from collections.abc import Sequence
from dataclasses import replace

from edge_agent.agent import speech_intents
from edge_agent.agent.alert import EMERGENCY, Alert
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply, Responder
from edge_agent.agent.visit import Answer, Option, Question, Turn, Visit

_NAME = "emergency"
_SURE = 0.25  # the chance of an emergency that raises an alert; a miss costs more than a false one
_DOUBT = 0.2  # of an emergency or an unclear complaint together, for the kiosk to ask


class EmergencyResponder:
    def __init__(self, phrases: Phrases, others: Sequence[Responder], *, calls_staff: bool) -> None:
        """`others` answer a doubtful turn, once the visitor has said that they need no help.

        Unless the kiosk `calls_staff`, the visitor is told at once that it cannot.
        """
        self._phrases, self._others = phrases, others
        self._names = "emergency", "calling" if calls_staff else "unreached"

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        offered = visit.pending.options if visit.pending and not visit.pending.alarming else ()
        if any(turn.text == option.label for option in offered):  # a touch, as on "Fire"
            return None
        asked = visit.pending if visit.pending and visit.pending.asked_by == _NAME else None
        doubt = turn.reading is not None and turn.reading.chance("emergency", "unsure") >= _DOUBT
        needs_help = speech_intents.needs_help(visit.language, visit.pending, turn)
        if asked and (option := speech_intents.chosen_option(visit.language, asked, turn)):
            needs_help = option is asked.options[0]
        least = speech_intents.OVERHEARD_ALERT if turn.overheard else _SURE
        if speech_intents.calls_for_help(visit.language, turn.text, turn.reading, least):
            return self._alarm(visit, turn, "Somebody at the kiosk has called for help.")
        was_asked = visit.pending is not None and visit.pending.alarming is not None
        if needs_help or (needs_help is None and doubt and was_asked):
            return self._alarm(visit, turn, "Somebody has been asked, and says they need help.")
        if needs_help is None:
            return Reply.giving(self._check_in(visit, turn), turn, _NAME) if doubt else None
        relief = self._phrases.answer("talk", visit.language, "relief")
        return Reply.giving(asked.options[1].answer if asked else relief, turn, _NAME)

    def _alarm(self, visit: Visit, turn: Turn, for_staff: str) -> Reply:
        answer = self._phrases.answer("emergency", visit.language, *self._names)
        reply = Reply.giving(answer, turn, _NAME)
        reply.task, reply.alert = "emergency", Alert(EMERGENCY, turn.t, for_staff)
        return reply

    def _check_in(self, visit: Visit, turn: Turn) -> Answer:
        phrases, language = self._phrases, visit.language
        answer = phrases.answer("ask_back", language, "check_in")
        other = next(filter(None, (each.respond(visit, turn) for each in self._others)), None)
        useful = other is not None and other.basis in ("fact", "ask_back", "decline")
        calm = other.answer if other and useful else phrases.answer("talk", language, "carry_on")
        alarm = phrases.answer("emergency", language, *self._names)
        yes, no = (phrases.text(name, answer.language) for name in ("yes", "no"))
        options = Option(yes, alarm), Option(no, calm)
        return replace(answer, asks=Question(answer.text, "yes_no", _NAME, 0, "yes", options))
