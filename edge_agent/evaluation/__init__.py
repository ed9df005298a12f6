"""Runs, scores and reports on benchmarks, and fits watches to labelled clips."""
