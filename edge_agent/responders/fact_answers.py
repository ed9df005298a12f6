"""Words the answers that are made of facts: a fact, whether it is open, or a choice of several."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from edge_agent.agent.language import Language
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.visit import Answer, Option, Question
from edge_agent.config.site import Fact
from edge_agent.messages import Reading
from edge_agent.understanding.contents import hours_of
from edge_agent.understanding.lexical import terms_of
from edge_agent.understanding.names import names_of, subject_of
from edge_agent.understanding.ranker import Match

_ASKS_IF_OPEN = 0.4


class FactAnswers:
    """Keeps each answer to one language, since one voice says it."""

    def __init__(
        self, facts: Sequence[Fact], phrases: Phrases, local_time: Callable[[], datetime]
    ) -> None:
        self._facts, self._phrases, self._local_time = facts, phrases, local_time

    def _code(self, language: Language, facts: Sequence[int]) -> str:
        code = self._phrases.code_for(language)
        return code if all(code in self._facts[fact].translations for fact in facts) else ""

    def _text(self, fact: int, code: str) -> str:
        given = self._facts[fact]
        return given.translations.get(code or self._phrases.main.code, given.text)

    def for_today(self, matches: Sequence[Match], reading: Reading) -> list[Match]:
        """If the best fact has only a part of a week's hours, put today's part in its place."""
        best, *others = matches
        if reading.aspects["open"] < _ASKS_IF_OPEN:
            return [best, *others]
        today = self._local_time().weekday()
        parts = [best, *(m for m in others if self._share_a_week(best.fact, m.fact))]
        todays = next((part for part in parts if today in self._open_days(part.fact)), best)
        pooled = replace(todays, chance=sum(part.chance for part in parts))
        return [pooled, *(match for match in others if match not in parts)]

    def _open_days(self, fact: int) -> set[int]:
        hours = hours_of(self._facts[fact])
        return {at for at, day in enumerate(hours.days if hours else ()) if day.open or day.unsure}

    def _share_a_week(self, one: int, other: int) -> bool:
        pair = self._facts[one], self._facts[other]
        if not any(terms_of(subject_of(a)) <= terms_of(b.text) for a, b in (pair, pair[::-1])):
            return False
        days, others = self._open_days(one), self._open_days(other)
        return bool(days and others) and not days & others

    def _is_open(self, fact: int, reading: Reading, language: Language) -> bool | None:
        if reading.aspects["open"] < _ASKS_IF_OPEN or language.contains(
            "another_day", reading.text
        ):
            return None
        hours = hours_of(self._facts[fact])
        return hours.is_open(self._local_time()) if hours else None

    def unknown(self, language: Language) -> Answer:
        return self._phrases.answer("unknown", language, "unknown")

    def stating(
        self, found: Sequence[tuple[int, Reading]], language: Language, *, whole: bool = True
    ) -> Answer:
        """Return the facts for these questions. Unless `whole`, a further one has no answer."""
        code = self._code(language, [fact for fact, _ in found])
        sentences, states = list[str](), list[bool]()
        for fact, reading in found:
            text = self._text(fact, code)
            if (is_open := self._is_open(fact, reading, language)) is not None:
                state = self._phrases.text("open" if is_open else "closed", code)
                # After another fact, "it" would be that one's subject.
                sentences += [text, state] if sentences else [state, text]
                states.append(is_open)
            else:
                sentences.append(text)
        sentences += [] if whole else [self._phrases.text("rest_unknown", code)]
        ended = [f"{text}." if text[-1].isalnum() else text for text in sentences[:-1]]
        text = " ".join([*ended, sentences[-1]])
        return Answer(text, "fact", code, found[-1][0], states[0] if states else None)

    def asking(self, facts: Sequence[int], reading: Reading, language: Language) -> Answer:
        """Return the question of which of these facts is meant."""
        phrases, code = self._phrases, self._code(language, facts)
        kinds = ("place", "hours", "time", "price")
        named = [Fact(text=self._text(f, code)) if code else self._facts[f] for f in facts]
        labels = names_of(named, {kind: phrases.text(f"option_{kind}", code) for kind in kinds})
        numbered = [
            phrases.text("option", code, number=number, label=label)
            for number, label in enumerate(labels, 1)
        ]
        if len(facts) == 1:
            text = phrases.text("ask_one", code, option=labels[0])
        else:
            others = ", ".join(numbered[:-1])
            text = phrases.text("ask_which", code, options=others, last=numbered[-1])
        answers = (self.stating([(fact, reading)], language) for fact in facts)
        options = tuple(map(Option, labels, answers))
        asks = Question(text, "choice" if facts[1:] else "yes_no", "facts", 0, options=options)
        return Answer(text, "ask_back", code, asks=asks)
