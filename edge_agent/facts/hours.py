"""Opening hours, read from a fact's words."""

from edge_agent.config.hours import Hours, parse_hours

__all__ = ["Hours", "parse_hours"]
