"""Gestures as answers, and pointing, through the real gate, agent and default model.

    python -m benchmarks.conversation STILLS_DIR

STILLS_DIR holds a folder of photographs for each kind of gesture. The objects to point at are
drawn with Debian's fonts-noto-color-emoji.
"""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.common import Target, judge
from edge_agent.arrays import Floats, Picture
from edge_agent.config import Config
from edge_agent.messages import Event, Frame
from edge_agent.models.load import Model, load_model
from edge_agent.runtime.replay import Said, replay
from edge_agent.runtime.stats import RunStats
from edge_agent.sources.clip import Clip

_QUESTIONS = (
    "Did you enjoy your visit?",
    "Would you like a ticket?",
    "Are you cold?",
    "Have you been here before?",
    "Do you like coffee?",
    "Are you travelling alone?",
    "Do you want directions?",
    "Is the sound loud enough?",
    "Did you find your friend?",
    "Are you in a hurry?",
)
_NUMBERS = {
    "count_1": "one",
    "victory": "two",
    "count_3": "three",
    "count_4": "four",
    "stop_palm": "five",
}
_NEGATION = re.compile(r"\b(not|no|never|sorry)\b|n't", re.I)
_FONT = "/usr/share/fonts/truetype/noto/NotoColorEmoji.ttf"
# Each with the words that count as naming it.
_OBJECTS = {
    "🍎": "apple", "🚗": "car", "🍌": "banana", "🐶": "dog|puppy", "🎸": "guitar",
    "🚲": "bicycle|bike", "🍕": "pizza", "☂️": "umbrella", "⚽": "ball", "🐱": "cat|kitten",
}  # fmt: skip
# Frames between turns and the fall watch would only add to the time.
_CONFIG = Config.model_validate({"agent": {"frame_rate_hz": 0.01}, "watches": {"fall": False}})


class _Pictures:
    name = "pictures"

    def __init__(self, *spells: tuple[float, Picture]) -> None:
        self._pictures = [
            picture for seconds, picture in spells for _ in range(round(15 * seconds))
        ]

    def frames(self) -> Iterator[Frame]:
        return (Frame(index / 15, picture.view) for index, picture in enumerate(self._pictures))

    def sound(self, rate: int) -> Iterator[Floats]:
        return iter(())


def _reply(model: Model, source: _Pictures, said: Said, task: str) -> Event:
    """Return the first `reply` event of that task, or an empty one."""
    events: list[Event] = []
    replay(source, model, _CONFIG, events.append, RunStats(), typed=[said])
    replies = (event for event in events if event["type"] == "reply" and event["task"] == task)
    return next(replies, {"text": "", "parts": []})


def _words_by(author: str, reply: Event) -> str:
    return " ".join(part["text"] for part in reply["parts"] if part["by"] == author)


def _photographs(folder: Path, kind: str) -> list[Picture]:
    return [next(Clip(str(path)).frames()).picture for path in sorted((folder / kind).iterdir())]


def _answer(model: Model, question: str, picture: Picture) -> Event:
    """Have the kiosk ask `question`, and return its reply to the gesture in `picture`."""
    source = _Pictures((len(question) / 15 + 0.5, np.zeros_like(picture)), (1, picture))
    return _reply(model, source, (0, "Ask me a question.", question), "gesture")


def _thumbs(model: Model, folder: Path) -> tuple[int, int]:
    """Count the pairs that are recognised, and those whose model's words differ as they should."""
    ups, downs = _photographs(folder, "thumb_up"), _photographs(folder, "thumb_down")
    recognised = opposite = 0
    for index, question in enumerate(_QUESTIONS):
        up, down = (_answer(model, question, each[index % len(each)]) for each in (ups, downs))
        yes, no = _words_by("script", up), _words_by("script", down)
        recognised += yes.startswith("Yes") and no.startswith("No")
        yes, no = _words_by("model", up), _words_by("model", down)
        opposite += bool(yes and not _NEGATION.search(yes) and _NEGATION.search(no))
        print(f"{question}\n  up:   {up['text']}\n  down: {down['text']}", flush=True)
    return recognised, opposite


def _counts(model: Model, folder: Path) -> tuple[int, int]:
    """Count the numbers that are recognised, and those that the model's own words repeat."""
    recognised = repeated = 0
    for number, (kind, word) in enumerate(_NUMBERS.items(), 1):
        reply = _answer(model, "How many tickets do you need?", _photographs(folder, kind)[-1])
        recognised += _words_by("script", reply).lower().startswith(word)
        repeated += bool(re.search(rf"\b({word}|{number})\b", _words_by("model", reply), re.I))
        print(f"{kind}: {reply['text']}", flush=True)
    return recognised, repeated


def _composed(hand: Picture, objects: Sequence[str], turn: float, tint: int) -> Picture:
    """An upright index finger is turned to point at one of two objects, on either side of it."""
    canvas = Image.new("RGB", (960, 540), (200 + tint, 205, 215 - tint))
    turned = Image.fromarray(np.asarray(cv2.resize(hand, (280, 280)))).convert("RGBA")
    turned = turned.rotate(turn, Image.Resampling.BICUBIC)
    canvas.paste(turned, (340, 130), turned)
    font = ImageFont.truetype(_FONT, 109)
    for text, left in zip(objects, (50, 700), strict=True):
        glyph = Image.new("RGBA", (136, 128))
        ImageDraw.Draw(glyph).text((0, 0), text, font=font, embedded_color=True)
        glyph = glyph.resize((210, 198))
        canvas.paste(glyph, (left, 170 + 4 * tint), glyph)
    return np.asarray(canvas)


def _pointing(model: Model, folder: Path) -> float:
    hand, glyphs, right = _photographs(folder, "count_1")[0], list(_OBJECTS), 0
    for index in range(20):
        side, target = index % 2, glyphs[index // 2]
        other = glyphs[(index // 2 + 3 + side) % 10]
        pair = (other, target) if side else (target, other)
        picture = _composed(hand, pair, (90, -90)[side] + (index % 5 - 2) * 4, 2 * index - 20)
        event = _reply(model, _Pictures((1, picture)), (0.8, "What is this?"), "reference")
        reply = _words_by("model", event)
        names = [
            bool(re.search(rf"\b({_OBJECTS[glyph]})s?\b", reply, re.I)) for glyph in (target, other)
        ]
        right += names == [True, False]
        print(
            f"{_OBJECTS[target]:13} {'right' if names == [True, False] else 'WRONG'}  {reply}",
            flush=True,
        )
    return right / 20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stills", type=Path)
    folder = parser.parse_args().stills
    model = load_model(_CONFIG.model)
    pointed = _pointing(model, folder)
    thumbs, opposite = _thumbs(model, folder)
    counts, repeated = _counts(model, folder)
    return judge(
        [
            Target("share of pointed objects that the model names", pointed, at_least=0.8),
            Target("pairs of thumbs that the gate recognises, of 10", thumbs, at_least=8),
            Target("pairs with a negation in the model's words for down alone", opposite, 8),
            Target(
                "counts that the gate recognises, of 5",
                counts,
                at_least=5,
                beside=f"the model's own words repeat {repeated}",
            ),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
