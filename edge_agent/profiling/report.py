"""The profiler's report: its JSON format (docs/profiles.md), and the check against a budget."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from edge_agent.config.profile import Budget
from edge_agent.errors import InputError
from edge_agent.yaml_file import read_typed_text

FORMAT = 1
REPORT = "profile.json"
# In pipeline order, each with its display name.
STAGES = {
    "gate": "gate",
    "preprocess": "preprocessing",
    "encoder": "encoder",
    "mixer": "mixer",
    "decoder": "decoder",
    "head": "head",
    "frame": "whole frame",
    "stream_frame": "frame of a stream",
    "audio": "second of sound",
    "first_token": "first token",
    "token": "further token",
    "recognition": "recognition",
    "voice": "voice",
}


class _Part(BaseModel):
    """The base of the report's models. Keys that a later release adds are ignored."""

    model_config = ConfigDict(allow_inf_nan=False)


class Spread(_Part):
    """One stage's sample count and latency percentiles."""

    count: int
    median_ms: float = Field(ge=0)
    p95_ms: float = Field(ge=0)
    p99_ms: float = Field(ge=0)

    @staticmethod
    def of(ms: Sequence[float]) -> "Spread":
        median, p95, p99 = (round(float(value), 3) for value in np.percentile(ms, (50, 95, 99)))
        return Spread(count=len(ms), median_ms=median, p95_ms=p95, p99_ms=p99)


class Power(_Part):
    """Power and heat while the model takes frames back to back. None where there is no sensor."""

    mode: str | None = None
    watts: float | None = None
    joules_per_frame: float | None = None
    celsius: float | None = None
    throttled: bool | None = None


class Ratios(_Part):
    """Time ratios: one-by-one decoding over batched, and a whole frame over its bare calls."""

    batched_vs_stepwise: float
    overhead: float


class Check(_Part):
    """One measured value against its limit in the budget."""

    name: str  # a key of the budget
    value: float | None  # None if it was not measured, which is not a pass
    limit: float
    met: bool


class Verdict(_Part):
    """Whether a run met its budget, with each check."""

    met: bool
    estimate: bool
    checks: list[Check]


class Report(_Part):
    """The result of one profiler run, as saved in profile.json."""

    format: int = FORMAT
    board: str
    jetpack: str | None
    profile: str
    model: str
    family: str
    synthetic: bool
    backends: dict[str, str]
    settings: dict[str, object]
    realtime: bool
    stages: dict[str, Spread]
    not_measured: dict[str, str]  # by stage, the reason
    frame_rate_hz: float
    startup_s: dict[str, float]  # by part, and `total`
    peak_memory_gb: float
    gpu_memory_gb: float | None
    power: Power
    ratios: Ratios
    budget: Verdict | None

    def text(self) -> str:
        """Return the report as JSON."""
        return self.model_dump_json(indent=2) + "\n"


def judge(budget: Budget, stages: Mapping[str, Spread], memory_gb: float) -> Verdict:
    """Check each stage's p95 latency, and the memory, against `budget`."""
    found = {f"{name}_ms": spread.p95_ms for name, spread in stages.items()}
    found["memory_gb"] = memory_gb
    checks = [
        Check(name=key, value=found.get(key), limit=limit, met=found.get(key, np.inf) <= limit)
        for key, limit in budget.model_dump(exclude={"estimate"}, exclude_none=True).items()
    ]
    # A stage that was left out on purpose does not fail the others.
    met = all(check.met for check in checks if check.value is not None)
    return Verdict(met=met, estimate=budget.estimate, checks=checks)


def read_report(path: Path) -> Report:
    """Read a report from its file, or from the folder that `--out` filled."""
    path = path / REPORT if path.is_dir() else path
    try:
        content = json.loads(read_typed_text(path))
        if content["format"] > FORMAT:
            raise InputError(
                f"{path}: is report format {content['format']}, and this release reads up to "
                f"{FORMAT}; upgrade edge-agent"
            )
        return Report.model_validate(content)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path}: is not a profiler's report; make one with `edge-agent profile --out DIR`"
        ) from error
