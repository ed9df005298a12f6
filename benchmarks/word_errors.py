"""Word error rates of recordings, heard by the path that `replay` takes."""

import json
import wave
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.common import write_clip
from benchmarks.visits import RATE, track
from edge_agent.agent.language import words
from edge_agent.arrays import Floats
from edge_agent.config.kiosk import HearingConfig
from edge_agent.messages import Listening
from edge_agent.sources.clip import Clip
from edge_agent.speech.turn_detector import InlineExecutor, TurnDetector


def edits(heard: list[str], said: list[str]) -> int:
    row = list(range(len(said) + 1))
    for word in heard:
        above, row = row, [row[0] + 1]
        for index, other in enumerate(said):
            row.append(min(above[index] + (word != other), above[index + 1] + 1, row[-1] + 1))
    return row[-1]


def turns(recognise: Callable[[Floats], str], sound: Floats) -> list[str]:
    ear = TurnDetector(HearingConfig(), recognise, InlineExecutor())
    heard = ear.take(len(sound) / RATE, sound, Listening.QUIET)
    return [speech.text for speech in heard if speech.final and speech.text]


def word_error_rate(
    recognise: Callable[[Floats], str], data: Path, scratch: Path, rate: int, layout: str
) -> float:
    """Only case and punctuation are set aside: "8" for "eight" is an error."""
    errors = total = 0
    for row in json.loads((data / "labels.json").read_text()):
        if "transcript" in row:
            with wave.open(str(data / row["file"])) as file:
                sound = np.frombuffer(file.readframes(file.getnframes()), "<i2") / np.float32(32768)
            whole, still = track(len(sound) / RATE + 3, [(0.5, sound)]), np.zeros((16, 16, 3), "B")
            path = write_clip(scratch / "heard.mp4", [still], 1, whole, rate=rate, layout=layout)
            heard = turns(recognise, np.concatenate(list(Clip(str(path)).sound(RATE))))
            errors += edits(words(" ".join(heard)), words(row["transcript"]))
            total += len(words(row["transcript"]))
    return errors / total
