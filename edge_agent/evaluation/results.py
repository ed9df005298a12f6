"""Scores a run, saves and merges its results, and compares it with another run."""

import json
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from edge_agent.errors import InputError
from edge_agent.evaluation.benchmark import Benchmark
from edge_agent.evaluation.case import Case, Record, Scores, Scoring, Table, number
from edge_agent.evaluation.journal import FOLDER, Journal, read_journal
from edge_agent.evaluation.judge import Judge
from edge_agent.evaluation.runner import current
from edge_agent.evaluation.stats import sign_test
from edge_agent.files import new_file, writing

FORMAT = 1


@dataclass(frozen=True)
class Result:
    """A scored run of one benchmark."""

    name: str
    benchmark: Benchmark
    cases: Sequence[Case[Any]]  # those that were scored
    journal: Journal
    scoring: Scoring
    scores: Scores

    @property
    def unplayable(self) -> list[Record]:
        return [record for record in self.scoring.records.values() if record.error]

    @cached_property
    def stages(self) -> dict[str, list[float]]:
        """Every timing of each stage, in milliseconds."""
        readings = defaultdict(list)
        for record in self.scoring.records.values():
            for event in record.events:
                for stage, ms in event.get("ms", {}).items():
                    readings[stage].append(ms)
                if event.get("latency_ms") is not None and event.get("by") != "script":
                    stage = "first_token" if event["type"] == "reply" else "interruption"
                    readings[stage].append(event["latency_ms"])
        return dict(readings)

    @property
    def latency(self) -> dict[str, dict[str, float]]:
        return {
            stage: {
                "count": len(values),
                "median_ms": round(float(np.median(values)), 2),
                "p95_ms": round(float(np.percentile(values, 95)), 2),
            }
            for stage, values in self.stages.items()
        }

    @property
    def facts(self) -> dict[str, str]:
        """The run's model, protocol, back ends, device and scoring, as text for the report."""
        setup, facts = self.journal.setup, {}
        if setup:
            digest = next(iter(setup["model_hashes"].values()))[:12]
            frames = f", up to {setup['frame_limit']} frames" if setup["frame_limit"] else ""
            facts["Model"] = f"{setup['model']} (bundle {digest})"
            facts["Protocol"] = f"{setup['protocol']}{frames}; {setup['input']}"
        backends = (
            "; ".join(f"{part}: {name}" for part, name in ran["backends"].items())
            for ran in self.journal.ran_on
        )
        facts["Back ends"] = " / ".join(dict.fromkeys(backends))
        facts["Device"] = " / ".join(dict.fromkeys(ran["device"] for ran in self.journal.ran_on))
        facts["Scoring"] = "upstream's verdicts" if self.scoring.official else "strict"
        if judge := self.scoring.judge:
            facts["Judge"] = f"{judge.model or 'a model'} at {judge.url}"
        return {name: fact for name, fact in facts.items() if fact}

    @property
    def notes(self) -> list[str]:
        """The caveats that a reader of the scores should know."""
        notes, judge, rows = [], self.scoring.judge, len(self.cases)
        if rows < len(self.benchmark.cases):
            notes.append(
                f"Only {rows} of the {len(self.benchmark.cases)} rows were scored, "
                "so do not compare this with published figures."
            )
        if any(ran["synthetic"] for ran in self.journal.ran_on):
            notes.append("The model has random weights, so only its timings mean anything.")
        scored = {v.case.key for v in self.scores.verdicts if v.outcome != "missing"}
        if absent := rows - len(scored):
            fate = "are left out" if self.scoring.official else "count as misses"
            notes.append(f"{absent} of {rows} rows have no prediction, and {fate}.")
        if self.unplayable:
            notes.append(f"{len(self.unplayable)} of {rows} rows could not be played.")
        if judge and judge.failed:
            notes.append(
                f"The judge gave no verdict on {judge.failed} texts ({judge.problem}), so their "
                "scores are absent. Score again to try only those."
            )
        return [*notes, *self.scores.notes]

    def as_json(self) -> dict[str, Any]:
        judge = self.scoring.judge
        return {
            "format": FORMAT,
            "benchmark": self.name,
            "official": self.scoring.official,
            "rows": {"in_the_data": len(self.benchmark.cases), "scored": len(self.cases)},
            **self.scores.figures,
            "run": {**self.journal.setup, "ran_on": self.journal.ran_on}
            if self.journal.setup
            else None,
            "judge": judge and {"url": judge.url, "model": judge.model, "failed": judge.failed},
            "latency": self.latency,
            "unplayable": [{"key": r.key, "error": r.error} for r in self.unplayable],
            "notes": self.notes,
            "items": [
                {
                    "key": verdict.case.key,
                    "subtask": verdict.case.subtask,
                    "right": verdict.right,
                    "outcome": verdict.outcome,
                    "text": verdict.said,
                    "time": verdict.time,
                }
                for verdict in self.scores.verdicts
            ],
        }


def evaluate(
    name: str,
    benchmark: Benchmark,
    cases: Sequence[Case[Any]],
    folder: Path,
    *,
    official: bool,
    judge: Judge | None,
) -> Result:
    """Score the predictions in `folder` for `cases`."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder; give the folder of the predictions")
    journal = read_journal([folder])
    scoring = Scoring(folder, current(cases, journal.records), official, judge)
    return Result(name, benchmark, cases, journal, scoring, benchmark.score(cases, scoring))


def publish(benchmark: Benchmark, out: Path) -> None:
    """Write the prediction files and the event log from all the records in `out`."""
    records = current(benchmark.cases, read_journal([out]).records)
    benchmark.write(records, out)
    sources = {case.key: str(case.video) for case in benchmark.cases}
    with new_file(out / "events.jsonl") as draft, draft.open("w", encoding="ascii") as file:
        for key, record in records.items():
            file.writelines(json.dumps({**e, "source": sources[key]}) + "\n" for e in record.events)


def merge(folders: Sequence[Path], out: Path) -> None:
    """Merge the records and recordings of the shards in `folders` into `out`."""
    for folder in folders:
        if not (folder / FOLDER).is_dir():
            raise InputError(f"{folder}: has no {FOLDER}/; give the --out folders of the shards")
    journal = read_journal([out, *folders])
    for folder in (folder for folder in folders if folder.resolve() != out.resolve()):
        for recording in folder.glob("*/run.json"):
            with writing(out):
                shutil.copytree(recording.parent, out / recording.parent.name, dirs_exist_ok=True)
    journal.save(out)


@dataclass(frozen=True)
class Comparison:
    ours: Result
    other: Result

    @cached_property
    def flips(self) -> dict[str, bool]:
        """The keys of the rows that only one run has right, each with True if that run is ours."""
        theirs = {verdict.case.key: verdict.right for verdict in self.other.scores.verdicts}
        pairs = ((v.case.key, v.right, theirs.get(v.case.key)) for v in self.ours.scores.verdicts)
        return {key: a for key, a, b in pairs if a is not None and b is not None and a != b}

    def as_json(self) -> dict[str, Any]:
        def measures(result: Result) -> dict[str, float | None]:
            medians = result.latency.items()
            named = {f"Median {s.replace('_', ' ')}, ms": row["median_ms"] for s, row in medians}
            spent = sum(record.seconds for record in result.scoring.records.values())
            return {**result.scores.headline, **named, "Time taken, s": spent or None}

        ours, theirs = measures(self.ours), measures(self.other)
        gained = sum(self.flips.values())
        return {
            "folder": str(self.other.scoring.folder),
            "facts": self.other.facts,
            "measures": {name: [ours.get(name), theirs.get(name)] for name in ours | theirs},
            "right_only_here": gained,
            "right_only_there": len(self.flips) - gained,
            "sign_test_p": sign_test(gained, len(self.flips) - gained),
        }

    @property
    def table(self) -> Table:
        figures = self.as_json()
        rows = [
            [name, number(a), number(b), "-" if a is None or b is None else f"{a - b:+.2f}"]
            for name, (a, b) in figures["measures"].items()
            if (a, b) != (None, None)
        ]
        ours, theirs = self.ours.facts, self.other.facts
        note = (
            "{right_only_here} rows are right only in this run, and {right_only_there} only in the "
            "other (sign test, p = {sign_test_p:.2g}).".format(**figures)
        )
        differences = [
            f"{name.lower()}: {fact}" for name, fact in theirs.items() if ours.get(name) != fact
        ]
        note += f" The other run differs in {'; '.join(differences)}." * bool(differences)
        header = ["", "this run", "the other", "difference"]
        return Table(f"Against {figures['folder']}", header, rows, (), note)
