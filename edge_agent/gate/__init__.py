"""Landmarks, then gestures."""
