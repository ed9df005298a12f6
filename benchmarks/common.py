"""What the benchmarks share: footage, child processes, and verdicts."""

import os
import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import av

from edge_agent.arrays import Floats, Picture
from edge_agent.config import ModelConfig, usable_cores
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.sources.clip import Clip

# Every frame is encoded, however often a benchmark shows the same one.
ON_CPU = ModelConfig(encoder_device="cpu", decoder_device="cpu", skip_unchanged=False)


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float
    processor_s: float


def run_program(*arguments: str | Path, tree: Path | None = None, quiet: bool = False) -> Cost:
    """Run edge-agent as a user would, or the copy of it in `tree`. The kernel gives its cost."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "edge_agent", *map(str, arguments)]
    child = subprocess.Popen(command, cwd=tree, stdout=subprocess.DEVNULL if quiet else None)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"edge-agent {arguments[0]} failed with status {child.returncode}")
    seconds = time.perf_counter() - start
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e9, usage.ru_utime + usage.ru_stime)


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", info)
    features = [f for f in ("avx2", "avx512f", "avx512_vnni", "avx_vnni", "asimddp") if f in info]
    return (
        f"{name[1] if name else platform.machine()}, {usable_cores()} threads, {' '.join(features)}"
    )


def middle_picture(clip: str) -> Picture:
    count = sum(1 for _ in Clip(clip).frames())
    return next(
        frame.picture for index, frame in enumerate(Clip(clip).frames()) if index >= count // 2
    )


def write_clip(
    path: Path,
    pictures: Iterable[Picture],
    fps: int,
    sound: Floats | None = None,
    *,
    rate: int = SAMPLE_RATE,
    layout: str = "mono",
) -> Path:
    """`sound` is at 16 kHz, and is stored at `rate`."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264", fps, options={"preset": "ultrafast", "crf": "18"})
        audio = None if sound is None else container.add_stream("aac", rate, layout=layout)
        for index, picture in enumerate(pictures):
            if index == 0:
                video.height, video.width = picture.shape[:2]
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(video.encode())
        if audio is not None and sound is not None:
            frame = av.AudioFrame.from_ndarray(sound[None], format="flt", layout="mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, 0
            container.mux([*audio.encode(frame), *audio.encode()])
    return path


def spread(ms: Sequence[float]) -> str:
    digits = 0 if min(ms) >= 100 else 1
    return (
        f"{statistics.median(ms):,.{digits}f} ms ({min(ms):,.{digits}f} to {max(ms):,.{digits}f})"
    )


@dataclass(frozen=True)
class Target:
    name: str
    value: float | None  # None if it cannot be run here
    at_least: float = -float("inf")
    at_most: float = float("inf")
    beside: str = ""  # the times behind the figure, and its accuracy


def judge(targets: Sequence[Target]) -> int:
    """Print each figure beside its target. The exit status is 1 if any is missed."""
    missed = 0
    print(f"\n{machine()}")
    for target in targets:
        met = target.value is not None and target.at_least <= target.value <= target.at_most
        missed += target.value is not None and not met
        bound = (
            f"at least {target.at_least:g}"
            if target.at_least > -float("inf")
            else f"at most {target.at_most:g}"
        )
        if target.value is None:
            print(f"NOT RUN  {target.name} ({bound})")
        else:
            print(f"{'met    ' if met else 'MISSED '}  {target.name}: {target.value:.6g} ({bound})")
        for line in target.beside.splitlines():
            print(f"           {line}")
    return int(missed > 0)
