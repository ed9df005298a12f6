"""How quickly the live kiosk stops, greets and answers, in real time with the default model.

python -m benchmarks.kiosk [--visits N]
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.common import Target, judge, spread, write_clip
from benchmarks.sound_card import Device, SoundDevice
from benchmarks.visits import write_visit
from edge_agent.config import Config, usable_cores
from edge_agent.gate.gate import Gate
from edge_agent.messages import Event
from edge_agent.runtime.clocks import WallClock
from edge_agent.service.kiosk import ProcessState
from edge_agent.service.page import Page
from edge_agent.service.serve import Service
from edge_agent.service.signals import Signals
from edge_agent.sources import figure, sample

_VISIT_S, _FPS = 9, 15
_RAISED = ((0.3, 2.3, "wave"), (4.6, 6.0, "palm"))
_HOURS = (
    "The museum is open from nine in the morning to five in the afternoon on every day of the "
    "week except Monday and stays open until nine on Fridays."
)
_QUESTIONS = ("What colour is my shirt?", "What is behind me?", "When does the museum open?")


class Session:
    """`run`, with a sound card in software."""

    def __init__(self, clip: Path, keys: Mapping[str, Any]) -> None:
        config = Config.model_validate({**keys, "page": {"port": 0}})
        self._config = config.changed("camera", source=str(clip)).with_model(
            threads=usable_cores(spare=1)
        )
        self.speaker, self.clock = Device("Speaker", outputs=2), WallClock()
        self.system = SoundDevice(self.speaker)
        self.page: Page | None = None

    def run(self, seconds: float, sink: Callable[[Event], None]) -> None:
        sys.modules["sounddevice"] = self.system  # type: ignore[assignment]
        around = ProcessState(self.clock, [("events", sink)])
        Service(lambda: self._config, around, Signals(), self._opened).run(seconds)

    def _opened(self, page: Page, _: Config) -> None:
        self.page = page

    def say(self, text: str) -> None:
        if self.page is not None and self.page.say is not None:
            self.page.say(text)

    def audible(self) -> np.ndarray[Any, Any]:
        """When each sample that is not silence left the loudspeaker, on the events' clock."""
        times = [t + np.flatnonzero(block) / rate for t, rate, block in self.speaker.played]
        return np.asarray(np.concatenate(times) - self.clock.start)


@contextmanager
def _recognitions() -> Iterator[list[tuple[str, float, float]]]:
    """Each gesture, with its frame's time and the moment at which the gate had made it out."""
    found: list[tuple[str, float, float]] = []
    look = Gate.look

    def timed(gate: Gate, frame: Any, attention: Any) -> Any:
        sighting = look(gate, frame, attention)
        found.extend((g.kind, frame.t, time.monotonic()) for g in getattr(sighting, "gestures", ()))
        return sighting

    with patch.object(Gate, "look", timed):
        yield found


def _gestures(folder: Path, visits: int) -> list[Target]:
    empty = np.full_like(figure.visitor(0, 0), 170)
    times = np.arange(_VISIT_S * _FPS) / _FPS
    pictures = (sample.draw(t, _RAISED) if t < 6.5 else empty for t in times)
    # The model is never idle: it is offered ten frames a second, awake or asleep.
    busy = {"agent": {"frame_rate_hz": 10, "empty_s": 1}, "model": {"skip_unchanged": False}}
    clip = write_clip(folder / "gestures.mp4", pictures, _FPS)
    session = Session(clip, {**busy, "site": {"facts": [_HOURS]}})

    def ask_for_a_long_answer(event: Event) -> None:
        if event["type"] == "sound" and event["task"] == "wake":
            time.sleep(1)
            session.say(_QUESTIONS[-1])

    with _recognitions() as found:
        session.run(visits * _VISIT_S, ask_for_a_long_answer)
    audible, ms = session.audible(), dict[str, list[tuple[float, float]]](wave=[], stop_palm=[])
    for kind, t, at in found:
        at -= session.clock.start
        near = audible[(audible > at - (kind != "wave") * 0.5) & (audible < at + 2)]
        if kind in ms and len(near):
            edge = near[0] if kind == "wave" else near[-1]
            ms[kind].append(((edge - at) * 1000, (edge - t) * 1000))

    def target(name: str, kind: str, limit: float) -> Target:
        after_gate, after_frame = zip(*ms[kind], strict=True)
        beside = (
            f"{len(after_gate)} of {visits}; median {spread(after_gate)}; "
            f"95th percentile from the frame's capture {np.percentile(after_frame, 95):.0f} ms"
        )
        return Target(name, float(np.percentile(after_gate, 95)), at_most=limit, beside=beside)

    return [
        target("ms from a stop to the last sample, 95th percentile", "stop_palm", 100),
        target("ms from a wave to the first sound, 95th percentile", "wave", 300),
    ]


def _questions(folder: Path) -> None:
    asked = [(6.0 + 13 * index, text) for index, text in enumerate(_QUESTIONS)]
    clip = write_visit(folder / "questions.mp4", 45, [(0, 1.5, "palm")], asked)
    session = Session(clip, {"site": {"facts": [_HOURS]}, "agent": {"empty_s": 60}})
    events: list[Event] = []
    session.run(3 * 45, events.append)
    audible, rows = session.audible(), dict[tuple[str, str], list[float]]()
    for heard in (event for event in events if event["type"] == "heard"):
        reply = next(e for e in events if e["type"] == "reply" and e["t"] == heard["t"])
        first = audible[audible > heard["t"] + 0.1 * (reply["by"] == "model")][0]
        stages = {
            "end of turn": (heard["t"] - heard["ended"]) * 1000,
            "  recognition, within that": heard["ms"]["recognition"],
            "first token": reply["latency_ms"],
            "first clause, voice and card": (first - heard["t"]) * 1000 - reply["latency_ms"],
            "in all": (first - heard["ended"]) * 1000,
        }
        for stage, value in stages.items():
            rows.setdefault((reply["by"], stage), []).append(value)
    print("From the end of a spoken question to the first sound")
    for (by, stage), values in rows.items():
        print(f"  by {by:<7}{stage:<30}{spread(values)}, {len(values)} questions")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visits", type=int, default=20)
    with tempfile.TemporaryDirectory() as folder:
        targets = _gestures(Path(folder), parser.parse_args().visits)
        status = judge(targets)
        _questions(Path(folder))
    return status


if __name__ == "__main__":
    sys.exit(main())
