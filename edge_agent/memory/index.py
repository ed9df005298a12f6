"""A recording's key frames and their captions, in one SQLite file (docs/memory.md)."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.errors import AgentError, InputError, brief
from edge_agent.files import new_file
from edge_agent.memory.embedder import WIDTH
from edge_agent.memory.keyframes import Moment

FORMAT = 1
_OURS = int.from_bytes(b"edgm", "big")  # the application id, which SQLite keeps in bytes 68 to 71
_TABLES = f"""
    PRAGMA application_id = {_OURS};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE facts (json TEXT);
    CREATE TABLE moments (t REAL PRIMARY KEY, spans TEXT, dwell INTEGER, text TEXT, vectors BLOB);
    CREATE TABLE pictures (t REAL PRIMARY KEY, jpeg BLOB);
"""


@dataclass(frozen=True)
class IndexMetadata:
    """What an index was built from, and how long building it took."""

    identity: str  # a hash of the video, the model and the settings
    video_s: float
    key_frames: int
    building_s: float
    fault: str = ""  # why the video could not be read to its end


def _require_index(path: Path) -> None:
    """Raise InputError unless `path` is empty or an index in a format that can be read.

    A slip such as `--index video.mp4` must not overwrite footage.
    """
    try:
        with path.open("rb") as file:
            header = file.read(72)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({brief(error)}); check the path") from error
    if header and int.from_bytes(header[68:72], "big") != _OURS:
        raise InputError(f"{path}: exists and is not an index; choose another name")
    if int.from_bytes(header[60:64], "big") > FORMAT:
        raise InputError(f"{path}: is an index of a newer format; upgrade edge-agent")


class Index:
    """An open index file. Captions are committed one by one, so a killed build can resume."""

    def __init__(self, path: Path, *, reused: bool) -> None:
        self.path, self.reused = path, reused
        self._db = sqlite3.connect(path, timeout=60)
        self.metadata = IndexMetadata(
            **json.loads(self._db.execute("SELECT json FROM facts").fetchone()[0])
        )

    @staticmethod
    def existing(path: Path, identity: str) -> "Index | None":
        """Open the index at `path`. Return None if it is absent, damaged or of another identity."""
        if not os.path.exists(path):
            return None
        _require_index(path)
        try:
            index = Index(path, reused=True)
            sound = index._db.execute("PRAGMA quick_check").fetchone() == ("ok",)
        except (sqlite3.DatabaseError, TypeError, ValueError):
            return None
        if sound and index.metadata.identity == identity:
            return index
        index.close()
        return None

    @staticmethod
    def create(path: Path, metadata: IndexMetadata, moments: Sequence[Moment]) -> "Index":
        """Write a new index of `moments`, with no captions yet, and open it."""
        with _storing(path), new_file(path) as draft:
            draft.unlink(missing_ok=True)
            draft.touch(mode=0o600)  # it holds pictures of people
            with closing(sqlite3.connect(draft)) as db, db:
                db.executescript(f"PRAGMA journal_mode = OFF; {_TABLES}")
                db.execute("INSERT INTO facts VALUES (?)", [json.dumps(asdict(metadata))])
                for m in moments:
                    row = (m.t, json.dumps(m.spans), m.dwell)
                    db.execute("INSERT INTO moments VALUES (?, ?, ?, NULL, NULL)", row)
                    db.execute("INSERT INTO pictures VALUES (?, ?)", (m.t, m.jpeg))
        return Index(path, reused=False)

    def uncaptioned(self) -> list[float]:
        """Return the times of the key frames that have no caption yet."""
        return [t for (t,) in self._db.execute("SELECT t FROM moments WHERE text IS NULL")]

    def add_caption(self, t: float, text: str, vectors: Floats, seconds: float) -> None:
        """Store the caption and embeddings of the frame at `t`, which took `seconds` to make."""
        self.metadata = replace(self.metadata, building_s=self.metadata.building_s + seconds)
        with _storing(self.path), self._db:
            row = (text, vectors.tobytes(), t)
            self._db.execute("UPDATE moments SET text = ?, vectors = ? WHERE t = ?", row)
            self._db.execute("UPDATE facts SET json = ?", [json.dumps(asdict(self.metadata))])

    def captions(self) -> tuple[list[Moment], list[Floats]]:
        """Return the key frames in time order, without pictures, and their captions' embeddings."""
        rows = self._db.execute("SELECT * FROM moments ORDER BY t").fetchall()
        moments = [
            Moment(t, b"", [(start, end) for start, end in json.loads(spans)], dwell, text)
            for t, spans, dwell, text, _ in rows
        ]
        return moments, [np.frombuffer(row[-1], np.float32).reshape(-1, WIDTH) for row in rows]

    def jpeg(self, t: float) -> bytes:
        return bytes(self._db.execute("SELECT jpeg FROM pictures WHERE t = ?", [t]).fetchone()[0])

    def close(self) -> None:
        self._db.close()


@contextmanager
def _storing(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise AgentError(
            f"{path}: cannot be written ({brief(error)}); check the free space and permissions"
        ) from error
