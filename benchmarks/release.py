"""The first release, unpacked from git, to measure against. It runs in this environment."""

import io
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

COMMIT = "5242506"
_ROOT = Path(__file__).parent.parent


@contextmanager
def unpacked() -> Iterator[Path]:
    """A folder from which `python -m edge_agent` is that release."""
    packed = subprocess.run(
        ["git", "-C", _ROOT, "archive", COMMIT, "edge_agent", "profiles"], capture_output=True
    )
    if packed.returncode:
        sys.exit(f"commit {COMMIT} is not in this checkout; run `git fetch --unshallow`")
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(packed.stdout)) as archive:
            archive.extractall(folder, filter="data")
        yield Path(folder)
