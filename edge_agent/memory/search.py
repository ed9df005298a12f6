"""Picks the key frames that a question needs: by meaning and words, by time, or evenly spread."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import snowballstemmer

from edge_agent.arrays import Array, Floats
from edge_agent.memory.keyframes import Moment

_WORDS_WEIGH = 0.4  # the weight of word overlap, against the embeddings' cosine similarity
# A caption like many others is near every question, and would crowd out the one that matters.
_COMMONNESS_WEIGHS, _NEIGHBOURS = 0.75, 10
_APART_S = 2.0  # frames within this many seconds of a better one show the same thing
_EMPTY = re.compile(
    r"\b(a|an|the|of|in|on|at|to|with|and|or|for|that|this|there|it|its|is|are|was|were|be|has|have|"
    r"do|does|did|what|which|who|when|where|how|many|colou?r|video|recording|clip|scene|image|"
    r"picture|shows?|shown|seen?|appears?|i|me|my|you|your|their|his|her|s)\b"
)
_IT = "(the|this) (video|recording|film|clip)"
_WHOLE = re.compile(
    r"\b(summar\w+|overview|overall|genre|theme|topic|main(ly)? (content|background|setting)s?|"
    rf"(video|recording|film|clip) (is )?about|what happens in {_IT}\W*$)",
    re.I,
)
_SEVERAL = re.compile(r"\b(how (many times|often)|occurrences|order|sequence|before|after)\b", re.I)
_CLOCK = re.compile(r"\b(?:at|around|near) (?:(\d{1,3}):)?(\d{1,3}):([0-5]\d)\b", re.I)
_EDGE = re.compile(
    rf"\b(?:at|in) the (?:very )?(start|beginning|end)\b(?! of (?!{_IT}))",
    re.I,
)


class Found(NamedTuple):
    """The key frames retrieved for a question."""

    moments: list[Moment]
    # True if they are candidates for one frame, best first; False if all are needed.
    rivals: bool = False


def subject_of(question: str) -> str:
    """Return `question` without its opening words: "Where is the dog?" gives "the dog"."""
    found = re.search(r"\b(the|a|an)\b.*", question, re.S)
    return (found[0] if found else question).rstrip("?. ")


def stems(text: str) -> set[str]:
    """Return the stems of the words in `text`, without stop words."""
    words = re.findall(r"\w+", _EMPTY.sub(" ", text.lower()))
    return set(snowballstemmer.stemmer("english").stemWords(words))


def passages(caption: str) -> list[str]:
    """Return the caption and each of its sentences, since most questions are about one detail."""
    sentences = [part for part in re.split(r"(?<=[.!?])\s+", caption.strip()) if part]
    return [caption, *sentences] if len(sentences) > 1 else [caption]


def word_scores(question: str, texts: Sequence[str]) -> Array:
    """Return the share of the question's words that each text has. Rare words count most."""
    asked, held = stems(question), [stems(text) for text in texts]
    counts = Counter(word for words in held for word in words & asked)
    weights = {word: math.log((len(texts) + 1) / (counts[word] + 0.5)) for word in asked}
    total = sum(weights.values()) or 1
    return np.array([sum(weights[word] for word in words & asked) / total for words in held])


def _named_time(question: str, length_s: float) -> float | None:
    if clock := _CLOCK.search(question):
        return int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + int(clock[3])
    if edge := _EDGE.search(question):
        return length_s if edge[1].lower() == "end" else 0
    return None


def spread(moments: Sequence[Moment], count: int) -> list[Moment]:
    """Split `moments` into `count` runs, and return the longest-seen key frame of each."""
    parts = np.array_split(np.arange(len(moments)), min(count, len(moments)))
    return [max((moments[index] for index in part), key=lambda m: m.dwell) for part in parts]


def nearest(moments: Sequence[Moment], t: float) -> Moment:
    """Return the key frame whose time spans come nearest to `t`."""
    return min(moments, key=lambda m: min(max(start - t, t - end, 0) for start, end in m.spans))


def best(moments: Sequence[Moment], scores: Array, count: int) -> list[Moment]:
    """Return up to `count` key frames with the highest scores, no two of them close in time."""
    chosen: list[Moment] = []
    for index in np.argsort(-scores, kind="stable"):
        if len(chosen) == count:
            break
        if all(abs(moments[index].t - other.t) >= _APART_S for other in chosen):
            chosen.append(moments[index])
    return chosen


def _commonness(wholes: Floats) -> Array:
    """Return each caption's mean similarity to its nearest neighbours."""
    # Not a matrix product: that would wake BLAS's threads, which spin against the model's.
    alike = np.sort(np.einsum("ik,jk->ij", wholes, wholes), axis=1)[:, -_NEIGHBOURS - 1 : -1]
    return np.asarray(alike.sum(axis=1) / _NEIGHBOURS)


def find(
    question: str,
    meaning: Floats,
    moments: Sequence[Moment],
    vectors: Sequence[Floats],
    count: int,
    length_s: float,
) -> Found:
    """Return the key frames for `question`, in a recording of `length_s` seconds.

    `meaning` is the question's embedding, and `vectors` are those of each moment's passages.
    """
    if (t := _named_time(question, length_s)) is not None and t <= length_s:
        return Found([nearest(moments, t)])
    if _WHOLE.search(question):
        return Found(spread(moments, 2 * count))
    alike = np.array([(rows[0] @ meaning + (rows @ meaning).max()) / 2 for rows in vectors])
    words = word_scores(question, [moment.text for moment in moments])
    common = _commonness(np.array([rows[0] for rows in vectors]))
    scores = alike + _WORDS_WEIGH * words - _COMMONNESS_WEIGHS * common
    return Found(best(moments, scores, count), rivals=not _SEVERAL.search(question))
