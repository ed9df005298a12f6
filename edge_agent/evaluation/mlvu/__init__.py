"""MLVU: questions about long videos."""
