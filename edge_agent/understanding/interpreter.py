"""Reads a visitor's words with the encoder, and lets the operator's examples overrule it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from edge_agent.messages import Embedding, Reading
from edge_agent.understanding.labels import DECLINED
from edge_agent.understanding.lexical import words_of

# For each kind of example: the intent that a turn like it gets, and the cosine that is "like".
# To take a real emergency for harmless costs the most, so that needs nearly the same words.
_KINDS = {
    "emergency": ("emergency", 0.86),
    "staff": ("staff", 0.88),
    "decline": ("declined", 0.88),
    "harmless": ("site", 0.95),
}
_GUARDED = ("emergency", "unsure", "staff", *DECLINED)


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "


class Interpreter:
    def __init__(
        self,
        encode: Callable[[str], Reading],
        examples: Mapping[str, Sequence[str]],
        embed: Callable[[Sequence[str]], Sequence[Embedding]],
    ) -> None:
        self._encode = encode
        self._kinds = [kind for kind, texts in examples.items() for _ in texts]
        texts = [text for own in examples.values() for text in own]
        self._phrases = [_spaced(text) for text in texts]
        self._vectors = np.array([each.sentence for each in embed(texts)], np.float32)

    def __call__(self, text: str) -> Reading:
        reading = self._encode(text)
        if not self._kinds:
            return reading
        alike, said = np.einsum("ed,d->e", self._vectors, reading.embedding.sentence), _spaced(text)
        for index, (kind, phrase) in enumerate(zip(self._kinds, self._phrases, strict=True)):
            # A code word counts anywhere in a turn.
            if kind != "harmless" and phrase.strip() and phrase in said:
                alike[index] = max(alike[index], 0.99)
        kind = self._kinds[int(alike.argmax())]
        intent, least = _KINDS[kind]
        outranked = kind in ("staff", "decline") and reading.chance("emergency") > 0.5
        if alike.max() < least or outranked:
            return reading
        if kind == "harmless" and reading.chance(*_GUARDED) < 0.1:
            return reading
        return replace(reading, intents={intent: 1.0})
