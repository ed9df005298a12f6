"""Exports `provider`, the entry for OpenVideoFDB's own harness."""

from edge_agent.evaluation.videofdb.adapter import provider

__all__ = ["provider"]
