"""Hearing and speaking: echo, voice activity, recognition, synthesis and the sound card."""
