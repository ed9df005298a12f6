"""What a frame of a stream costs, and how far it is from that frame's whole encoding."""

import os
import pickle
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.common import Target
from benchmarks.footage import Footage, each_second
from benchmarks.peer import QUESTION, Peer
from benchmarks.release import COMMIT
from edge_agent.arrays import Picture, cosines
from edge_agent.config import Config, ModelConfig
from edge_agent.export import patterns
from edge_agent.messages import Frame, Token
from edge_agent.models.bundle import Bundle
from edge_agent.models.load import open_model
from edge_agent.models.smolvlm.stream import SmolStream
from edge_agent.observer.observer import WatchObserver
from edge_agent.observer.watches import WatchTrigger, watches_in_use

_QUESTIONS = (QUESTION, "What colour is the person's top?", "Is the person standing?")
_FRAMES = 10  # at most, of each stream
_SETTLE_S = 0.3  # lets PyTorch's idle threads stop spinning before the next side starts

_Readings = dict[str, list[float]]


class _Sides:
    def __init__(self, bundle: Bundle, checkpoint: str, child: subprocess.Popen[bytes]) -> None:
        config = ModelConfig(encoder_device="cpu", decoder_device="cpu")
        stream = open_model(bundle, config).stream
        assert isinstance(stream, SmolStream)
        self._stream, self._peer, self._child = stream, Peer(checkpoint), child
        self._peer.run(patterns.picture(0), QUESTION)  # its first call takes twice as long

    def _release(self, picture: Picture, *, first: bool) -> Any:
        assert self._child.stdin and self._child.stdout
        pickle.dump((picture, first, _QUESTIONS), self._child.stdin)
        self._child.stdin.flush()
        return pickle.load(self._child.stdout)

    def _first_word(self, question: str) -> str:
        first = next(self._stream.ask(question))
        self._stream.forget(keep_scene=True)
        return first.text.strip() if isinstance(first, Token) else ""

    def play(self, pictures: Sequence[Picture]) -> _Readings:
        """One reading of each kind for each frame, but of Transformers for the stream."""
        read: _Readings = defaultdict(list)
        stream, whole = self._stream, []
        stream.reset()
        observer = WatchObserver(stream, WatchTrigger(watches_in_use(Config(), gated=True), {}))
        for index, picture in enumerate(pictures):
            seconds, tokens, score, words = self._release(picture, first=not index)
            whole.append((tokens, words))
            start = time.process_time()
            found = observer.observe(Frame(index, picture.view))
            read["processor"].append(time.process_time() - start)
            read["release"].append(seconds)
            read["score"].append(abs(found.scores["fall"] - score))
        stream.reset()
        for picture, (tokens, words) in zip(pictures, whole, strict=True):
            start = time.perf_counter()
            encoded = stream.vision(picture)
            list(stream.see(picture))
            ours = [self._first_word(QUESTION)]
            read["answer"].append(time.perf_counter() - start)
            ours += map(self._first_word, _QUESTIONS[1:])
            read["share"].append(encoded.share)
            read["cosine"].append(float(cosines(encoded.tokens, tokens).mean()))
            read["same"].append(fmean(a == b for a, b in zip(ours, words, strict=True)))
        start = time.perf_counter()
        self._peer.run(pictures[-1], QUESTION)
        read["peer"] = [time.perf_counter() - start] * len(pictures)
        time.sleep(_SETTLE_S)
        return read


def _means(streams: Sequence[_Readings], frames: slice) -> dict[str, float]:
    """Each stream counts once, however long it is."""
    return {kind: fmean(fmean(read[kind][frames]) for read in streams) for kind in streams[0]}


def _line(name: str, mean: dict[str, float]) -> str:
    return (
        f"{name}: {mean['share']:.0%} of patches; frame and question {mean['answer']:.2f} s "
        f"against {mean['peer']:.2f} ({mean['peer'] / mean['answer']:.1f} times); processor "
        f"{mean['processor']:.2f} s against {mean['release']:.2f} "
        f"({mean['release'] / mean['processor']:.1f} times); cosine {mean['cosine']:.3f}; "
        f"same first token {mean['same']:.0%}"
    )


def against_whole_frames(
    bundle: Bundle, checkpoint: str, footage: Footage, release: Path, count: int
) -> list[Target]:
    script = Path(__file__).with_name("release_frames.py")
    with subprocess.Popen(
        [sys.executable, script, bundle.folder],
        env=os.environ | {"PYTHONPATH": str(release)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as child:
        sides, played = _Sides(bundle, checkpoint, child), {}
        fixed, moving = footage.streams(count), footage.streams(2, hand_held=True)
        for clip in (*fixed, *moving):
            played[clip] = sides.play(each_second(clip, _FRAMES))
            print(_line(clip.stem, _means([played[clip]], np.s_[1:])), flush=True)
        child.communicate(pickle.dumps(None))
    streams = [played[clip] for clip in fixed]
    mean, frames = _means(streams, np.s_[1:]), [c for read in streams for c in read["cosine"][1:]]
    beside = [
        _line(f"{len(fixed)} fixed cameras, {len(frames)} frames", mean),
        _line("their cold first frames", _means(streams, np.s_[:1])),
        _line("hand-held", _means([played[clip] for clip in moving], np.s_[1:])),
    ]
    errors = [error for read in streams for error in read["score"][1:]]
    spread = (
        f"the least of any frame {min(frames):.3f}, the 5th percentile "
        f"{np.percentile(frames, 5):.3f}; the fall score differs by {fmean(errors):.3f} in the "
        f"mean and {max(errors):.2f} at most"
    )
    faster, cheaper = mean["peer"] / mean["answer"], mean["release"] / mean["processor"]
    return [
        Target(
            "a frame of a stream and a question, times as fast as Transformers",
            round(faster, 2),
            at_least=5,
            beside="\n".join(beside),
        ),
        Target(f"a frame's processor time, times less than {COMMIT}", round(cheaper, 2), 2.5),
        Target("vision tokens' mean cosine", round(mean["cosine"], 4), 0.97, beside=spread),
        Target("answers with the same first token", round(mean["same"], 3), at_least=0.95),
    ]
