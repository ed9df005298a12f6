"""Takes the visitor's choice among the options that the kiosk has just offered."""

from edge_agent.agent import speech_intents
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Answer, Turn, Visit


class ChoiceResponder:
    """Passes on words that choose nothing, since they may be a new question."""

    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        asked, language = visit.pending, visit.language
        if asked is None or not asked.options or asked.alarming is not None:
            return None
        whole = not turn.text or any(
            language.is_phrase(name, turn.text) for name in ("says_yes", "says_no", "says_neither")
        )
        option = speech_intents.chosen_option(language, asked, turn)
        if option is not None:
            answer = option.answer
        elif whole and (turn.answer == "no" or (turn.text and turn.answer is None)):
            answer = self._phrases.answer("unknown", language, "unknown")
        elif (whole and turn.answer) or turn.text.strip(" .").isdecimal():  # it picks none of them
            code = visit.last_answer.language if visit.last_answer else ""
            answer = Answer(asked.text, "ask_back", code, asks=asked)
        else:
            return None
        return Reply.giving(answer, turn, "choice")
