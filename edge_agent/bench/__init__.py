"""Labelled clips: scoring the agent on them, and fitting its watches to them."""
