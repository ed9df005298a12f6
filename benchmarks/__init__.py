"""Measurements against targets. docs/performance.md holds their results."""
