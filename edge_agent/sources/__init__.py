"""Timestamped frames and sound."""
