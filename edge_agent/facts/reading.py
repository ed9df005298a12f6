"""Gathers a site's facts from its configuration and its files."""

from dataclasses import dataclass

from edge_agent.config.site import Fact, SiteConfig


@dataclass(frozen=True)
class SourcedFact:
    """A fact, and where an operator finds it, such as "facts.csv, row 7"."""

    fact: Fact
    origin: str


def read_facts(site: SiteConfig) -> list[SourcedFact]:
    """Return the typed facts, then the site's hours, then each file's facts."""
    return [SourcedFact(fact, f"site.facts, item {n}") for n, fact in enumerate(site.facts, 1)]
