"""Scores a run folder against three baselines: the real listener, a random one, and silence."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from edge_agent.errors import InputError
from edge_agent.evaluation.case import Case, Scores, Scoring, Verdict, hundredths
from edge_agent.evaluation.json_file import place
from edge_agent.evaluation.judge import Judge, Ruling
from edge_agent.evaluation.stats import bootstrap, mean
from edge_agent.evaluation.videofdb import rubrics
from edge_agent.evaluation.videofdb.data import Manifest, Sample
from edge_agent.evaluation.videofdb.harness import TAIL_S, read_sound
from edge_agent.evaluation.videofdb.segments import Listener, Segment
from edge_agent.evaluation.videofdb.tables import tables
from edge_agent.evaluation.videofdb.timing import Timing, evaluate
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.progress import bar
from edge_agent.sources.source import BadSource


@dataclass
class _Heard:
    case: Case[Sample]
    segments: list[Segment] | None  # None where there is no recording
    rulings: dict[str, Ruling | None] = field(default_factory=dict)  # by axis

    @property
    def timing(self) -> Timing | None:
        row = self.case.row
        if (rule := row.dynamic.timing) is None:
            return None
        if self.segments is None:
            return Timing(False, 0, 0, None, {})
        return evaluate(rule, self.segments, row.dynamic_start_s, row.dynamic_end_s, row.duration_s)

    @property
    def ratings(self) -> dict[str, float | None]:
        """The rating on each axis: 0 if the row was never run, and None if the judge failed."""
        if self.segments is None:
            return dict.fromkeys(self.rulings, 0.0)
        return {axis: ruling.total if ruling else None for axis, ruling in self.rulings.items()}


def _timing_figures(rows: Sequence[_Heard]) -> dict[str, Any]:
    timings = [timing for row in rows if (timing := row.timing)]
    passes = [float(timing.passed) for timing in timings]
    latencies = [timing.latency_ms for timing in timings if timing.latency_ms is not None]
    return {
        "total": len(rows),
        "timed": len(timings),
        "passed": int(sum(passes)),
        "tor_alignment": mean(passes),
        "interval": bootstrap(passes, np.mean),
        "median_latency_ms": median(latencies) if latencies else None,
        "latency_interval": bootstrap(latencies, np.median),
    }


def _figures(rows: Sequence[_Heard]) -> dict[str, Any]:
    rated = [row.ratings for row in rows if row.ratings]
    each = [mean(ratings.values()) for ratings in rated]
    axes = {axis: mean(r[axis] for r in rated if axis in r) for axis in rubrics.AXES}
    interval = None if None in each else bootstrap([x or 0 for x in each], np.mean)
    return {
        **_timing_figures(rows),
        "buckets": {
            bucket: _timing_figures([row for row in rows if row.case.row.bucket == bucket])
            for bucket in ("perception", "generation")
        },
        "judged": {**axes, "overall": mean(each), "interval": interval},
    }


def _judge(rows: Sequence[_Heard], judge: Judge) -> None:
    due = []
    for row in rows:
        briefs = rubrics.briefs(row.case.row, row.segments or [])
        row.rulings = dict.fromkeys(briefs)
        due += [(row, *item) for item in briefs.items() if row.segments is not None]
    for (row, axis, _), ruling in zip(due, judge.rule([brief for *_, brief in due]), strict=True):
        row.rulings[axis] = ruling


def _recordings(manifest: Manifest, run: Path) -> dict[str, Callable[[Case[Sample]], Path | None]]:
    """Return, for each speaker, a function that gives the path of their audio for a case."""
    partners = [
        (case.row.conversation_id, path)
        for case in manifest.cases
        if (name := case.row.partner_audio_path) and (path := place(manifest.root, name)).is_file()
    ]

    def agent(case: Case[Sample]) -> Path | None:
        folder = run / manifest.folders[case.key]
        return folder / "agent.wav" if (folder / "run.json").exists() else None

    def human(case: Case[Sample]) -> Path | None:
        name = case.row.partner_audio_path
        return path if name and (path := place(manifest.root, name)).is_file() else None

    def stranger(case: Case[Sample]) -> Path | None:
        others = [path for talk, path in partners if talk != case.row.conversation_id]
        return random.Random(case.row.clip_id).choice(others) if others else None

    return {"agent": agent, "human": human, "random": stranger}


def _verdict(heard: _Heard) -> Verdict:
    row, timing, segments = heard.case.row, heard.timing, heard.segments
    outcome = "no timing rule" if timing is None else "passed" if timing.passed else "failed"
    remarks = [f"Latency {timing.latency_ms:.0f} ms."] if timing and timing.latency_ms else []
    remarks += [f"{axis}: {r.total:g}. {r.reason}" for axis, r in heard.rulings.items() if r]
    return Verdict(
        heard.case,
        timing.passed if timing else None,
        "missing" if segments is None else outcome,
        " ".join(segment.text for segment in segments or []),
        row.dynamic.timing or "",
        " ".join(word.text for word in row.user_words),
        cue=(row.dynamic_start_s, row.dynamic_end_s),
        speech=[(segment.start, segment.end) for segment in segments or []],
        remark=" ".join(remarks),
    )


def _files(
    rows: Sequence[_Heard], manifest: Manifest, figures: Mapping[str, Any]
) -> dict[str, Any]:
    files = {"timing_summary.json": {"overall": _timing_figures(rows), **figures["subtasks"]}}
    for heard in rows:
        if heard.segments is None:
            continue
        row, timing = heard.case.row, heard.timing
        folder = f"{manifest.folders[heard.case.key]}/{row.bucket}"
        about = row.model_dump(include={"clip_id", "bucket", "dynamic_type"})
        files[f"{folder}/timing.json"] = about | {
            "timing_class": row.dynamic.timing,
            "segments": [asdict(segment) for segment in heard.segments],
            "timing": timing and asdict(timing),
        }
        if heard.rulings:
            axes = {
                a: r and {"rating": r.total, "reasoning": r.reason}
                for a, r in heard.rulings.items()
            }
            files[f"{folder}/judge.json"] = about | {"axes": axes}
            files["judge_summary.json"] = figures["judged"]
    return files


def score(
    cases: Sequence[Case[Sample]], scoring: Scoring, manifest: Manifest, listen: Listener
) -> Scores:
    if not (scoring.records or any(scoring.folder.glob("*/run.json"))):
        raise InputError(f"{scoring.folder}: has no CLIP/run.json; give the folder of a run")
    recordings, notes = _recordings(manifest, scoring.folder), []
    cases = [case for case in cases if recordings["agent"](case) or not scoring.official]
    speakers = {name: list[_Heard]() for name in recordings}
    with bar("Listening to the recordings", len(cases)) as advance:
        for case in cases:
            longest = round((case.row.duration_s + TAIL_S) * SAMPLE_RATE)
            for name, path_of in recordings.items():
                path, segments = path_of(case), None
                try:
                    segments = listen(read_sound(path)[:longest]) if path else None
                except BadSource as error:
                    notes.append(str(error))
                if segments is not None or name == "agent":
                    speakers[name].append(_Heard(case, segments))
            advance(1)
    speakers["silent"] = [_Heard(case, []) for case in cases]
    if scoring.judge:
        _judge([row for rows in speakers.values() for row in rows], scoring.judge)
    ours = speakers.pop("agent")
    dynamics = dict.fromkeys(case.subtask for case in cases)
    figures = {
        **_figures(ours),
        "subtasks": {
            name: _timing_figures([row for row in ours if row.case.subtask == name])
            for name in dynamics
        },
        "baselines": {name: _figures(rows) for name, rows in speakers.items()},
    }
    shares = {"all": figures, **figures["subtasks"]}
    headline = {
        **{
            f"TOR-Alignment, {name}, %": hundredths(r["tor_alignment"])
            for name, r in shares.items()
        },
        "Median latency, ms": figures["median_latency_ms"],
        **{f"Judged, {axis}": figures["judged"][axis] for axis in ("overall", *rubrics.AXES)},
    }
    files = _files(ours, manifest, figures)
    return Scores(figures, tables(figures), headline, [*map(_verdict, ours)], notes, files)
