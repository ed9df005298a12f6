"""Audio: echo cancellation, voice activity, speech-to-text, text-to-speech and the sound card."""
