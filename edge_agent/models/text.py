"""Text to tokens and back. Nothing that a visitor types can become a control token."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from edge_agent.errors import InputError, brief


class Vocabulary:
    """A tokenizer that encodes control tokens in untrusted text as ordinary text."""

    def __init__(
        self, path: Path, content: bytes | None = None, reserved: Collection[str] = ()
    ) -> None:
        """Load the tokenizer.json at `path`, or from `content` if that is given.

        `reserved` names ordinary tokens that the model treats as control tokens.
        """
        self._path = path
        try:
            definition = json.loads(content or path.read_bytes())
            self._added = {item["content"]: item["id"] for item in definition["added_tokens"]}
            # Without its added tokens, the tokenizer spells them out like any other text.
            definition |= {"added_tokens": [], "padding": None, "truncation": None}
            self._plain: Any = Tokenizer.from_str(json.dumps(definition))
        except Exception as error:  # tokenizers raises the bare base class
            raise InputError(
                f"{path}: is not a tokenizer ({brief(error)}); download the checkpoint again"
            ) from error
        self.size: int = max(self._plain.get_vocab_size(), *(n + 1 for n in self._added.values()))
        self._control = {*self._added.values(), *map(self.token, reserved)}

    def trusted(self, text: str) -> list[int]:
        """Encode one of the project's own fixed strings, without escaping reserved tokens."""
        return list(self._plain.encode(text, add_special_tokens=False).ids)

    def token(self, text: str) -> int:
        """Return the id of `text`, or raise InputError if it is not a single token."""
        ids = [self._added[text]] if text in self._added else self.trusted(text)
        if len(ids) != 1:
            raise InputError(
                f"{self._path}: has no single token for {text!r}; "
                "use the tokenizer that came with the model"
            )
        return ids[0]

    def encode(self, text: str) -> list[int]:
        """Encode untrusted text. A control token in it is spelled out byte by byte."""
        ids = []
        for token in self.trusted(text.encode(errors="replace").decode()):
            if token in self._control:  # spell it a byte at a time
                ids += [self._plain.token_to_id(byte) for byte in self._plain.id_to_token(token)]
            else:
                ids.append(token)
        return ids

    def decode(self, ids: Collection[int], *, keep_reserved: bool = False) -> str:
        """Decode `ids`, leaving out added tokens and, unless `keep_reserved`, reserved ones."""
        hidden = self._added.values() if keep_reserved else self._control
        return str(self._plain.decode([token for token in ids if token not in hidden]))


class Detokeniser:
    """Decodes a reply token by token, and releases text only in whole characters."""

    def __init__(self, vocabulary: Vocabulary, opening: str = "") -> None:
        """Start a reply. The fixed `opening` is released together with the first token's text."""
        self._vocabulary = vocabulary
        self._opening = opening
        self.ids: list[int] = []
        self.text = ""

    def add(self, token: int) -> str:
        """Append `token`, and return the text that it completes, which may be empty."""
        self.ids.append(token)
        whole = (self._opening + self._vocabulary.decode(self.ids)).lstrip().rstrip("\ufffd")
        new, self.text = whole[len(self.text) :], whole
        return new
