"""Where events and alerts go: the alert store, the event log and the channels to staff."""
