"""Runs the profiler once: times every stage, and builds the report."""

import math
import statistics
from collections.abc import Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from edge_agent.arrays import Picture
from edge_agent.config import Config
from edge_agent.config.profile import Profile
from edge_agent.models.bundle import Bundle
from edge_agent.models.stream import Watches
from edge_agent.observer.watches import watches_in_use
from edge_agent.profiling.beside import Findings, GateTimer, time_speech
from edge_agent.profiling.board import ROOT, detect_board
from edge_agent.profiling.meters import Memory, power_of, sampling
from edge_agent.profiling.report import STAGES, Power, Ratios, Report, Spread, judge
from edge_agent.profiling.stream import Timer, paired, rounds
from edge_agent.progress import note
from edge_agent.sources.source import Source
from edge_agent.timing import Ticker

_PICTURES, _PICTURES_HZ = 6, 2
_GATE_FRAMES, _LEAST_GATE_FRAMES = 75, 15


@dataclass(frozen=True)
class Job:
    """What to profile: the bundle, the footage and the options."""

    bundle: Bundle
    source: Source
    frames: int | None = None  # None for as many as fit in half a minute
    speech: bool = True
    realtime: bool = False
    root: Path = ROOT  # where the board's files are

    def pictures(self) -> list[Picture]:
        """Return the source's first few pictures, half a second apart."""
        ticker = Ticker(_PICTURES_HZ)
        return list(islice((f.picture for f in self.source.frames() if ticker.due(f.t)), _PICTURES))


def watches_of(config: Config) -> Watches:
    """Return the name and question of each watch that runs when the gate is on."""
    return [(name, watch.question) for name, watch in watches_in_use(config, gated=True).items()]


def _time_model(timer: Timer, job: Job) -> tuple[Power, Ratios]:
    least, most = (job.frames, job.frames) if job.frames else (8, 100)
    with sampling(job.root) as readings:
        for _ in rounds(least, most, 30):
            timer.frame()
            timer.bare()
    ms = timer.ms
    power = power_of(readings, statistics.fmean(ms["frame"]) / 1000)
    overhead = paired(ms["frame"], ms["bare"])
    for _ in rounds(1, min(most, 5), 4):
        timer.stepwise()
    for _ in rounds(math.ceil(least / 2), math.ceil(most / 2), 12):
        timer.frame()
        timer.sound()
        timer.question()
    timer.stream()
    batching = paired(ms["stepwise"], ms["batched"])
    return power, Ratios(batched_vs_stepwise=batching, overhead=overhead)


def _frame_rate(stages: Mapping[str, Spread]) -> float:
    """Return the frames per second that the model can sustain, at p95 latency.

    Audio arrives every second whatever the frame rate, so frames get the time that it leaves.
    """
    left = 1000 - (stages["audio"].p95_ms if "audio" in stages else 0)
    return round(max(0, left) / stages["frame"].p95_ms, 2)


def measure(job: Job, config: Config, name: str, profile: Profile, imports_s: float) -> Report:
    """Time every stage of `job`, and return a report checked against the profile's budget."""
    board, pictures = detect_board(job.root), job.pictures()
    memory, found = Memory(jetson=board.jetson), Findings(startup_s={"imports": imports_s})
    with ExitStack() as stack:
        timer = found.start(
            "model", lambda: Timer(job.bundle, config.model, pictures, watches_of(config))
        )
        note("Timing the gate and the model…")
        gate = GateTimer(config, job.source, found, stack)
        if not job.realtime:
            gate.alone(max(job.frames, _LEAST_GATE_FRAMES) if job.frames else _GATE_FRAMES)
        with gate.alongside() if job.realtime else nullcontext():
            power, ratios = _time_model(timer, job)
        if job.speech:
            note("Timing speech…")
            time_speech(config, found, stack)
        else:
            found.not_measured |= dict.fromkeys(("recognition", "voice"), "left out by --no-speech")
        peak_gb, gpu_gb = memory.peak_gb(), memory.gpu_gb()
    readings, manifest = timer.ms | found.ms, job.bundle.manifest
    stages = {stage: Spread.of(readings[stage]) for stage in STAGES if readings.get(stage)}
    unused = dict.fromkeys(
        (s for s in STAGES if s not in stages), "not used by this model as set up"
    )
    startup = {**found.startup_s, "total": sum(found.startup_s.values())}
    budget = profile.budgets.get(manifest.family)
    return Report(
        board=board.name,
        jetpack=board.jetpack,
        profile=name,
        model=manifest.source,
        family=manifest.family,
        synthetic=manifest.synthetic,
        backends=timer.backends | found.backends,
        settings=config.model.model_dump(exclude={"bundle"}) | {"watches": len(timer.watches)},
        realtime=job.realtime,
        stages=stages,
        not_measured=unused | found.not_measured,
        frame_rate_hz=_frame_rate(stages),
        startup_s={part: round(seconds, 2) for part, seconds in startup.items()},
        peak_memory_gb=peak_gb,
        gpu_memory_gb=gpu_gb,
        power=power,
        ratios=ratios,
        budget=judge(budget, stages, peak_gb + (gpu_gb or 0)) if budget else None,
    )
