"""Footage of a visit, with questions in a voice that is not the agent's."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.common import write_clip
from edge_agent.arrays import Floats
from edge_agent.config.kiosk import VoiceConfig
from edge_agent.sources import sample
from edge_agent.sources.clip import Clip
from edge_agent.speech.piper import Piper
from edge_agent.speech.resample import resample

VISITOR_VOICE = VoiceConfig(name="en_US-john-medium", volume=0.5)
RATE = 16_000
CAMERA_QUESTIONS = (
    "What colour is my shirt?",
    "What is behind me?",
    "What am I doing?",
    "How many people can you see?",
    "Am I wearing glasses?",
    "What kind of room am I in?",
    "What colour is my hair?",
    "Am I holding anything in my hand?",
    "What am I wearing?",
    "What do you see?",
)


def spoken(texts: Iterable[str]) -> list[Floats]:
    with closing(Piper(VISITOR_VOICE)) as piper:
        return [resample(piper(text), piper.rate, RATE) for text in texts]


def track(length_s: float, sounds: Iterable[tuple[float, Floats]]) -> Floats:
    """A quiet room, with each sound at its time."""
    whole = np.random.default_rng(0).normal(0, 3e-4, round(length_s * RATE)).astype(np.float32)
    for t, sound in sounds:
        place = whole[round(t * RATE) :][: len(sound)]
        place += sound[: len(place)]
    return whole


def write_visit(
    path: Path,
    length_s: float,
    raised: Sequence[tuple[float, float, str]],
    questions: Sequence[tuple[float, str]] = (),
    fps: int = sample.RATE_HZ,
) -> Path:
    pictures = (sample.draw(index / fps, raised) for index in range(round(length_s * fps)))
    sound = None
    if questions:
        times, texts = zip(*questions, strict=True)
        sound = track(length_s, zip(times, spoken(texts), strict=True))
    return write_clip(path, pictures, fps, sound)


def write_talk(path: Path, person: Path, questions: Sequence[str], period_s: float) -> Path:
    """Play a clip of a `person` back and forth, with a question, or none for "", in each period."""
    frames = list(Clip(str(person)).frames())
    fps, length_s = round((len(frames) - 1) / frames[-1].t), len(questions) * period_s
    asked = {(n + 0.3) * period_s: text for n, text in enumerate(questions) if text}
    sound = track(length_s, zip(asked, spoken(asked.values()), strict=True))
    pictures = cycle(frame.picture for frame in frames + frames[-2:0:-1])
    return write_clip(path, islice(pictures, round(length_s * fps)), fps, sound)
