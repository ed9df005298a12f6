"""Answers a question about the site in the operator's own words, asks back, or does not know."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from edge_agent.agent.language import Language, words
from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Answer, Turn, Visit
from edge_agent.messages import Reading
from edge_agent.responders.chooser import Chooser
from edge_agent.responders.fact_answers import FactAnswers
from edge_agent.responders.talk import BARE_WORDS
from edge_agent.understanding.knowledge import Knowledge
from edge_agent.understanding.labels import kind_of
from edge_agent.understanding.ranker import Match

# Chances, as the ranker gives them.
_SURE = 0.65  # of one fact, for it to be said
_LIKELY = 0.2  # of the options together, for the kiosk to ask back
_WORTH_OFFERING = 0.04  # of an option
_PART_SURE = 0.45  # of the fact for one of two questions
_CERTAIN = 0.92  # beyond which no chooser is asked
_MOST_OPTIONS, _MOST_FOR_CHOOSER, _MOST_SPLITS = 3, 5, 2
_SHORTEST_PART = 3  # characters


def _halves(language: Language, text: str) -> Iterator[tuple[str, str]]:
    """Yield the ways in which `text` may be two questions."""
    marks = re.finditer(r"[?\uff1f;]|,(?= *(wh|how\b))", text)
    joins = [*language.patterns["joins"].finditer(text), *marks]
    for join in sorted(joins, key=lambda join: abs(2 * join.start() - len(text))):
        parts = text[: join.start()], text[join.end() :]
        if all(len("".join(words(part))) >= _SHORTEST_PART for part in parts):
            yield parts


def _answers(match: Match, least: float) -> bool:
    return match.chance >= least and match.lacking < 0.5


class FactsResponder:
    def __init__(self, knowledge: Knowledge, answers: FactAnswers, chooser: Chooser | None) -> None:
        self._knowledge, self._answers, self._chooser = knowledge, answers, chooser

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        bare = any(visit.language.is_phrase(name, turn.text) for name in BARE_WORDS)
        if (reading := turn.reading) is None or bare:
            return None
        matches, language = self._matches(reading, visit.last_fact), visit.language
        # The intents know nothing of this site, so a fact that fits very well overrules them.
        fits = matches[0].words > 0.99 or reading.chance("site") > 0.1
        meant = kind_of(reading) in ("site", "decline") or (fits and _answers(matches[0], _CERTAIN))
        if not meant:
            return None
        if (both := self._two_answers(visit, reading, matches[0])) is not None:
            return Reply.giving(both, turn, "facts")
        reply = Reply.giving(self._one_answer(reading, matches, language), turn, "facts")
        if self._chooser is not None and not _answers(matches[0], _CERTAIN):
            facts = [match.fact for match in matches[:_MOST_FOR_CHOOSER]]
            before = visit.last_answer.text if visit.last_answer else ""
            reply.second_opinion = partial(self._chosen, reading, facts, before, language)
        return reply

    def _matches(self, reading: Reading, last: int | None) -> list[Match]:
        return self._answers.for_today(self._knowledge.matches(reading, last), reading)

    def _one_answer(self, reading: Reading, matches: Sequence[Match], language: Language) -> Answer:
        if _answers(matches[0], _SURE):
            return self._answers.stating([(matches[0].fact, reading)], language)
        likely = [match for match in matches[:_MOST_OPTIONS] if match.chance >= _WORTH_OFFERING]
        if sum(match.chance for match in likely) < _LIKELY:
            return self._answers.unknown(language)
        return self._answers.asking([match.fact for match in likely], reading, language)

    def _two_answers(self, visit: Visit, reading: Reading, best: Match) -> Answer | None:
        """Return the answer to a turn that is two questions, or None if it is one."""
        for texts in list(_halves(visit.language, reading.text))[:_MOST_SPLITS]:
            first, second = map(self._knowledge.read, texts)
            if not kind_of(first) == kind_of(second) == "site":
                continue
            one = self._matches(first, visit.last_fact)[0]
            answered = _answers(one, _PART_SURE)
            two = self._matches(second, one.fact if answered else None)[0]
            pairs = (one, first), (two, second)
            found = [(match.fact, part) for match, part in pairs if _answers(match, _PART_SURE)]
            facts = {fact for fact, _ in found}
            questions = all(part.aspects["any"] < 0.2 for part in (first, second))
            # "Fish and chips" is one thing, and its fact has the words of both halves.
            one_thing = best.words > 0.99 and not (questions and len(facts) == 2)
            if _answers(best, _SURE) and (one_thing or best.fact not in facts):
                continue
            if len(facts) == 2:
                return self._answers.stating(found, visit.language)
            if len(found) == 1 and questions and max(one.chance, two.chance) >= _SURE:
                return self._answers.stating(found, visit.language, whole=False)
        return None

    def _chosen(
        self, reading: Reading, facts: Sequence[int], before: str, language: Language
    ) -> Answer:
        assert self._chooser is not None
        texts = [self._knowledge.facts[fact].text for fact in facts]
        if (index := self._chooser(reading.text, before, texts)) is None:
            return self._answers.unknown(language)
        return self._answers.stating([(facts[index], reading)], language)
