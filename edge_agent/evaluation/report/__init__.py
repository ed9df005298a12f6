"""Renders a benchmark run as one self-contained HTML file."""
