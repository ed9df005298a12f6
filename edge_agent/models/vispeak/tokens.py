"""The tokens that give ViSpeak's streams their structure, and the prompts that it knows."""

import json
from pathlib import Path

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from edge_agent.errors import InputError, brief
from edge_agent.export.checkpoint import read_json, require_real_file
from edge_agent.models.bundle import TOKENIZER
from edge_agent.models.text import Vocabulary

END = "<|im_end|>"
SEGMENT = ">Note"
TO_TEXT, TO_AUDIO, TO_SIGHT = "☜", "☞", "☟"  # each starts a reply
RESERVED = (SEGMENT, TO_TEXT, TO_AUDIO, TO_SIGHT)

# These are inputs that the weights expect to the letter.
SYSTEM_PROMPTS = {
    "vispeak": (
        "You are an AI robot and now processing online videos. You should be aware of anomaly "
        "events, fun things, and users actions and gestures to provide in-time interaction with "
        "users and necessary assistance effectively."
    ),
    "online": (
        "You are an AI robot and now processing online videos. Users will ask any questions at any "
        "time and you should first determine when to answer the questions and then answer the "
        "questions based on what you have seen."
    ),
    "video": (
        "You are an AI robot and now processing offline data. You should first read all input "
        "information and then answer questions. Please note that you are seeing the video, not "
        "the image."
    ),
}
_QWEN2_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


class Tokens:
    """ViSpeak's vocabulary, and the ids of its control tokens."""

    def __init__(self, path: Path, pad_token: str, definition: bytes | None = None) -> None:
        self.vocabulary = Vocabulary(path, definition, reserved=RESERVED)
        token = self.vocabulary.token
        self.pad, self.end, self.segment = token(pad_token), token(END), token(SEGMENT)
        self.to_text, self.to_sight = token(TO_TEXT), token(TO_SIGHT)
        self.markers = (self.to_text, token(TO_AUDIO), self.to_sight)
        # The tokens with which the model was trained to end an interrupted reply.
        self.broken_off = [self.to_sight, *self.vocabulary.trusted("Stop!"), self.end]

    def text_segment(self, text: str) -> list[int]:
        """Encode `text`, and append the segment separator."""
        return [*self.vocabulary.encode(text), self.segment]


def pad_token(folder: Path) -> str:
    """Return the checkpoint's pad token, which stands for silence in either stream."""
    path = folder / "tokenizer_config.json"
    token = read_json(path).get("pad_token")
    token = token.get("content") if isinstance(token, dict) else token
    if not isinstance(token, str) or token == END:
        raise InputError(
            f"{path}: pad_token should name the token of silence, which is not {END}; "
            "use the file that came with the checkpoint"
        )
    return token


def tokenizer_definition(folder: Path) -> bytes:
    """Return the content of tokenizer.json, or build it from a slow Qwen2 tokenizer's files."""
    if (folder / TOKENIZER).exists() or not (folder / "vocab.json").exists():
        require_real_file(folder / TOKENIZER)
        return (folder / TOKENIZER).read_bytes()
    require_real_file(folder / "merges.txt")
    added = read_json(folder / "added_tokens.json")
    try:
        model = models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt"))
    except Exception as error:  # tokenizers raises the bare base class
        raise InputError(
            f"{folder}: vocab.json and merges.txt make no tokenizer ({brief(error)}); "
            "download the checkpoint again"
        ) from error
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_QWEN2_WORDS), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(sorted(added, key=added.__getitem__))
    definition = json.loads(tokenizer.to_str())
    for token in definition["added_tokens"]:
        token["id"] = added[token["content"]]
    return json.dumps(definition).encode()
