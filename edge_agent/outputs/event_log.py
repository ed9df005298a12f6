"""An event log with a cap on its size."""

import json
import os
from contextlib import suppress
from pathlib import Path

from edge_agent.files import writing
from edge_agent.messages import Event


class CappedLog:
    """Writes two files of half the cap each. Both begin with `start`, and hold whole lines."""

    def __init__(self, path: Path, cap: int) -> None:
        self._path, self._half = path, cap // 2
        self._start = b""

    def __call__(self, event: Event) -> None:
        line = f"{json.dumps(event)}\n".encode()
        with writing(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            size = self._path.stat().st_size if self._path.exists() else 0
            if size and size + len(line) > self._half:
                self._path.replace(self._path.with_name(f"{self._path.name}.1"))
                size = 0
            if event["type"] == "start":
                self._start = line
            elif not size:
                line = self._start + line
            self._append(line, size)

    def _append(self, line: bytes, size: int) -> None:
        # Opened each time, so that a disk that comes back, or a deleted file, needs no restart.
        file = os.open(self._path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            if size and os.pread(file, 1, size - 1) != b"\n":  # the power was cut in mid-line
                line = b"\n" + line
            while line:
                line = line[os.write(file, line) :]
        except OSError:
            with suppress(OSError):
                os.ftruncate(file, size)
            raise
        finally:
            os.close(file)
