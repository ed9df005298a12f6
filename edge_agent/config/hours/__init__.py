"""Opening hours in English words. They are read here so that a bad `site.hours` names its line."""

from edge_agent.config.hours.parse import parse_hours
from edge_agent.config.hours.week import Hours
from edge_agent.config.hours.words import names_days

__all__ = ["Hours", "names_days", "parse_hours"]
