"""Synthesises clauses and plays them in order, without making the agent wait."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import Protocol

from edge_agent.arrays import Floats
from edge_agent.errors import describe_fault
from edge_agent.speech.playout import Speaker
from edge_agent.timing import Stages

_Queued = Callable[[float | None], None]


class Synthesiser(Protocol):
    """Turns text into mono samples at `rate`."""

    rate: int
    prepared: dict[str, Floats]  # phrases that were synthesised at start-up

    def __call__(self, text: str) -> Floats: ...


class SpeechOutput:
    """Runs text-to-speech on a thread pool, and queues the audio on a loudspeaker."""

    def __init__(
        self,
        synthesisers: Mapping[str, Synthesiser],
        speaker: Speaker,
        pool: Executor,
        post: Callable[[Callable[[], None]], None],
        fault: Callable[[str], None],
        stages: Stages,
    ) -> None:
        """`synthesisers` are by language, with the kiosk's own under "".

        Synthesis runs on `pool`. `post` schedules a call on the agent's thread.
        """
        self._synthesisers, self._speaker = synthesisers, speaker
        self._pool, self._post, self._fault, self._stages = pool, post, fault, stages
        self._hushed = 0  # counts calls to `hush`, so that a clause from before one can be dropped
        self._coming = 0

    def say(self, text: str, queued: _Queued, language: str = "") -> None:
        """Queue `text` for playback. `queued` gets its length in seconds, or None on failure."""
        self._coming += 1
        voice = self._synthesisers.get(language, self._synthesisers[""])
        if self._coming == 1 and text.strip() in voice.prepared:
            self._play(self._hushed, voice.prepared[text.strip()], voice.rate, queued)
        else:
            self._pool.submit(self._make, self._hushed, voice, text, queued)

    def hush(self) -> None:
        """Stop playback, and drop the clauses that are still being synthesised."""
        self._hushed, self._coming = self._hushed + 1, 0
        self._speaker.hush()

    def _make(self, hushed: int, voice: Synthesiser, text: str, queued: _Queued) -> None:
        samples, start = None, time.perf_counter()
        for _ in range(2):  # a synthesiser process that has died is restarted by the next call
            if samples is None and hushed == self._hushed:
                try:
                    samples = voice(text)
                    self._stages.add("voice", (time.perf_counter() - start) * 1000)
                except Exception as error:  # the pool would swallow it, and the reply never end
                    self._post(partial(self._fault, describe_fault(error)))
        self._post(partial(self._play, hushed, samples, voice.rate, queued))

    def _play(self, hushed: int, samples: Floats | None, rate: int, queued: _Queued) -> None:
        if hushed == self._hushed:
            self._coming -= 1
            if samples is not None:
                self._speaker.play(samples, rate)
            queued(None if samples is None else len(samples) / rate)
