"""States, turn-taking and events."""
