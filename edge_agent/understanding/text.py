"""Turns text into the encoder's tokens, in the same way for fitting and for use."""

import re
import unicodedata
from pathlib import Path

from sentencepiece import SentencePieceProcessor

LONGEST = 96  # tokens
_START, _END, _UNKNOWN = 0, 2, 3
# Typed and transcribed turns differ most in their punctuation, so it is dropped outside numbers.
_PUNCTUATION = re.compile(r"(?<!\d)[.,:]|[.,:](?!\d)|[!?;\"()\[\]{}*_¿¡…“”„«»、。\u2013\u2014]")


def normalised(text: str) -> str:
    """Return `text` in lower case, without punctuation."""
    text = unicodedata.normalize("NFKC", text.encode(errors="ignore").decode())
    return " ".join(_PUNCTUATION.sub(" ", text.lower().replace("\u2019", "'")).split())


class Tokeniser:
    """XLM-RoBERTa's tokeniser. SentencePiece holds it in a tenth of what `tokenizers` takes."""

    def __init__(self, path: Path) -> None:
        self._pieces = SentencePieceProcessor(model_file=str(path))

    def __call__(self, text: str) -> list[int]:
        pieces = self._pieces.encode(normalised(text))[: LONGEST - 2]
        return [_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END]
