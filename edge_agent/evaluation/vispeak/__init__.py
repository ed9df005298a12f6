"""ViSpeak-Bench: speaking up unprompted, at the right moment."""
