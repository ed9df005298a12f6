"""Lays out OpenVideoFDB's figures as tables."""

from collections.abc import Mapping
from typing import Any

from edge_agent.evaluation.case import Table, number, percent, span
from edge_agent.evaluation.videofdb.rubrics import AXES

_BASELINES = {
    "human": "The real listener",
    "random": "A random listener",
    "silent": "Never speaking",
}
# On NVIDIA's test split, with video: the judge's Overall, TOR-Alignment, and latency.
_PUBLISHED = {
    "People (NVIDIA)": ("4.20", "", "90", "1400"),
    "MiniCPM-o 4.5 (NVIDIA)": ("3.40", "", "73", "720"),
    "VITA-1.5 (NVIDIA)": ("1.76", "", "58", "400"),
    "Gemini 3.1 Flash Live (OpenVideoFDB)": ("3.00", "57", "", "1192"),
    "gpt-realtime (OpenVideoFDB)": ("3.00", "56", "", "1412"),
}


def _passes(row: Mapping[str, Any]) -> list[str]:
    return [f"{row['passed']}/{row['timed']}", percent(row["tor_alignment"]), span(row["interval"])]


def _latency(row: Mapping[str, Any]) -> list[str]:
    return [number(row["median_latency_ms"], 0), span(row["latency_interval"], 1)]


def tables(figures: Mapping[str, Any]) -> list[Table]:
    def timing(name: str, row: Mapping[str, Any]) -> list[str]:
        buckets = (percent(bucket["tor_alignment"]) for bucket in row["buckets"].values())
        return [name, *_passes(row), *buckets, *_latency(row)]

    def judged(name: str, row: Mapping[str, Any]) -> list[str]:
        marks = row["judged"]
        return [
            name,
            *(number(marks[axis]) for axis in (*AXES, "overall")),
            span(marks["interval"], 1, 2),
        ]

    baselines = [(_BASELINES[name], row) for name, row in figures["baselines"].items()]
    passes, latency = ["passed", "%", "95 % interval"], ["median ms", "95 % interval"]
    return [
        Table(
            "TOR-Alignment and latency",
            ["", *passes, "perception", "generation", *latency],
            [timing("This run", figures)],
            [
                *(timing(*baseline) for baseline in baselines),
                *([name, "", r[1], "", r[2], "", r[3], ""] for name, r in _PUBLISHED.items()),
            ],
            "Published rows are for NVIDIA's test split. Latency mixes onsets with stopping times.",
        ),
        Table(
            "By dynamic",
            ["", "rows", *passes, *latency],
            [
                [name, str(row["total"]), *_passes(row), *_latency(row)]
                for name, row in figures["subtasks"].items()
            ],
        ),
        Table(
            "Perception judge, of 5",
            ["", "fluency", "flow", "grounding", "Overall", "95 % interval"],
            [judged("This run", figures)],
            [
                *(judged(*baseline) for baseline in baselines),
                *([name, "", "", "", row[0], ""] for name, row in _PUBLISHED.items()),
            ],
            "These need --judge. Published rows were judged by GPT-4o with other prompts.",
        ),
    ]
