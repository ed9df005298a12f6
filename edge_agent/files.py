"""Writing to disk so that a crash or a full disk never leaves half a result."""

import errno
import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge_agent.errors import AgentError, InputError, brief


def cache_dir() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(base) / "edge-agent"


def state_dir(configured: str | None) -> Path:
    """Return the folder for state that outlasts the process: the configured one, or the default."""
    unit = os.environ.get("STATE_DIRECTORY", "").partition(":")[0]  # systemd sets it
    base = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
    return Path(configured or unit or Path(base) / "edge-agent")


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def size_text(size: float) -> str:
    """Format a size in bytes as kB, MB or GB."""
    for unit, scale in (("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size / 1e3:.0f} kB"


def write_error(path: Path | str, error: OSError) -> AgentError:
    """Return the error to show the user for a failed write to `path`."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return AgentError(f"{path}: the disk is full; free some space and run this again")
    return InputError(f"{path}: cannot be written ({brief(error)}); choose another place")


@contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Turn an OSError in the block, other than a broken pipe, into an error that names `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise write_error(path, error) from error


def require_space(path: Path, size: int) -> None:
    """Raise AgentError unless the disk that holds `path` has `size` bytes free."""
    existing = next(place for place in (path, *path.absolute().parents) if place.exists())
    free = shutil.disk_usage(existing).free
    if free < size:
        raise AgentError(
            f"{path}: needs {size_text(size)} but the disk has {size_text(free)} free; "
            "free some space or choose another disk"
        )


def sync(path: Path) -> None:
    """Flush a file or a folder to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Yield a draft's path, which takes the place of `path` only if the block finishes."""
    draft = path.with_name(f".{path.name}.partial")
    with writing(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            sync(draft)
            draft.replace(path)
        finally:
            if draft.exists():
                draft.unlink()


def write_text(path: Path, text: str) -> None:
    """Write `text` to `path` atomically, as UTF-8."""
    with new_file(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold an exclusive lock on `folder`, waiting for any other process that has it.

    The kernel releases the lock if its holder is killed.
    """
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield an empty draft that takes the place of `path` only if the block finishes."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.partial")
    old = target.with_name(f".{target.name}.old")
    with writing(path), locked(draft):
        try:
            # A killed run may have left a draft, or stopped between the two renames below.
            for leftover in draft.iterdir():
                leftover.unlink()
            if old.exists() and not target.exists():
                old.rename(target)
            shutil.rmtree(old, ignore_errors=True)

            yield draft

            for file in draft.iterdir():
                sync(file)
            if target.exists():
                target.rename(old)
            draft.rename(target)
            sync(target.parent)
            shutil.rmtree(old, ignore_errors=True)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
