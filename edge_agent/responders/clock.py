"""Tells the time and the date at the site."""

from collections.abc import Callable
from datetime import datetime

from edge_agent.agent.language import load_language
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Answer, Turn, Visit
from edge_agent.understanding.labels import kind_of


class ClockResponder:
    def __init__(self, phrases: Phrases, local_time: Callable[[], datetime]) -> None:
        self._phrases, self._local_time = phrases, local_time

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if kind_of(turn.reading) != "time":
            return None
        now, code = self._local_time(), self._phrases.code_for(visit.language, "time")
        language = load_language(code) if code else self._phrases.main
        text = self._phrases.text(
            "time",
            code,
            hour=now.hour,
            hour12=now.hour % 12 or 12,
            half="am" if now.hour < 12 else "pm",
            minute=f"{now.minute:02}",
            weekday=language.weekdays[now.weekday()],
            day=now.day,
            month=language.months[now.month - 1],
            year=now.year,
        )
        return Reply.giving(Answer(text, "talk", code), turn, "clock")
