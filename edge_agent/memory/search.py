"""Picks the few moments that a question needs: by meaning and words, by time, or from all over."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from edge_agent.arrays import Array, Floats
from edge_agent.memory.keyframes import Moment

_WORDS_WEIGH = 0.5  # against the cosine of the meanings
_MARGIN = 0.15  # a frame this far behind the best would only distract the model
_APART_S = 2.0  # frames nearer than this to a better one show the same thing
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
_CLOCK = re.compile(r"\b(?:at|around|near) (?:(\d{1,3}):)?(\d{1,3}):([0-5]\d)\b", re.I)
_EDGE = re.compile(
    rf"\b(?:at|in) the (?:very )?(start|beginning|end)\b(?! of (?!{_IT}))",
    re.I,
)


def stems(text: str) -> set[str]:
    words = re.findall(r"\w+", _EMPTY.sub(" ", text.lower()))
    return {re.sub(r"(?<=\w{3})(ing|ed|es|s|e)$", "", word) for word in words}


def passages(caption: str) -> list[str]:
    """The caption and each of its sentences, since a question is mostly about one detail."""
    sentences = [part for part in re.split(r"(?<=[.!?])\s+", caption.strip()) if part]
    return [caption, *sentences] if len(sentences) > 1 else [caption]


def word_scores(question: str, texts: Sequence[str]) -> Array:
    """The share of the question's words that each text has. Rare words count most."""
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
    """From each of `count` stretches, the frame that stands for the most."""
    parts = np.array_split(np.arange(len(moments)), min(count, len(moments)))
    return [max((moments[index] for index in part), key=lambda m: m.dwell) for part in parts]


def nearest(moments: Sequence[Moment], t: float) -> Moment:
    return min(moments, key=lambda m: min(max(start - t, t - end, 0) for start, end in m.spans))


def best(moments: Sequence[Moment], scores: Array, count: int) -> list[Moment]:
    chosen: list[Moment] = []
    for index in np.argsort(-scores, kind="stable"):
        if len(chosen) == count or scores[index] < scores.max() - _MARGIN:
            break
        if all(abs(moments[index].t - other.t) >= _APART_S for other in chosen):
            chosen.append(moments[index])
    return chosen


def find(
    question: str,
    meaning: Floats,
    moments: Sequence[Moment],
    vectors: Sequence[Floats],
    count: int,
    length_s: float,
) -> list[Moment]:
    """The best first. `vectors` are the meanings of each moment's passages."""
    if (t := _named_time(question, length_s)) is not None and t <= length_s:
        return [nearest(moments, t)]
    if _WHOLE.search(question):
        return spread(moments, 2 * count)
    alike = np.array([(rows[0] @ meaning + (rows @ meaning).max()) / 2 for rows in vectors])
    words = word_scores(question, [moment.text for moment in moments])
    return best(moments, alike + _WORDS_WEIGH * words, count)
