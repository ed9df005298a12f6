"""The ways of putting a video to a model: its authors', polling, and the kiosk's own."""
