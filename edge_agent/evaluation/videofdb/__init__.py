"""OpenVideoFDB: one side of a conversation, streamed in real time, and the replies to it."""
