"""The delays that a visitor feels, in real time with the default model, hearing and voice.

python -m benchmarks.kiosk [--footage FOLDER] [--only stops waves questions]
"""

import argparse
import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.common import Target, judge, spread, write_clip
from benchmarks.footage import LEAD_IN_S, SHARED, Footage, with_lead_in
from benchmarks.live_kiosk import LiveKiosk
from benchmarks.museum import FACTS, QUESTIONS
from benchmarks.visits import CAMERA_QUESTIONS, write_talk
from edge_agent.agent.echo_filter import RecentSpeech
from edge_agent.agent.playback import SpokenSegment
from edge_agent.gate.gate import Gate
from edge_agent.messages import Event
from edge_agent.sources import figure, sample

_VISITS, _VISIT_S, _FPS = 20, 9, 15
_RAISED = ((0.3, 2.3, "wave"), (4.6, 6.0, "palm"))
_HOURS = (
    "The museum is open from nine in the morning to five in the afternoon on every day of the "
    "week except Monday and stays open until nine on Fridays."
)
_ROUNDS = 3  # of the questions
_GREETING_S = 5  # after a wave's clip has ended


@contextmanager
def _recognitions() -> Iterator[list[tuple[str, float, float]]]:
    """Record each gesture, its frame's time, and when the gate had recognised it."""
    found: list[tuple[str, float, float]] = []
    look = Gate.look

    def timed(gate: Gate, frame: Any, attention: Any) -> Any:
        result = look(gate, frame, attention)
        found.extend((g.kind, frame.t, time.monotonic()) for g in getattr(result, "gestures", ()))
        return result

    with patch.object(Gate, "look", timed):
        yield found


def _gestures(folder: Path, visits: int) -> list[Target]:
    empty = np.full_like(figure.visitor(0, 0), 170)
    times = np.arange(_VISIT_S * _FPS) / _FPS
    pictures = (sample.draw(t, _RAISED) if t < 6.5 else empty for t in times)
    # The model is never idle: it is offered ten frames a second, awake or asleep.
    busy = {"agent": {"frame_rate_hz": 10, "empty_s": 1}, "model": {"skip_unchanged": False}}
    clip = write_clip(folder / "gestures.mp4", pictures, _FPS)
    kiosk = LiveKiosk(clip, {**busy, "site": {"facts": [_HOURS]}})

    def ask_for_a_long_answer(event: Event) -> None:
        if event["type"] == "sound" and event["task"] == "wake":
            time.sleep(1)
            kiosk.say("When does the museum open?")

    with _recognitions() as found:
        kiosk.run(visits * _VISIT_S, ask_for_a_long_answer)
    audible, ms = kiosk.audible(), dict[str, list[tuple[float, float]]](wave=[], stop_palm=[])
    for kind, t, at in found:
        at -= kiosk.clock.start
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


def _percentiles(seconds: Sequence[float]) -> str:
    median, high = np.percentile(seconds, [50, 95])
    return f"median {median:.2f} s, 95th percentile {high:.2f} s, of {len(seconds)}"


@contextmanager
def _clauses() -> Iterator[list[SpokenSegment]]:
    """Record each clause that is queued for the loudspeaker."""
    queued, add = list[SpokenSegment](), RecentSpeech.add

    def recorded(recent: RecentSpeech, segment: SpokenSegment) -> None:
        queued.append(segment)
        add(recent, segment)

    with patch.object(RecentSpeech, "add", recorded):
        yield queued


def _waves(folder: Path, footage: Footage) -> None:
    rows = json.loads((footage.labelled / "labels.json").read_text())
    labels = {footage.labelled / row["file"]: row for row in rows}
    delays = defaultdict(list)
    for clip in footage.waves:
        kiosk, events = LiveKiosk(with_lead_in(clip, folder, _GREETING_S + 1), {}), list[Event]()
        with _clauses() as queued:
            kiosk.run(LEAD_IN_S + labels[clip]["duration"] + _GREETING_S, events.append)
        began = LEAD_IN_S + labels[clip]["events"][0]["start"]
        if greeting := next((e for e in events if e.get("task") == "wake" and "by" in e), None):
            delays["its recognition"].append(greeting["t"] - began)
            delays["the first sound, a prepared opening"].append(kiosk.audible()[0] - began)
            if greeting["by"] == "model" and len(queued) > 1:
                delays["the model's first token"].append(
                    greeting["t"] + greeting["latency_ms"] / 1000 - began
                )
                delays["the sound of the model's first word"].append(queued[1].start - began)
    print(f"From the start of {len(footage.waves)} real waves to")
    for stage, seconds in delays.items():
        print(f"  {stage:<40}{_percentiles(seconds)}", flush=True)


def _questions(folder: Path, visitor: Path, texts: Sequence[str], period_s: float) -> None:
    clip = write_talk(folder / "questions.mp4", visitor, texts, period_s)
    kiosk, events = LiveKiosk(clip, {"site": {"facts": FACTS}}), list[Event]()
    kiosk.run(_ROUNDS * len(texts) * period_s + period_s / 2, events.append)
    audible, rows, silent = kiosk.audible(), defaultdict(list), 0
    for index, heard in ((i, e) for i, e in enumerate(events) if e["type"] == "heard"):
        reply = next((e for e in events if e["type"] == "reply" and e["t"] == heard["t"]), None)
        sound = next(
            (e for e in events[index:] if e["type"] in ("sound", "heard") and e is not heard), {}
        )
        if reply is None or sound.get("type") != "sound":
            silent += 1
            continue
        first, token_s = audible[audible >= sound["t"]][0], reply["latency_ms"] / 1000
        stages = {
            "to the first sound": first - heard["ended"],
            "  end of turn": heard["t"] - heard["ended"],
            "    recognition, within that": heard["ms"]["recognition"] / 1000,
            "  first token": token_s,
            "  first clause, voice and card": first - heard["t"] - token_s,
        }
        for stage, value in stages.items():
            rows[reply["responder"], stage].append(value)
    print(f"From the end of {_ROUNDS * len(texts)} spoken questions ({silent} turns got no sound)")
    for (responder, stage), seconds in rows.items():
        print(f"  {responder:<8}{stage:<32}{_percentiles(seconds)}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    rows = ("stops", "waves", "questions")
    parser.add_argument("--footage", type=Path, default=SHARED)
    parser.add_argument("--only", nargs="+", choices=rows, default=rows)
    options, status = parser.parse_args(), 0
    footage = Footage(options.footage.resolve())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "stops" in options.only:
            status = judge(_gestures(folder, _VISITS))
        if "waves" in options.only:
            _waves(folder, footage)
        if "questions" in options.only:
            _questions(folder, footage.talker, CAMERA_QUESTIONS, 9)
            _questions(folder, footage.talker, QUESTIONS, 6)
    return status


if __name__ == "__main__":
    sys.exit(main())
