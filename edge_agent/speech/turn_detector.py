"""Detects a visitor's turns in audio: when one begins, what is said, and when it ends."""

import re
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import dataclass

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.config.kiosk import HearingConfig
from edge_agent.messages import Listening, Speech
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.speech.blocks import Blocks
from edge_agent.speech.vad import WINDOW, VoiceActivity

LONGEST_TURN_S = 25.0
_WINDOW_S = WINDOW / SAMPLE_RATE
_STARTS, _GOES_ON = 0.5, 0.35  # speech probabilities that start and continue a turn
_LEAD_IN = 10  # windows of audio that are kept from before the first voiced one
_SHORTEST_S = 0.15
# Seconds of silence after which transcription starts, ahead of the turn's end.
_GUESS_AFTER_S = 0.25
_PEEK_S = 0.5  # seconds of speech over the agent's voice, between checks for an interruption
_GAP_S = 1.0
DEADLINE_S = 20.0  # the transcriber's time limit, after which a turn ends with no words
# Endings of an unfinished sentence. In languages other than English, only punctuation counts.
_UNFINISHED = re.compile(
    r"(\.\.\.|…|[,-]|\b(the|a|an|and|or|but|my|your|if|because|um|uh|er)\W*"
    r"|\b(to|of|for|with|about|is|are|where|when|whether|me|know|nearest|wondering"
    r"|i|we|he|she|they)[^\w?]*)$",
    re.I,
)


@dataclass
class _Turn:
    began: float
    ended: float
    windows: list[Floats]
    voiced_s: float = 0.0
    wanted: bool = False
    text: str = ""
    ms: float = 0.0
    read_s: float = 0.0  # how much of `voiced_s` has been transcribed into `text`
    job: tuple[float, "Future[tuple[str, float]]"] | None = None
    asked_at: float = 0.0  # when the job was submitted


class InlineExecutor(Executor):
    """Runs each job at once on the caller's thread, for replays in video time."""

    def submit(self, work, /, *arguments, **keys):  # type: ignore[no-untyped-def]
        future = Future[object]()
        future.set_result(work(*arguments, **keys))
        return future


class TurnDetector:
    """Splits audio into turns by voice activity, and transcribes them.

    A turn ends after `end_s` of silence, or after `pause_s` if its text looks unfinished.
    """

    def __init__(
        self, config: HearingConfig, recognise: Callable[[Floats], str] | None, pool: Executor
    ) -> None:
        """`recognise` is speech-to-text, and runs on `pool`. Without it, turns have no text."""
        self._config, self._recognise, self._pool = config, recognise, pool
        self._activity, self._blocks = VoiceActivity(), Blocks(WINDOW)
        self._before: deque[Floats] = deque(maxlen=_LEAD_IN)
        self._turn: _Turn | None = None
        self._t = 0.0

    @property
    def in_turn(self) -> bool:
        return self._turn is not None

    def take(self, t: float, samples: Floats, listening: Listening) -> list[Speech]:
        """Process `samples` that end at `t`. Return turn starts, interim texts and turn ends."""
        if t - len(samples) / SAMPLE_RATE - self._t > _GAP_S:  # a gap in the audio
            self._turn = None
        self._t = t
        windows, heard = self._blocks(samples), []
        last = t - len(self._blocks.rest) / SAMPLE_RATE
        for index, window in enumerate(windows, 1 - len(windows)):
            heard += self._step(last + index * _WINDOW_S, window, listening)
        return heard

    def _step(self, t: float, window: Floats, listening: Listening) -> list[Speech]:
        chance, turn, heard = self._activity(window), self._turn, []
        if turn is None:
            self._before.append(window)
            if chance > _STARTS:
                self._turn = _Turn(t - _WINDOW_S, t, list(self._before), _WINDOW_S)
                self._before.clear()
            return []
        turn.wanted |= listening is not Listening.OFF
        if t - turn.began < LONGEST_TURN_S:
            turn.windows.append(window)
            if chance > (_GOES_ON if t - turn.ended < _GUESS_AFTER_S else _STARTS):
                turn.voiced_s, turn.ended = turn.voiced_s + _WINDOW_S, t
                if _SHORTEST_S <= turn.voiced_s < _SHORTEST_S + _WINDOW_S:
                    heard.append(Speech(t, turn.began, t))
        quiet, patience = t - turn.ended, self._config.end_s
        if turn.wanted and turn.voiced_s >= _SHORTEST_S and self._recognise is not None:
            peek = listening is Listening.OVER_VOICE and turn.voiced_s - turn.read_s >= _PEEK_S
            if self._read(turn, self._recognise, start=peek or quiet >= _GUESS_AFTER_S):
                heard.append(Speech(t, turn.began, turn.ended, turn.text))
            if turn.job is not None and t - turn.asked_at > DEADLINE_S:
                turn.job[1].cancel()
                turn.text, quiet = "", max(quiet, patience)  # half a question would mislead
            elif turn.read_s < turn.voiced_s:
                return heard
            if _UNFINISHED.search(turn.text) or turn.text[-1:].isalnum():
                patience = max(patience, self._config.pause_s)
        if quiet >= patience:
            self._turn = None
            self._activity.reset()  # its state drifts, and over hours it stops detecting speech
            ms = {"recognition": turn.ms, "end_of_turn": round(quiet * 1000, 2)}
            heard.append(Speech(t, turn.began, turn.ended, turn.text, True, ms))
        return heard

    def _read(self, turn: _Turn, recognise: Callable[[Floats], str], *, start: bool) -> bool:
        """Begin a transcription if `start`, and collect any result. Return True on new text."""
        if start and turn.job is None and turn.read_s < turn.voiced_s:
            sound, turn.asked_at = np.concatenate(turn.windows), self._t
            turn.job = turn.voiced_s, self._pool.submit(_timed, recognise, sound)
        if turn.job is None or not turn.job[1].done():
            return False
        turn.read_s, (turn.text, turn.ms), turn.job = turn.job[0], turn.job[1].result(), None
        return True


def _timed(recognise: Callable[[Floats], str], sound: Floats) -> tuple[str, float]:
    start = time.perf_counter()
    return recognise(sound), round((time.perf_counter() - start) * 1000, 2)
