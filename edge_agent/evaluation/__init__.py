"""Benchmarks: running them, scoring them and reporting on them; and fitting watches to clips."""
