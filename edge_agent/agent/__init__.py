"""Visits, alerts, replies, priorities and turn-taking. It has no threads and opens no devices."""
