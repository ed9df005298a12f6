"""Inference runtimes, each behind a narrow interface."""
