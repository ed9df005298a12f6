"""Writes the configuration and tokenizer files of a ViSpeak-7B with random weights."""

import json
from pathlib import Path

import yaml
from tokenizers import pre_tokenizers

from edge_agent.models.vispeak.configs import AUDIO, VISION
from edge_agent.models.vispeak.tokens import END, RESERVED

_PAD = "<|endoftext|>"
_TOKENS = 151_665
_MAIN = {
    "model_type": "vispeak-Qwen2",
    "hidden_size": 3584,
    "intermediate_size": 18_944,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
    "vocab_size": 152_064,
    "rms_norm_eps": 1e-6,
    "rope_theta": 1e6,
    "mm_projector_type": "mlp2x_gelu",
    "pooling_size": 2,
    "combination": "adaptive_combine",
}
_TOWER = {
    "hidden_size": 1024,
    "intermediate_size": 4096,
    "num_hidden_layers": 24,
    "num_attention_heads": 16,
    "image_size": 448,
    "patch_size": 14,
    "qkv_bias": True,
    "qk_normalization": False,
    "norm_type": "layer_norm",
}
_PREPROCESSOR = {
    "size": 448,
    "crop_size": 448,
    "image_mean": [0.485, 0.456, 0.406],
    "image_std": [0.229, 0.224, 0.225],
}
_BLOCK = {
    "attention-dim": 1024,
    "attention-heads": 16,
    "linear-units": 4096,
    "num-blocks": 24,
    "pos-enc-class": "rel-enc",
}
_TRAINING = {
    "encoder_conf": {
        "overview_conf": {"encoder-layer-config": "subsampling-transformer"},
        "para_conf": {"transformer": {f"transformer-{key}": n for key, n in _BLOCK.items()}},
    },
    "model_conf": {"norm": "layer", "activation_func": "gelu"},
    "dataset_conf": {
        "fbank_conf": {"num_mel_bins": 80, "frame_length": 25, "frame_shift": 10, "dither": 1.0}
    },
}


def _vocabulary(tokens: int) -> tuple[list[str], list[str]]:
    """Return a BPE vocabulary of bytes, reserved strings and filler words, and its merges."""
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False).pre_tokenize_str
    entries = dict.fromkeys(sorted(pre_tokenizers.ByteLevel.alphabet()))
    merges: dict[str, None] = {}
    for text in RESERVED:
        word = to_bytes(text)[0][0]
        for end in range(1, len(word)):
            entries[word[: end + 1]] = merges[f"{word[:end]} {word[end]}"] = None
    filler = [f"Ġw{number}" for number in range(tokens - len(entries) - 2)]
    return [*entries, *filler], list(merges)


def write_7b(folder: Path, tokens: int | None = None) -> None:
    """Write ViSpeak-7B's configuration files and a made-up tokenizer into `folder`."""
    entries, merges = _vocabulary(tokens or _TOKENS)
    files = {
        "config.json": json.dumps(_MAIN),
        "vocab.json": json.dumps({entry: index for index, entry in enumerate(entries)}),
        "merges.txt": "\n".join(merges) + "\n",
        "added_tokens.json": json.dumps({_PAD: len(entries), END: len(entries) + 1}),
        "tokenizer_config.json": json.dumps({"pad_token": _PAD}),
        f"{VISION.folder}/config.json": json.dumps(_TOWER),
        f"{VISION.folder}/preprocessor_config.json": json.dumps(_PREPROCESSOR),
        f"{AUDIO.folder}/train.yaml": yaml.safe_dump(_TRAINING),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
