"""ViSpeak's computation, with no policy: encode a segment, mix the two streams, decode, score."""

from collections.abc import Sequence

import numpy as np

from edge_agent.arrays import Floats, Picture
from edge_agent.backends.llama_sequence import Output
from edge_agent.models.bundle import TOKENIZER
from edge_agent.models.context import Context
from edge_agent.models.parts import Parts
from edge_agent.models.stream import Pause, no_pause
from edge_agent.models.vision import Vision
from edge_agent.models.vispeak.settings import Settings
from edge_agent.models.vispeak.tokens import Tokens
from edge_agent.timing import Stopwatch

# A reply is due when the head's last few scores add up to more than the threshold.
WINDOW, THRESHOLD = 3, 0.35


class Network:
    """ViSpeak's loaded encoders, mixer, decoder and head, with each stage timed in `time`."""

    def __init__(self, parts: Parts) -> None:
        self.settings = parts.bundle.settings(Settings)
        self.tokens = Tokens(parts.bundle.file(TOKENIZER), self.settings.pad_token)
        self.context = Context(parts.decoder, parts.capacity)
        self.time = Stopwatch()
        self._embed = parts.embed
        fitted = parts.calibration()
        self.threshold = fitted.threshold if fitted else THRESHOLD
        settings = self.settings
        self.vision = Vision(parts, settings.crop, settings.mean, settings.std)
        self._audio = parts.graph("audio") if parts.config.audio_tokens else None
        self._mixer, self._head = (
            parts.graph("mixer"),
            parts.graph(fitted.part if fitted else "head"),
        )
        # Whether one row can stand for a silent agent at every position, at half the work.
        self._broadcasts = self._mixer.input_shapes[0] != self._mixer.input_shapes[1]
        self._separator = parts.embed([self.tokens.segment])
        self.idle = parts.embed([self.tokens.pad])  # the user stream when there is no input

    def frame(self, picture: Picture, *, exact: bool = True, between: Pause = no_pause) -> Floats:
        """Encode `picture` as a segment: its vision tokens and a separator.

        `time` restarts from the encoder's timings, since other work may use it during `between`.
        """
        encoded = self.vision(picture, exact=exact, between=between)
        self.time.restart(encoded.ms)
        return np.concatenate([encoded.tokens, self._separator])

    def sound(self, second: Floats) -> Floats:
        """Encode one second of audio as a segment: its audio tokens and a separator."""
        if self._audio is None:
            raise ValueError("model.audio_tokens is off")
        with self.time("audio"):
            return np.concatenate([self._audio(self.settings.filterbank(second)), self._separator])

    def text(self, text: str) -> Floats:
        """Embed `text` as a segment: its tokens and a separator."""
        return self._embed(self.tokens.text_segment(text))

    def step(self, user: Floats, agent: Sequence[int], wanted: Sequence[int] = (-1,)) -> Output:
        """Mix the `user` vectors with the `agent` tokens, and decode them as one batch.

        Where `agent` is shorter than `user`, it is padded with the silence token.
        """
        with self.time("mixer"):
            one_row = self._broadcasts and not agent
            silence = [self.tokens.pad] * (1 if one_row else len(user) - len(agent))
            mixed = self._mixer(self._embed([*agent, *silence]), user)
        with self.time("decoder"):
            return self.context.extend(mixed, wanted)

    def score(self, hidden: Floats) -> float:
        """Return the informative head's score, from 0 to 1, for one hidden state."""
        with self.time("head"):
            return float(self._head(hidden[None])[0, 0])
