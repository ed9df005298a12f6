"""Text-to-speech with Piper, which runs in a child process."""

import importlib.util
import json
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.child import Child, ChildProcessLost
from edge_agent.config.kiosk import VoiceConfig
from edge_agent.errors import AgentError, InputError, brief
from edge_agent.export import hub

VOICES = "rhasspy/piper-voices"
_NAME = re.compile(r"(([a-z]+)_[A-Z]+)-(\w+)-(x_low|low|medium|high)")
_PATIENCE_S = 30
_AUDIBLE = 0.01
_PAUSE_S = {",": 0.12, ";": 0.2, ":": 0.2, ".": 0.25, "!": 0.25, "?": 0.25}
# Piper reads [[…]] as phonemes, and spells out the marks of Markdown.
_UNSPOKEN = re.compile(r"[\[\]*#_`\x00-\x1f\ud800-\udfff]")


def voice_files(name: str) -> tuple[str, str]:
    """Return the paths of a voice's model and settings in Piper's hub repository."""
    if not (parts := _NAME.fullmatch(name)):
        raise InputError(
            f"{name}: is no voice; set voice.name to one such as en_US-ljspeech-medium, "
            "or to the path of a Piper .onnx file"
        )
    file = f"{parts[2]}/{parts[1]}/{parts[3]}/{parts[4]}/{name}.onnx"
    return file, f"{file}.json"


def find_voice(name: str) -> Path:
    """Return a voice's model file. `name` is a path, or a Piper voice that is downloaded once."""
    if os.path.isfile(name):
        return Path(name)
    files = voice_files(name)
    return hub.cached_or_download(VOICES, files) / files[0]


class Piper:
    """Synthesises speech in a child process, and caches fixed phrases."""

    def __init__(self, config: VoiceConfig, phrases: Iterable[str] = ()) -> None:
        """`phrases` are synthesised now and cached, so that they play without delay."""
        if importlib.util.find_spec("piper") is None:
            raise AgentError('there is no voice; run `pip install "piper-tts>=1.8,<2"`')
        self._path, self._volume = find_voice(config.name), np.float32(config.volume)
        try:
            self.rate = int(
                json.loads(Path(f"{self._path}.json").read_bytes())["audio"]["sample_rate"]
            )
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{self._path}.json: is not a voice's settings ({brief(error)}); "
                "download it with the voice"
            ) from error
        self._child: Child | None = None
        self.prepared: dict[str, Floats] = {}
        self("Ready.")  # the first call loads the voice
        self.prepared = {phrase: self(phrase) for phrase in set(phrases)}

    def __call__(self, text: str) -> Floats:
        """Return `text` as mono samples at `rate`.

        If the child process has died, raise AgentError. The next call starts a new one.
        """
        if (text := text.strip()) in self.prepared:
            return self.prepared[text]
        command = [sys.executable, "-m", "edge_agent.speech.piper_child", str(self._path), "{fd}"]
        child = self._child = self._child or Child(command)
        try:
            child.send(json.dumps(_UNSPOKEN.sub(" ", text)))
            size = int.from_bytes(child.read(4, _PATIENCE_S), "little")
            samples = np.frombuffer(child.read(size, _PATIENCE_S), np.float32)
        except ChildProcessLost as error:
            self.close()
            raise AgentError(
                f"the voice's process failed ({child.last_line[:100] or error}); "
                f"if it goes on failing, download {self._path.name} again"
            ) from error
        return self._trimmed(samples, text)

    def _trimmed(self, samples: Floats, text: str) -> Floats:
        """Trim the silence, apply the volume, and add the pause for the final punctuation mark."""
        loud, margin = np.flatnonzero(np.abs(samples) > _AUDIBLE), self.rate // 100
        if not len(loud):
            return samples[:0]
        pause = round(_PAUSE_S.get(text[-1:], 0) * self.rate)
        return np.pad(
            samples[max(0, loud[0] - margin) : loud[-1] + margin] * self._volume, (0, pause)
        )

    def interrupt(self) -> None:
        """Kill the child process, to end a call that another thread is waiting in."""
        if child := self._child:
            child.kill()

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.close()
