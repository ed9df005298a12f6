"""Packs what a GPU machine with no package index needs beside the checkout (docs/gpu.md)."""

import argparse
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

ROOT = Path(__file__).parent.parent
KIT, SOURCE, STAMP = ".gpu-kit", "llama.tar.xz", "contents.txt"
# The dependencies that travel, and those that a machine set up for PyTorch is expected to have.
CARRIED = ("av", "gguf", "llama-cpp-python", "pydantic")
EXPECTED = {
    **{name: name for name in ("huggingface_hub", "matplotlib", "numpy", "onnx", "onnxruntime")},
    **{name: name for name in ("jinja2", "pip", "tokenizers", "torch", "tqdm", "transformers")},
    "opencv-python-headless": "cv2",
    "pillow": "PIL",
    "pyyaml": "yaml",
}
_NEEDED = re.compile(
    r"llama_cpp/|LICENSE|vendor/llama\.cpp/(CMakeLists\.txt|LICENSE|(cmake|include|src|vendor)/"
    r"|ggml/(?!src/ggml-(?!cpu/|cuda/)[^/]+/))"  # of ggml's back ends, only those two
)
_PLATFORMS = ("manylinux_2_28_x86_64", "manylinux2014_x86_64")


def _download(folder: Path, *arguments: str) -> None:
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    if subprocess.run([*pip, "download", "--dest", folder, *arguments]).returncode:
        sys.exit(f"edge-agent: pip cannot download {arguments[-1]}; check its index and GPU_PYTHON")


def prune(package: Path, out: Path) -> None:
    """Of llama-cpp-python's source package, keep the bindings and what libllama is built from."""
    with tarfile.open(package) as whole, tarfile.open(out, "w:xz", preset=3) as kept:
        for member in whole:
            member.name, member.pax_headers = member.name.partition("/")[2], {}
            if member.isfile() and _NEEDED.match(member.name):
                kept.addfile(member, whole.extractfile(member))


def _mib(files: Iterable[Path]) -> float:
    return sum(file.stat().st_size for file in files if file.is_file()) / 2**20


def _checkout() -> list[Path]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    found = subprocess.run(listing, cwd=ROOT, capture_output=True, text=True)
    if found.returncode:
        sys.exit(f"edge-agent: {ROOT} is not a git checkout; pack from a clone")
    return [ROOT / name for name in found.stdout.split("\0") if name]


def _weigh(checkout: list[Path], kit: Path, limit: float) -> float:
    files = [*checkout, *kit.glob("*")]
    if (size := _mib(files)) > limit:
        largest = max(files, key=lambda file: _mib([file]))
        sys.exit(
            f"edge-agent: the checkout and the kit come to at least {size:.1f} MiB, and "
            f"{limit:g} may be sent (the largest file is {largest.name}, {_mib([largest]):.1f} "
            "MiB); remove or ignore files, or raise LIMIT_MIB"
        )
    return size


def pack(python: str, limit: float) -> None:
    wanted = {name: f"{name}=={version(name)}" for name in CARRIED}  # those that the tests ran on
    stamp = "\n".join([python, *wanted.values(), _NEEDED.pattern, ""])
    checkout, kit = _checkout(), ROOT / KIT
    if not (kit / STAMP).is_file() or (kit / STAMP).read_text() != stamp:
        with tempfile.TemporaryDirectory(prefix=f"{KIT}.", dir=ROOT) as scratch:
            draft = Path(scratch, "kit")
            _weigh(checkout, draft, limit)
            wheels = ["--only-binary=:all:", f"--python-version={python}"]
            wheels += [f"--platform={name}" for name in _PLATFORMS]
            _download(draft, *wheels, wanted["pydantic"])
            # llama-cpp-python imports diskcache. The others' own needs are among EXPECTED.
            _download(draft, *wheels, "--no-deps", "diskcache", wanted["gguf"], wanted["av"])
            _weigh(checkout, draft, limit)
            _download(Path(scratch), "--no-deps", wanted["llama-cpp-python"])
            prune(next(Path(scratch).glob("*.tar.gz")), draft / SOURCE)
            (draft / STAMP).write_text(stamp)
            _weigh(checkout, draft, limit)
            shutil.rmtree(kit, ignore_errors=True)
            draft.rename(kit)
    print(
        f"The checkout and {KIT} come to {_weigh(checkout, kit, limit):.1f} of {limit:g} MiB. "
        "Send both, and run there:\n  python3 -m benchmarks.gpu_run --out results"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.12", help="the other machine's version")
    parser.add_argument("--limit-mib", type=float, default=64, help="the most that may be sent")
    options = parser.parse_args()
    pack(options.python, options.limit_mib)
