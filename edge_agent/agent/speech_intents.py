"""Reads what the words of a turn mean for turn-taking."""

import re

from edge_agent.agent.language import Language, words
from edge_agent.agent.visit import Expected, Question, Turn

_LONGEST_ANSWER = 3  # words


def is_backchannel(language: Language, text: str, *, over_voice: bool) -> bool:
    """Return True for words such as "mm-hm", which only mean "go on"."""
    return language.is_phrase("backchannel", text) or (
        over_voice and language.is_phrase("backchannel_over_voice", text)
    )


def calls_for_help(language: Language, text: str) -> bool:
    return language.has_clause("call_for_help", text)


def yes_or_no(language: Language, text: str) -> str | None:
    """Return "yes" or "no" if `text` is that answer, or opens with it as a clause."""
    for part in (text, re.split(r"[.!?;,]", text)[0]):
        for answer in ("yes", "no"):
            if language.is_phrase(f"says_{answer}", part):
                return answer
    return None


def question_in(language: Language, said: str, asked_by: str, deadline: float) -> Question | None:
    """Return the last question in what the kiosk `said`, with the kind of answer it expects."""
    if not (questions := re.findall(r"[^.!?]*\?", said)):
        return None
    text = questions[-1].strip()
    expects: Expected = "anything"
    if language.contains("asks_for_number", text):
        expects = "number"
    elif language.contains("asks_for_choice", text):
        expects = "choice"
    elif language.contains("asks_yes_or_no", text):
        expects = "yes_no"
    return Question(text, expects, asked_by, deadline)


def alarming_answer(language: Language, question: str) -> str | None:
    """Return the answer to a warning's `question` that means trouble, if one does."""
    if language.contains("asks_if_hurt", question):
        return "yes"
    return "no" if language.contains("asks_if_well", question) else None


def needs_help(language: Language, question: Question | None, turn: Turn) -> bool | None:
    """Read `turn` as the answer to "Are you all right?" or the like. None if it is no answer."""
    if question is None or question.alarming is None:
        return None
    if language.contains("says_unwell", turn.text):
        return True
    if language.contains("says_well", turn.text):
        return False
    return turn.answer == question.alarming if turn.answer in ("yes", "no") else None


def is_expected_answer(language: Language, question: Question, text: str) -> bool:
    """Return True if `text` is a short answer of the kind that `question` asks for."""
    said = words(text)
    if not 0 < len(said) <= _LONGEST_ANSWER:
        return False
    if question.expects == "choice":
        chosen = set(said) & set(words(question.text))
        return bool(chosen) and not language.contains("asks_for_choice", text)
    if question.expects == "number":
        return any(word.isdecimal() or word in language.numbers for word in said)
    return yes_or_no(language, text) is not None
