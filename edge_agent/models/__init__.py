"""Bundles, the stream interface and the model families."""
