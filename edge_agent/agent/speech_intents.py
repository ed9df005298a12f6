"""Reads what the words of a turn mean for turn-taking."""

import re

from edge_agent.agent.language import Language, language_codes, load_language, split_clauses, words
from edge_agent.agent.visit import Expected, Option, Question, Turn
from edge_agent.messages import Reading

_LONGEST_ANSWER = 3  # words
# The chance of an emergency at which words count that were not said to the kiosk, such as a
# television's or a passer-by's. Below the second it asks first, since garbled speech scores high.
OVERHEARD_EMERGENCY, OVERHEARD_ALERT = 0.9, 0.97
_FEW_WORDS, _SURE, _CERTAIN = 3, 0.8, 0.99  # fewer words than that need the second


def is_backchannel(language: Language, text: str, *, over_voice: bool) -> bool:
    """Return True for words such as "mm-hm", which only mean "go on"."""
    return language.is_phrase("backchannel", text) or (
        over_voice and language.is_phrase("backchannel_over_voice", text)
    )


def calls_for_help(language: Language, text: str, reading: Reading | None, least: float) -> bool:
    """Return True if `text` is an emergency with a chance of at least `least`.

    The plainest calls, such as "Help!", count without the encoder, unless it reads a question.
    """
    if reading is not None and reading.chance("emergency") >= least:
        return True
    doubted = reading is not None and reading.chance("site", "medical") > 0.5
    return not doubted and language.has_clause("call_for_help", text)


def language_of(reading: Reading, present: Language) -> Language:
    """Return the language of a turn, or the `present` one if its words leave a doubt."""
    code = max(reading.languages, key=reading.languages.__getitem__)
    brief = len(words(reading.text)) < _FEW_WORDS and code != "zh"
    sure = reading.languages[code] >= (_CERTAIN if brief else _SURE)
    return load_language(code) if sure else present


def chosen_option(language: Language, question: Question, turn: Turn) -> Option | None:
    """Return the option that `turn` picks: by its number, by its label, or by a yes to the only."""
    options, said = question.options, words(turn.text)
    labels = [words(option.label) for option in options]
    if said and said in labels:
        return options[labels.index(said)]
    if turn.answer == "yes" and len(options) == 1:
        return options[0]
    rest = language.without("choice_filler", turn.text).split() or said[-1:]
    for index, option in enumerate(options):
        names = [name for code in language_codes() for name in load_language(code).options[index]]
        if (turn.answer or " ".join(rest)) in (str(index + 1), *names):
            return option
    if options and language.is_phrase("last_option", " ".join(rest)):
        return options[-1]
    named = [option for option, label in zip(options, labels, strict=True) if {*rest} <= {*label}]
    return named[0] if rest and len(named) == 1 else None


def yes_or_no(language: Language, text: str) -> str | None:
    """Return "yes" or "no" if `text` is that answer, or opens with it as a clause."""
    for part in (text, split_clauses(text)[0]):
        for answer in ("yes", "no"):
            if language.is_phrase(f"says_{answer}", part):
                return answer
    return None


def question_in(language: Language, said: str, asked_by: str, deadline: float) -> Question | None:
    """Return the last question in what the kiosk `said`, with the kind of answer it expects."""
    if not (questions := re.findall(r"[^.!?\u3002\uff01\uff1f]*[?\uff1f]", said)):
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
    # Clause by clause, or "No, estoy bien" would say the opposite.
    for name in ("says_unwell", "says_well"):
        if any(language.contains(name, clause) for clause in split_clauses(turn.text)):
            return name == "says_unwell"
    return turn.answer == question.alarming if turn.answer in ("yes", "no") else None


def is_expected_answer(language: Language, question: Question, text: str) -> bool:
    """Return True if `text` is a short answer of the kind that `question` asks for."""
    said = words(text)
    if question.options:
        return bool(said)
    if not 0 < len(said) <= _LONGEST_ANSWER:
        return False
    if question.expects == "choice":
        chosen = set(said) & set(words(question.text))
        return bool(chosen) and not language.contains("asks_for_choice", text)
    if question.expects == "number":
        return any(word.isdecimal() or word in language.numbers for word in said)
    return yes_or_no(language, text) is not None
