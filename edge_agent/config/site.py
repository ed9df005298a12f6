"""The section for what the kiosk knows about its site. docs/facts.md explains each key."""

import re
from datetime import tzinfo
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BeforeValidator, Field, field_validator, model_validator

from edge_agent.config import sentences
from edge_agent.config.hours import parse_hours
from edge_agent.config.text import LONGEST_TEXT, Text
from edge_agent.yaml_file import Section

MOST_FACTS = 5000
MOST_EXAMPLES = 500
EXAMPLE_KINDS = ("emergency", "staff", "decline", "harmless")
LANGUAGE_CODE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")


def _listed(given: Any) -> Any:
    if isinstance(given, list):
        return [item for item in given if item is not None]
    return [given] if isinstance(given, str) else given


def _split_at(pattern: str) -> BeforeValidator:
    def split(given: Any) -> Any:
        if not isinstance(given, str):
            return _listed(given)
        return [text for part in re.split(pattern, given) if (text := sentences.unbulleted(part))]

    return BeforeValidator(split)


class Fact(Section):
    """Something that the kiosk says word for word, and the ways that visitors ask for it."""

    text: Text
    label: str = ""  # names it in "Do you mean A or B?"
    aliases: Annotated[tuple[str, ...], _split_at(r"[,;|\n]")] = ()
    questions: Annotated[tuple[str, ...], _split_at(r"[;|\n]|(?<=\?)[,\s/]+")] = ()
    hours: str = ""  # in place of any hours in the text
    translations: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, given: Any) -> Any:
        """Accept the text alone, and a language's code as a key beside `text`."""
        if not isinstance(given, dict):
            return {"text": given} if isinstance(given, str) else given
        beside = {key: text for key, text in given.items() if LANGUAGE_CODE.fullmatch(str(key))}
        if not beside or not isinstance(translations := given.get("translations", {}), dict):
            return given
        others = {key: value for key, value in given.items() if key not in beside}
        return others | {"translations": translations | beside}


class SiteConfig(Section):
    """The `site` section: the agent's persona, and the facts that it answers from."""

    persona: str = Field(default="", max_length=LONGEST_TEXT)
    facts: tuple[Fact, ...] = ()
    files: Annotated[tuple[Text, ...], BeforeValidator(_listed)] = ()
    unknown: Text = "I'm sorry, I don't know. Please ask a member of staff."
    timezone: str | None = None
    hours: str = Field(default="", max_length=LONGEST_TEXT - 100)
    phrases: dict[str, dict[str, Text]] = Field(default_factory=dict)
    examples: dict[str, Annotated[tuple[Text, ...], BeforeValidator(_listed)]] = Field(
        default_factory=dict
    )

    @property
    def zone(self) -> tzinfo | None:
        """The site's time zone, or None for the machine's own."""
        return ZoneInfo(self.timezone) if self.timezone else None

    @field_validator("facts", mode="before")
    @classmethod
    def _one_fact_an_item(cls, given: Any) -> Any:
        """Accept a list, a block of lines or `topic: fact` pairs."""
        if isinstance(given, str):
            given = [text for _, text in sentences.unwrapped(given.splitlines())]
        if not isinstance(given, dict | list | tuple):
            return given
        facts: list[Any] = []
        for item in [given] if isinstance(given, dict) else filter(None, given):
            pairs = isinstance(item, dict) and "text" not in item
            if pairs and all(isinstance(fact, str) for fact in item.values()):
                facts += [f"{topic.replace('_', ' ')}: {fact}" for topic, fact in item.items()]
            else:
                facts.append(item)
        if len(facts) > MOST_FACTS:
            raise ValueError(f"has over {MOST_FACTS:,} facts; keep those that visitors ask for")
        return facts

    @field_validator("timezone")
    @classmethod
    def _a_known_zone(cls, name: str | None) -> str | None:
        if name is None:
            return None
        zones = {zone.lower(): zone for zone in available_timezones()}
        typed = name.strip().lower().replace(" ", "_")
        if typed in zones:
            return zones[typed]
        city = sorted(zone for key, zone in zones.items() if key.endswith(f"/{typed}"))
        raise ValueError(f"should be a time zone's name, such as {[*city, 'Europe/London'][0]}")

    @field_validator("hours", mode="before")
    @classmethod
    def _day_by_day(cls, given: Any) -> Any:
        return _in_words(given, "; ") if isinstance(given, dict | list) else given

    @field_validator("hours")
    @classmethod
    def _readable(cls, hours: str) -> str:
        hours = sentences.listed("", [*filter(None, map(sentences.tidy, hours.splitlines()))])
        if hours and parse_hours(hours) is None:
            raise ValueError("should give days and times, such as Mon-Fri 9:00-17:30; Sat 10-2")
        return hours

    @field_validator("examples")
    @classmethod
    def _known_kinds(cls, examples: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        for kind, texts in examples.items():
            if kind not in EXAMPLE_KINDS:
                raise ValueError(f"has {kind!r}; choose from {', '.join(EXAMPLE_KINDS)}")
            if len(texts) > MOST_EXAMPLES:
                raise ValueError(f"has over {MOST_EXAMPLES} under {kind!r}; keep the most typical")
        return examples


def _in_words(given: Any, between: str) -> str:
    if isinstance(given, dict):
        pairs = ((str(day).replace("_", " "), times) for day, times in given.items())
        return between.join(f"{day} {_in_words(times, ' and ')}" for day, times in pairs)
    if isinstance(given, list):
        return between.join(_in_words(item, between) for item in given if item)
    return str(given)
