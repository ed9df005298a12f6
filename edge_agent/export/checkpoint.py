"""Reads a Hugging Face checkpoint folder, a few rows at a time.

The safetensors library maps whole shards, which counts against resident memory, and its NumPy
side has no bfloat16. The format is a JSON table followed by raw bytes, so plain reads do.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.errors import InputError, brief

INDEX = "model.safetensors.index.json"
SINGLE = "model.safetensors"
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_LARGEST_HEADER = 100_000_000  # the format's own limit
_AGAIN = "download the checkpoint again"


class Tensors(Protocol):
    """A source of named weights. Every read states the shape that the architecture implies."""

    def has(self, name: str) -> bool: ...

    def check(self, name: str, *shape: int) -> None: ...

    def read(self, name: str, *shape: int, rows: range | None = None) -> Floats: ...


def require_real_file(path: Path) -> None:
    """Raise InputError if `path` is missing, unreadable or only a Git LFS pointer."""
    try:
        with path.open("rb") as file:
            start = file.read(40)
    except FileNotFoundError:
        raise InputError(f"{path}: is missing from the checkpoint; {_AGAIN}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({brief(error)}); check the path") from error
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: is a Git LFS pointer, not the file; run `git lfs pull` there")


def read_json(path: Path) -> dict[str, Any]:
    require_real_file(path)
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: is not valid JSON ({brief(error)}); {_AGAIN}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: does not hold a JSON object; {_AGAIN}")
    return content


def shard_names(index: Path) -> list[str]:
    """Return the names of the shard files that a safetensors index lists."""
    weight_map = read_json(index).get("weight_map")
    names = list(weight_map.values()) if isinstance(weight_map, dict) else []
    if not names or not all(isinstance(name, str) and "/" not in name for name in names):
        raise InputError(f"{index}: its weight_map does not name files beside it; {_AGAIN}")
    return sorted(set(names))


@dataclass(frozen=True)
class _Entry:
    file: Path
    dtype: str
    shape: tuple[int, ...]
    offset: int


def _read_table(file: Path) -> dict[str, _Entry]:
    require_real_file(file)
    size = file.stat().st_size
    try:
        with file.open("rb") as stream:
            length = int.from_bytes(stream.read(8), "little")
            if length > min(size, _LARGEST_HEADER):
                raise ValueError("no header")
            table = json.loads(stream.read(length))
        table.pop("__metadata__", None)
        start = 8 + length
        needed = start + max((entry["data_offsets"][1] for entry in table.values()), default=0)
        entries = {
            name: _Entry(file, row["dtype"], tuple(row["shape"]), start + row["data_offsets"][0])
            for name, row in table.items()
        }
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{file}: is not a safetensors file; {_AGAIN}") from error
    if size < needed:
        raise InputError(f"{file}: is cut short ({size:,} of {needed:,} bytes); {_AGAIN}")
    return entries


class Checkpoint:
    """The tensors of one or more safetensors shards, as float32."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        if (folder / INDEX).exists():
            shards = shard_names(folder / INDEX)
        elif (folder / SINGLE).exists() or not any(folder.glob("pytorch_model*.bin")):
            shards = [SINGLE]
        else:
            raise InputError(
                f"{folder}: holds only pickled weights, which are never opened; "
                "save the checkpoint as safetensors"
            )
        self._entries: dict[str, _Entry] = {}
        for shard in shards:
            self._entries |= _read_table(folder / shard)

    def has(self, name: str) -> bool:
        return name in self._entries

    def check(self, name: str, *shape: int) -> None:
        entry = self._entries.get(name)
        if entry is None:
            raise InputError(f"{self._folder}: has no tensor {name}; {_AGAIN}")
        if entry.shape != shape:
            raise InputError(
                f"{entry.file}: {name} has the shape {list(entry.shape)}, but the configuration "
                f"implies {list(shape)}; use the configuration files that came with these weights"
            )
        if entry.dtype not in _STORED_AS:
            raise InputError(
                f"{entry.file}: {name} is stored as {entry.dtype}; "
                "use an unquantised checkpoint (bf16, f16 or f32)"
            )

    def read(self, name: str, *shape: int, rows: range | None = None) -> Floats:
        self.check(name, *shape)
        entry = self._entries[name]
        rows = range(shape[0]) if rows is None else rows
        stored = np.dtype(_STORED_AS[entry.dtype])
        row_size = math.prod(shape[1:])
        offset = entry.offset + rows.start * row_size * stored.itemsize
        raw = np.fromfile(entry.file, stored, len(rows) * row_size, offset=offset)
        if entry.dtype == "BF16":  # the upper half of a float32
            raw = np.left_shift(raw, 16, dtype=np.uint32).view(np.float32)
        values = raw.astype(np.float32, copy=False).reshape(len(rows), *shape[1:])
        if not np.isfinite(values).all():
            raise InputError(f"{entry.file}: {name} holds NaN or infinity; {_AGAIN}")
        return values
