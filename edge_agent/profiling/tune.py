"""Tries one setting at a time, and keeps each that is faster and gives the same results."""

import math
import os
import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from edge_agent.arrays import Array, cosines
from edge_agent.config import Config, ModelConfig
from edge_agent.config.profile import FORMAT, Profile
from edge_agent.errors import AgentError
from edge_agent.files import write_text
from edge_agent.models.placement import graph_device, precision_of
from edge_agent.models.quantise import release_memory
from edge_agent.profiling.measure import Job, watches_of
from edge_agent.profiling.report import Report
from edge_agent.profiling.stream import Timer, rounds

_FASTER = 0.97  # a trial must beat this share of the best time; a smaller gain is noise
_LEAST_COSINE, _MOST_SHIFT = 0.99, 0.02  # of the hidden states, and of the scores
_REPLY_TOKENS = 8  # a trial's cost is a frame, a question and this many tokens
_ANY_WATCH = (("any", "Is anybody there?"),)
_HEADROOM = 1.25  # from a measured 95th percentile to its budget

Settings = dict[str, object]


@dataclass(frozen=True)
class Outcome:
    """What one set of settings gave: its time in milliseconds, hidden states and scores."""

    ms: float
    hidden: Array
    scores: Array


@dataclass(frozen=True)
class Trial:
    """One tried change of settings, with its time (None if it failed) and the verdict."""

    change: Settings
    ms: float | None
    verdict: str


def _run(job: Job, config: Config, model: ModelConfig) -> Outcome:
    """Time `model`'s settings, then unload the model, since a small board has no room for two."""
    pictures = job.pictures()[:3]
    timer = Timer(job.bundle, model, pictures, watches_of(config) or _ANY_WATCH)
    seen = [timer.frame() for _ in pictures]
    for _ in rounds(job.frames or 2, job.frames or 30, 4):
        timer.frame()
        timer.question()
    typical = {stage: statistics.median(ms) for stage, ms in timer.ms.items()}
    del timer
    release_memory()
    return Outcome(
        typical["frame"] + typical["first_token"] + _REPLY_TOKENS * typical.get("token", 0),
        np.array([state for saw in seen for state in saw.hidden.values()]),
        np.array([score for saw in seen for score in saw.scores.values()]),
    )


def _changes(job: Job, start: ModelConfig) -> Iterator[Settings]:
    cores = max(1, len(os.sched_getaffinity(0)) - job.realtime)
    for threads in sorted({cores, cores - 1, cores // 2, min(cores, 4)} - {0, start.threads}):
        yield {"threads": threads}
    device = graph_device(start, "vision")
    forms = {"cpu": ("int8", "f32"), "cuda": ("f16", "f32"), "tensorrt": ("f16", "qdq")}[device]
    for form in forms:
        in_use = form == precision_of(job.bundle, start, "vision", device)
        if form in job.bundle.manifest.parts["vision"] and not in_use:
            yield {"encoder_precision": form}
    for batch in sorted({32, 128, 320} - {start.batch}):
        yield {"batch": batch}
    if job.bundle.manifest.quant != "f32":  # which fixes these two
        for flash, cache in ((False, "f16"), (True, "f16"), (True, "q8_0")):
            if (flash, cache) != (start.flash_attention is not False, start.cache_precision):
                yield {"flash_attention": flash, "cache_precision": cache}


def differs(outcome: Outcome, reference: Outcome) -> str | None:
    """Return how the results of `outcome` differ from `reference`, or None if they agree."""
    cosine = cosines(outcome.hidden, reference.hidden).min()
    shift = np.abs(outcome.scores - reference.scores).max()
    if cosine >= _LEAST_COSINE and shift <= _MOST_SHIFT:
        return None
    return f"changes the results (cosine {cosine:.3f}, scores by {shift:.3f})"


def tune(job: Job, config: Config, tell: Callable[[Trial], object]) -> Settings:
    """Try each change of settings, pass each trial to `tell`, and return the changes kept.

    Results are always compared with those of the starting settings.
    """
    kept: Settings = {}

    def run(change: Mapping[str, object]) -> Outcome:
        return _run(job, config, config.model.model_copy(update={**kept, **change}))

    reference = run({})
    best = reference.ms
    tell(Trial({}, best, "as it is"))
    for change in _changes(job, config.model):
        try:
            outcome = run(change)
        except AgentError as error:
            tell(Trial(change, None, f"fails: {error}"))
            continue
        verdict = differs(outcome, reference)
        if not verdict and outcome.ms < best * _FASTER:
            best = min(best, run({}).ms)  # the machine may only have become less busy
        if not verdict and outcome.ms < best * _FASTER:
            kept, best, verdict = kept | change, outcome.ms, "kept"
        tell(Trial(change, outcome.ms, verdict or "no faster"))
    return kept


def write_profile(
    path: Path, base: Profile, config: Config, kept: Settings, report: Report
) -> None:
    """Write the tuned settings as a profile, whose budget is the measurements plus headroom."""
    budget = {
        f"{stage}_ms": math.ceil(report.stages[stage].p95_ms * _HEADROOM)
        for stage in ("gate", "frame", "first_token", "token", "recognition", "voice")
        if stage in report.stages
    }
    memory = math.ceil((report.peak_memory_gb + (report.gpu_memory_gb or 0)) * _HEADROOM * 10) / 10
    model = config.model.model_dump(exclude_unset=True, exclude_none=True) | kept
    if os.path.exists(config.model.bundle):  # the file may be read from anywhere
        model["bundle"] = os.path.abspath(config.model.bundle)
    stated = base.model_dump(mode="json", exclude_unset=True)
    content = {
        "version": FORMAT,
        "about": f"Tuned on {report.board}" + f" in {report.power.mode}" * bool(report.power.mode),
        "model": model,
        "gate": stated.get("gate", {}) | {"rate_hz": config.gate.rate_hz},
        "agent": stated.get("agent", {}) | {"frame_rate_hz": config.agent.frame_rate_hz},
        "budgets": stated.get("budgets", {}) | {report.family: budget | {"memory_gb": memory}},
    }
    write_text(path, yaml.safe_dump(content, sort_keys=False, allow_unicode=True))
