"""Builds llama.cpp from the kit and runs the GPU's checks, a few minutes at a time (docs/gpu.md).

It ends with status 75 while steps are left: run it again. It needs only the standard library.
"""

import argparse
import fcntl
import hashlib
import importlib.util
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from benchmarks.gpu_pack import EXPECTED, KIT, ROOT, SOURCE, STAMP

AGAIN = 75  # EX_TEMPFAIL
_TOOLS = ("c++", "cmake", "ninja", "tar", "timeout", "xz")
_LEFT_OUT = ("COMMON", "TESTS", "TOOLS", "EXAMPLES", "SERVER", "APP")
_STEPS = ("unpack", "build", "scenarios", "export", "frame", "profile")
_STOPPING_S, _TIMED_OUT = 10, 124
_NEVER_RUN = (
    "NOT RUN  TensorRT, the gate, speech and real weights: the kit has no room for them\n"
    "         A part ran on the GPU only where its back end above says cuda."
)


@dataclass(frozen=True)
class Step:
    name: str
    command: str  # for a shell; what it prints goes into the summary
    inputs: str  # a digest: a result stands until this changes
    after: str | None = None
    needs_s: float = 0  # it is not begun with less time, except as a call's first step
    resumes: bool = False  # whether an attempt that is stopped keeps its progress


@dataclass(frozen=True)
class Result:
    passed: bool
    inputs: str
    seconds: float
    text: str


def _write(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.partial")
    draft.write_bytes(content)
    draft.replace(path)


def _digest(files: Iterable[Path], start: str = "") -> str:
    digest = hashlib.sha256(start.encode())
    for file in sorted(files):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


class Run:
    """Keeps its state in `work`, and copies all of its results to `out` at every call."""

    def __init__(self, steps: Sequence[Step], work: Path, out: Path, heading: str) -> None:
        self._steps, self._work, self._out, self._heading = steps, work, out, heading

    def _result(self, step: Step) -> Result | None:
        path = self._work / f"{step.name}.result"
        result = Result(**json.loads(path.read_text())) if path.exists() else None
        return result if result and result.inputs == step.inputs else None

    def _states(self) -> dict[str, str]:
        states: dict[str, str] = {}
        for step in self._steps:
            before = states[step.after] if step.after else "passed"
            if before != "passed":
                states[step.name] = "left" if before == "left" else "blocked"
            elif result := self._result(step):
                states[step.name] = "passed" if result.passed else "failed"
            else:
                states[step.name] = "left"
        return states

    def _attempt(self, step: Step, seconds: float, first: bool) -> None:
        print(f"{step.name}...", flush=True)
        began, path = time.monotonic(), self._work / "log.txt"
        limit = ["timeout", f"--kill-after={_STOPPING_S}", f"{max(seconds, 0.1):.1f}"]
        with path.open("a") as log:
            print(f"\n== {step.name}: {step.command}", file=log, flush=True)
            child = subprocess.Popen(
                [*limit, "sh", "-ec", step.command],
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
            try:
                text = child.communicate()[0].strip()
            finally:
                child.terminate()  # after Ctrl-C, which does not reach `timeout`'s own group
        took = time.monotonic() - began
        if child.returncode == _TIMED_OUT or (child.returncode and took >= seconds):  # or killed
            if step.resumes or not first:
                return
            text += f"\nIt does not fit in {seconds:.0f} s; raise --seconds."
        elif child.returncode:
            errors = path.read_text(errors="replace").rpartition(f"\n== {step.name}: ")[2]
            last = [line[:300] for line in errors.splitlines()[1:][-12:]]
            text = "\n".join([text, *last, f"Exit status {child.returncode}; see log.txt."])
        result = Result(not child.returncode, step.inputs, took, text.strip())
        _write(self._work / f"{step.name}.result", json.dumps(asdict(result)).encode())

    def _publish(self) -> str:
        lines, states = [self._heading], self._states()
        for step in self._steps:
            state, result = states[step.name], self._result(step)
            if result and state in ("passed", "failed"):
                word = "done   " if result.passed else "FAILED "
                lines.append(f"{word}  {step.name} ({result.seconds:.0f} s)")
                lines += [f"    {line}" for line in result.text.splitlines() if line]
            else:
                why = "run the command again" if state == "left" else f"it needs {step.after}"
                lines.append(f"NOT RUN  {step.name}: {why}")
        summary = "\n".join([*lines, _NEVER_RUN, ""])
        _write(self._out / "summary.txt", summary.encode())
        made = [self._work / name for name, state in states.items() if state == "passed"]
        for file in [*self._work.glob("log.txt"), *(f for m in made for f in m.glob("results/*"))]:
            _write(self._out / file.name, file.read_bytes())
        return summary

    def go(self, seconds: float, again: Iterable[str] = ()) -> int:
        deadline, first = time.monotonic() + seconds, True
        for name in again:
            (self._work / f"{name}.result").unlink(missing_ok=True)
        for step in self._steps:
            if self._states()[step.name] != "left":
                continue
            left = deadline - time.monotonic()
            if not first and left <= step.needs_s:
                break
            self._publish()
            self._attempt(step, left, first)
            if self._states()[step.name] == "left":
                break
            first = False
        print(f"\n{self._publish()}", end="")
        states = set(self._states().values())
        return AGAIN if "left" in states else int(states != {"passed"})


def _gpu() -> list[str]:
    """Its name, compute capability, memory and driver; or nothing."""
    query = "--query-gpu=name,compute_cap,memory.total,driver_version"
    if not shutil.which("nvidia-smi"):
        return []
    asked = ["nvidia-smi", "--id=0", query, "--format=csv,noheader"]
    answer = subprocess.run(asked, capture_output=True, text=True)
    return [] if answer.returncode else answer.stdout.strip().split(", ")


def _obstacle(gpu: list[str], rehearse: bool) -> str | None:
    if not (gpu or rehearse):
        return "nvidia-smi finds no GPU; run this where there is one, or add --rehearse"
    if not (ROOT / KIT / STAMP).is_file():
        return f"there is no {KIT} in the checkout; run `make gpu-pack`, and send that folder too"
    python = "{}.{}".format(*sys.version_info)
    if (packed := (ROOT / KIT / STAMP).read_text().partition("\n")[0]) != python:
        return f"the kit is for Python {packed}; run `make gpu-pack GPU_PYTHON={python}`"
    missing = [tool for tool in (*_TOOLS, *["nvcc"] * (not rehearse)) if not shutil.which(tool)]
    missing += [name for name, module in EXPECTED.items() if not importlib.util.find_spec(module)]
    return f"this machine lacks {', '.join(missing)}; install that first" if missing else None


def _steps(work: Path, gpu: list[str]) -> list[Step]:
    """With no `gpu`, a rehearsal."""
    flags = ["-DCMAKE_BUILD_TYPE=Release", "-DBUILD_SHARED_LIBS=ON"]
    flags += [f"-DLLAMA_BUILD_{part}=OFF" for part in _LEFT_OUT]
    if gpu:
        flags += ["-DGGML_CUDA=ON", "-DGGML_CUDA_NCCL=OFF"]
        flags += [f"-DCMAKE_CUDA_ARCHITECTURES={gpu[1].replace('.', '')}-real"]
    python, at = shlex.quote(sys.executable), shlex.quote(str(work))
    # A build outlasts a change of wheels, and is not reused for another source or GPU.
    source = _digest([ROOT / KIT / SOURCE], " ".join(flags))
    built = f"{at}/build-{source}"
    unpack = (
        f"rm -rf {at}/site; mkdir {at}/site; tar -xf {KIT}/{SOURCE} -C {at}/site; "
        f"{python} -m pip install --no-index --no-deps --no-compile --disable-pip-version-check "
        f"--target {at}/site {KIT}/*.whl >&2"
    )
    build = (
        f"cmake -G Ninja -S {at}/site/vendor/llama.cpp -B {built} {' '.join(flags)} >&2; "
        f"exec ninja -C {built} llama >&2"
    )
    check = (
        f"exec env PYTHONPATH={at}/site LLAMA_CPP_LIB_PATH={built}/bin HF_HUB_OFFLINE=1 "
        f"{python} -u -m benchmarks.gpu_checks {'cuda' if gpu else 'cpu'} {at}"
    )
    kit = _digest((ROOT / KIT).iterdir(), source)
    product = _digest([*ROOT.glob("edge_agent/**/*.py"), *ROOT.glob("profiles/*")], kit)
    checks = _digest(ROOT.glob("benchmarks/*.py"), product)
    return [
        Step("unpack", unpack, kit),
        Step("build", build, source, "unpack", resumes=True),
        Step("scenarios", f"{check} scenarios", checks, "build", 45),
        Step("export", f"{check} export", product, "build", 420 if gpu else 30),
        Step("frame", f"{check} frame", checks, "export", 90),
        Step("profile", f"{check} profile", checks, "export", 90),
    ]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    add("--out", type=Path, required=True, metavar="DIR", help="for the results")
    add("--work", type=Path, default=cache / "edge-agent/gpu", metavar="DIR", help="needs 20 GB")
    add("--seconds", type=int, default=570, metavar="N", help="stop after this long")
    add("--again", nargs="+", choices=_STEPS, default=[], metavar="STEP", help=", ".join(_STEPS))
    add("--rehearse", action="store_true", help="on the CPU, with a small model")
    options = parser.parse_args(arguments)
    if options.seconds < 1:
        parser.error("--seconds must be at least 1")
    os.environ["PATH"] += f"{os.pathsep}/usr/local/cuda/bin"
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")  # llama.cpp would spread over them all
    gpu = [] if options.rehearse else _gpu()
    work = options.work.absolute() / ("cpu" if options.rehearse else "cuda")
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        if obstacle := _obstacle(gpu, options.rehearse):
            _write(options.out / "summary.txt", f"NOT RUN  {obstacle}\n".encode())
            sys.exit(f"NOT RUN  {obstacle}")
        work.mkdir(parents=True, exist_ok=True)
        where = "{}, compute capability {}, {}, driver {}".format(*gpu) if gpu else None
        heading = f"{where or 'A REHEARSAL, with no GPU'}; Python {platform.python_version()}"
        with (work / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            run = Run(_steps(work, gpu), work, options.out, heading)
            return run.go(options.seconds, options.again)
    except BlockingIOError:
        sys.exit(f"edge-agent: {work} is in use by another run; wait for it to end")
    except OSError as error:
        sys.exit(f"edge-agent: {error}; check --out, --work and the free space")
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
