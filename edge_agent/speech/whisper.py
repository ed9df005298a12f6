"""Speech-to-text with Whisper, on ONNX Runtime."""

import os
import re
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from edge_agent.arrays import Array, Floats
from edge_agent.backends import onnx
from edge_agent.config.kiosk import HearingConfig
from edge_agent.errors import InputError
from edge_agent.export import hub
from edge_agent.files import cache_dir, locked
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.speech.whisper_export import (
    CHECKPOINT_FILES,
    FORMAT,
    MANIFEST,
    Manifest,
    export_whisper,
)

LONGEST_S = 28
_WINDOW, _HOP = 400, 160
# Whisper was trained on 30 s at a time. A question with some silence after it is transcribed as
# well, in a fraction of the time. With too little silence the model repeats itself, and is then
# given the whole window.
_SHORTEST_S, _TAIL_S, _WHOLE_S = 8, 3, 30
_TOKENS_A_SECOND = 8
_NO_SPEECH, _LEAST_LOG_CHANCE = 0.6, -1.0
_HEAD_START = 2.0  # in logits, for the kiosk's own language: an accent is not another language
_NOISES = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*|♪")


@cache
def _mel_filters(count: int) -> Array:
    """Return `count` mel filters on Slaney's scale: linear up to 1 kHz, and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, count + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    rows = [np.interp(hertz, row, [0, 2 / (row[2] - row[0]), 0]) for row in corners]
    return np.array(rows, np.float32)


def log_mel(samples: Floats, bins: int, seconds: int) -> Floats:
    """Return the log-mel spectrogram as 1 x bins x frames, padded with silence to `seconds`."""
    padded = np.pad(np.pad(samples, (0, _WINDOW)), _WINDOW // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::_HOP]
    power = (np.abs(np.fft.rfft(frames * np.hanning(_WINDOW + 1)[:-1])) ** 2).astype(np.float32)
    energy = np.zeros((bins, seconds * SAMPLE_RATE // _HOP), np.float32)
    # Not a matrix product: that would wake BLAS's threads, which spin against the model's.
    energy[:, : len(power)] = np.einsum("mf,tf->mt", _mel_filters(bins), power)
    level = np.log10(np.maximum(energy, 1e-10))
    return np.asarray((np.maximum(level, level.max() - 8)[None] + 4) / 4, np.float32)


def exported(folder: Path) -> Manifest | None:
    """Return the manifest of the export in `folder`, or None unless it is whole and current."""
    with suppress(OSError, ValueError):
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        sizes = {name: (folder / name).stat().st_size for name in manifest.sizes}
        if manifest.format == FORMAT and sizes == manifest.sizes:
            return manifest
    return None


def _is_folder(name: str) -> bool:
    return os.path.exists(name) or not hub.is_hub_name(name)


def folder_of(name: str) -> Path:
    """Return the cache folder for the export of the Whisper checkpoint `name`."""
    key = os.path.abspath(name).strip("/") if _is_folder(name) else name
    return cache_dir() / "recognisers" / key.replace("/", "--")


def prepare(name: str) -> tuple[Path, Manifest]:
    """Return the folder and manifest of a Whisper model, exporting it to the cache on first use.

    `name` is a hub name or a checkpoint's folder.
    """
    folder = folder_of(name)
    while (manifest := exported(folder)) is None:
        source = Path(name) if _is_folder(name) else hub.cached_or_download(name, CHECKPOINT_FILES)
        with locked(folder.parent):
            if exported(folder) is None:  # another process may have made it while we waited
                export_whisper(source, folder)
    return folder, manifest


class Transcriber:
    """Transcribes one utterance at a time, with greedy decoding."""

    def __init__(self, config: HearingConfig, threads: int = 1) -> None:
        folder, manifest = prepare(config.model)
        self._shape, self._rules = manifest.shape, manifest.generation
        self._languages, self._head_start = self._language_tokens(config)
        on_gpu = config.device == "cuda" or (config.device == "auto" and onnx.has_cuda())
        name, device = ("encoder.onnx", "cuda") if on_gpu else ("encoder.int8.onnx", "cpu")
        self._encoder = onnx.OnnxModel(folder / name, device, threads)
        # A decoder step is too small to be worth the copies to a GPU and back.
        self._decoder = onnx.OnnxModel(folder / "decoder.onnx", "cpu", threads)
        self._tokens = np.load(folder / "tokens.npy", mmap_mode="r")
        self._positions = np.load(folder / "positions.npy")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.backend = self._encoder.backend

    def _language_tokens(self, config: HearingConfig) -> tuple[list[int], float]:
        """Return the languages to listen for, and by how much the first is favoured."""
        known, language = self._rules.lang_to_id, re.split("[-_]", config.language.lower())[0]
        if language == "auto" or (language == "en" and not known):
            return list(known.values()), 0.0
        codes = dict.fromkeys((language, *map(str.lower, config.other_languages)))
        if unknown := [code for code in codes if f"<|{code}|>" not in known]:
            key, auto = (
                ("language", ", or to auto") if unknown[0] == language else ("other_languages", "")
            )
            raise InputError(
                f"{config.model}: does not know the language {unknown[0]!r}; "
                f"set hearing.{key} to a code such as en or de{auto}"
            )
        return [known[f"<|{code}|>"] for code in codes], _HEAD_START

    def __call__(self, samples: Floats) -> str:
        """Transcribe the last `LONGEST_S` seconds of 16 kHz mono audio. Return "" if no words."""
        samples = samples[-LONGEST_S * SAMPLE_RATE :]
        if (peak := float(np.abs(samples).max(initial=0))) < 1e-4:
            return ""
        samples = samples * np.float32(0.5 / peak)
        length = len(samples) / SAMPLE_RATE
        text = self._transcribe(samples, min(max(round(length) + _TAIL_S, _SHORTEST_S), _WHOLE_S))
        if text is None:
            text = self._transcribe(samples, _WHOLE_S) or ""
        text = " ".join(_NOISES.sub(" ", text).split())
        return text if any(map(str.isalnum, text)) else ""

    def _transcribe(self, samples: Floats, seconds: int) -> str | None:
        """Decode in a window of `seconds`. Return None if the model repeats or does not finish."""
        rules, heads = self._rules, self._shape.decoder_attention_heads
        heard = self._encoder.run(log_mel(samples, self._shape.num_mel_bins, seconds))
        past = [np.zeros((heads, 0, self._shape.d_model // heads), np.float32)] * len(heard)

        def step(token: int) -> Floats:
            vector = self._tokens[token] + self._positions[past[0].shape[1]]
            logits, *past[:] = self._decoder.run(vector[None], *heard, *past)
            return np.asarray(logits[0])

        logits = step(rules.decoder_start_token_id)
        # The token for "no speech" is the one before that for "no timestamps".
        silent = np.exp(_log_chance(logits, rules.no_timestamps_token_id - 1)) > _NO_SPEECH
        if self._languages:
            scores = logits[self._languages]
            scores[0] += self._head_start
            step(self._languages[int(scores.argmax())])
            step(rules.task_to_id["transcribe"])
        token, written, chances = rules.no_timestamps_token_id, list[int](), []
        most = min(12 + _TOKENS_A_SECOND * len(samples) // SAMPLE_RATE, len(self._positions) - 5)
        while len(written) < most:
            logits = step(token)
            logits[rules.suppress_tokens + ([] if written else rules.begin_suppress_tokens)] = -1e9
            logits = logits[: rules.eos_token_id + 1]  # all that follow are control tokens
            token = int(logits.argmax())
            chances.append(_log_chance(logits, token))
            if token == rules.eos_token_id:
                text = str(self._tokenizer.decode(written))
                if silent and np.mean(chances) < _LEAST_LOG_CHANCE:
                    return ""
                return None if _repeats(text) else text
            written.append(token)
        return None


def _log_chance(logits: Floats, token: int) -> float:
    top = logits.max()
    return float(logits[token] - top - np.log(np.exp(logits - top).sum()))


def _repeats(text: str) -> bool:
    return len(text.encode()) > 2.4 * len(zlib.compress(text.encode()))
