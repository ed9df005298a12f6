"""Indexes a recording once, and answers questions about it from a few of its frames."""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from edge_agent.arrays import Picture
from edge_agent.config.memory import MemoryConfig
from edge_agent.files import cache_dir, locked
from edge_agent.memory import search
from edge_agent.memory.embedder import MODEL, Embedder
from edge_agent.memory.index import FORMAT, Index, IndexMetadata
from edge_agent.memory.keyframes import KeyFrames, Moment
from edge_agent.messages import FrameScores, ModelOutput, ReplyEnded, Token
from edge_agent.models.bundle import DECODER, Bundle
from edge_agent.models.stream import Stream
from edge_agent.progress import bar, note
from edge_agent.sources.clip import Clip
from edge_agent.sources.source import BadSource
from edge_agent.timing import Ticker

_LOOKS_HZ = 2
# A caption costs seconds, so a short recording gets fewer key frames than the index could hold.
_FEWEST, _SECONDS_EACH = 16, 5
_CAPTION_TOKENS = 48
_RANK_WEIGHS = 0.6  # the weight of the search's ranking, against the model's score
_ANSWERED_FROM = 2  # candidate frames to answer from; with more, a small model mixes them up
_PROBES, _PROBE_BYTES = 64, 16_384
_CACHE_BYTES = 2e9


def clock_time(seconds: float) -> str:
    """Format `seconds` as h:mm:ss."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def written(stream: Stream, outputs: Iterable[ModelOutput]) -> Iterator[str]:
    """Yield the text of the reply that `outputs` begin, token by token to its end."""
    while step := list(outputs):
        yield from (what.text for what in step if isinstance(what, Token))
        if any(isinstance(what, ReplyEnded) for what in step):
            return
        outputs = stream.write()


def _fingerprint(path: str) -> bytes:
    """Hash a file's size and samples of its content, so that a moved copy keeps its index."""
    size = os.path.getsize(path)
    digest = hashlib.sha256(str(size).encode())
    with open(path, "rb") as file:
        for probe in range(_PROBES + 1):
            file.seek(max(0, size - _PROBE_BYTES) * probe // _PROBES)
            digest.update(file.read(_PROBE_BYTES))
    return digest.digest()


def _prune(folder: Path) -> None:
    """Delete the least recently used indexes in `folder` until the rest fit the cache's limit."""
    with suppress(OSError):  # another process may be pruning too
        room = _CACHE_BYTES
        for path in sorted(folder.glob("*.sqlite"), key=os.path.getmtime, reverse=True):
            room -= path.stat().st_size
            if room < 0:
                path.unlink()


class RecordingIndexer:
    """Captions a recording's key frames, retrieves those that fit a question, and answers it."""

    def __init__(self, stream: Stream, bundle: Bundle, config: MemoryConfig) -> None:
        self._stream, self._config = stream, config
        self._embed = Embedder()
        model = bundle.manifest.files[DECODER].sha256
        self._settings = repr((FORMAT, MODEL, model, config.key_frames, config.caption))

    @contextmanager
    def index(self, clip: Clip, path: Path | None = None) -> Iterator[Index]:
        """Yield the index of `clip`, building or finishing it first if need be.

        It is kept at `path`, or by default in the user's cache.
        """
        settings = self._settings.encode(errors="replace")
        identity = hashlib.sha256(_fingerprint(clip.name) + settings).hexdigest()
        if path is None:
            path = cache_dir() / "indexes" / f"{identity[:32]}.sqlite"
            with suppress(OSError):
                os.utime(path)
            _prune(path.parent)
        with closing(Index.existing(path, identity) or self._skim(clip, path, identity)) as index:
            if waiting := index.uncaptioned():
                with bar(f"Describing {len(waiting)} key frames", len(waiting)) as advance:
                    for t in waiting:
                        self._caption(index, t)
                        advance(1)
            yield index

    def recall(self, index: Index, question: str) -> search.Found:
        """Return the key frames that `question` needs, with their pictures."""
        meaning, count = self._embed([question])[0], self._config.recalled
        found = search.find(question, meaning, *index.captions(), count, index.metadata.video_s)
        return found._replace(moments=[replace(m, jpeg=index.jpeg(m.t)) for m in found.moments])

    def sift(self, found: search.Found, question: str) -> tuple[list[Moment], list[Moment]]:
        """Rerank the candidates. Return all of them, best first, and those to answer from.

        Captions miss much, so the model scores each candidate's picture. A model with a trained
        head cannot be asked to, and keeps the search's order.
        """
        if not found.rivals or len(found.moments) <= _ANSWERED_FROM:
            return found.moments, found.moments
        ranked = found.moments
        if self._stream.own_head is None:
            check = [("shown", f"Does this picture show {search.subject_of(question)}?")]
            odds = {}
            for rank, moment in enumerate(ranked, 1):
                self._stream.reset()
                seen = self._stream.see(moment.decode(), watches=check)
                (chance,) = (what.scores["shown"] for what in seen if isinstance(what, FrameScores))
                odds[moment] = chance / (1 - chance + 1e-6) / rank**_RANK_WEIGHS
            ranked = sorted(ranked, key=lambda moment: -odds[moment])
        return ranked, ranked[:_ANSWERED_FROM]

    def words(self, moments: Sequence[Moment], prompt: str) -> Iterator[str]:
        """Stream the model's reply to `prompt`, after showing it `moments` in time order."""
        return self.about((m.decode() for m in sorted(moments, key=lambda m: m.t)), prompt)

    def about(self, pictures: Iterable[Picture], prompt: str) -> Iterator[str]:
        """Reset the model, show it `pictures`, and stream its reply to `prompt`."""
        self._stream.reset()
        for picture in pictures:
            list(self._stream.see(picture, cue=True, exact=True))
        return written(self._stream, self._stream.ask(prompt))

    def _skim(self, clip: Clip, path: Path, identity: str) -> Index:
        note(f"Picking key frames from {clip.name}; this is done once…")
        began, end, fault = time.perf_counter(), 0.0, ""
        kept, ticker = KeyFrames(self._config.key_frames), Ticker(_LOOKS_HZ)
        try:
            for frame in clip.frames():
                end = frame.t
                if ticker.due(frame.t):
                    kept.offer(frame.t, frame.picture)
        except BadSource as error:
            fault = str(error)
        kept.thin(_FEWEST + int(end / _SECONDS_EACH))
        metadata = IndexMetadata(
            identity, end, len(kept.moments), time.perf_counter() - began, fault
        )
        with locked(path.parent):  # another shard of a benchmark may have got here first
            return Index.existing(path, identity) or Index.create(path, metadata, kept.moments)

    def _caption(self, index: Index, t: float) -> None:
        began = time.perf_counter()
        words = self.words([Moment(t, index.jpeg(t))], self._config.caption)
        text = " ".join("".join(islice(words, _CAPTION_TOKENS)).split())
        index.add_caption(t, text, self._embed(search.passages(text)), time.perf_counter() - began)
