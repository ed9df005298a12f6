"""Watches the scene apart from any conversation, and decides when the model should look."""
