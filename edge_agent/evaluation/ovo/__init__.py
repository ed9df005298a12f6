"""OVO-Bench: questions about the past, the present, and what has yet to be shown."""
