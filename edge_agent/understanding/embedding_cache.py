"""Keeps the embeddings of a site's texts between starts. A lost cache is only made again."""

import hashlib
import logging
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path

import numpy as np

from edge_agent.errors import brief
from edge_agent.messages import Embedding, Reading
from edge_agent.progress import bar
from edge_agent.understanding.export import WIDTH

_MOST_ROWS = 40_000  # beyond which the oldest are dropped
_BATCH = 50  # texts between commits, so that a start that is cut short has not been wasted
_WORTH_A_BAR = 200
_log = logging.getLogger(__name__)


def _packed(embedding: Embedding) -> tuple[bytes, int]:
    parts = embedding.sentence, embedding.subject, embedding.tokens.ravel()
    return np.concatenate(parts).astype("<f2").tobytes(), len(embedding.subject)


def _unpacked(blob: bytes, narrow: int) -> Embedding:
    values = np.frombuffer(blob, "<f2")
    rest = values[WIDTH:].reshape(-1, narrow)
    return Embedding(values[:WIDTH], rest[0], rest[1:])


def _open(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(parents=True, exist_ok=True)
    store = sqlite3.connect(path, timeout=10)
    try:
        store.execute("CREATE TABLE IF NOT EXISTS texts (digest BLOB PRIMARY KEY, vectors, narrow)")
    except sqlite3.Error:
        store.close()
        raise
    return store


def _embed_all(
    texts: Sequence[str], encode: Callable[[str], Reading], store: sqlite3.Connection
) -> list[Embedding]:
    keys = {text: hashlib.sha256(text.encode(errors="replace")).digest() for text in texts}
    query = "SELECT vectors, narrow FROM texts WHERE digest = ?"
    rows = {text: store.execute(query, (key,)).fetchone() for text, key in keys.items()}
    new = [text for text, row in rows.items() if row is None]
    many = len(new) >= _WORTH_A_BAR
    with bar("Reading the facts", len(new)) if many else nullcontext(int) as advance:
        for start in range(0, len(new), _BATCH):
            batch = {text: _packed(encode(text).embedding) for text in new[start : start + _BATCH]}
            with store:
                added = [(keys[text], *row) for text, row in batch.items()]
                store.executemany("INSERT OR REPLACE INTO texts VALUES (?, ?, ?)", added)
                newest = "(SELECT max(rowid) FROM texts)"
                store.execute(f"DELETE FROM texts WHERE rowid <= {newest} - ?", (_MOST_ROWS,))
            rows |= batch
            advance(len(batch))
    return [_unpacked(*rows[text]) for text in texts]


def embeddings_of(
    texts: Sequence[str], encode: Callable[[str], Reading], path: Path
) -> list[Embedding]:
    """Return the embedding of each text, in half precision, encoding those not kept at `path`."""
    try:
        with closing(_open(path)) as store:
            return _embed_all(texts, encode, store)
    except (sqlite3.Error, OSError) as error:
        _log.warning("%s: the facts' embeddings cannot be kept (%s)", path, brief(error))
        if type(error) is sqlite3.DatabaseError:  # it is damaged, and not just busy or full
            with suppress(OSError):
                path.unlink()
    with closing(_open(Path(":memory:"))) as store:
        return _embed_all(texts, encode, store)
