"""The section for what the kiosk knows about its site. docs/facts.md explains each key."""

from datetime import tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from edge_agent.config.text import LONGEST_TEXT, Text
from edge_agent.yaml_file import Section

MOST_FACTS = 5000


class Fact(Section):
    """Something that the kiosk says word for word, and the ways that visitors ask for it."""

    text: Text
    label: str = ""
    aliases: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    hours: str = ""
    translations: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _from_words(cls, given: Any) -> Any:
        return {"text": given} if isinstance(given, str) else given


class SiteConfig(Section):
    """The `site` section: the agent's persona, and the facts that it answers from."""

    persona: str = Field(default="", max_length=LONGEST_TEXT)
    facts: tuple[Fact, ...] = Field(default=(), max_length=MOST_FACTS)
    files: tuple[str, ...] = ()
    unknown: Text = "I'm sorry, I don't know. Please ask a member of staff."
    timezone: str | None = None
    hours: str = ""
    phrases: dict[str, dict[str, Text]] = Field(default_factory=dict)
    examples: dict[str, tuple[Text, ...]] = Field(default_factory=dict)

    @property
    def zone(self) -> tzinfo | None:
        """The site's time zone, or None for the machine's own."""
        return ZoneInfo(self.timezone) if self.timezone else None

    @field_validator("facts", mode="before")
    @classmethod
    def _one_fact_an_item(cls, given: Any) -> Any:
        if isinstance(given, str):
            return [line.strip() for line in given.splitlines() if line.strip()]
        return given
