"""Makes a few rows of each published benchmark out of real footage, for a run from end to end.

    python -m benchmarks.small_sets FOOTAGE OUT_DIR

Each folder of OUT_DIR is a DATA_DIR. The rows are model-labelled, and too few to measure anything.
"""

import json
import shutil
import sys
import wave
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import write_clip
from benchmarks.haystack import RATE_HZ, pictures_of
from edge_agent.config.kiosk import VoiceConfig
from edge_agent.evaluation.json_file import write_json
from edge_agent.evaluation.videofdb.adapter import to_pcm
from edge_agent.speech.piper import Piper

_WAVE, _FALL = "wave/vispeak-demo.mp4", "fall/gmdcsa-s3-15.mp4"
_THUMB, _FACES = "thumb_up/mediapipe-thumb-up.mp4", "negative/liveportrait-d13-faces.mp4"
_COLOUR, _COLOURS = "What colour is the man's sweater?", ["Red", "Black", "Green", "Blue"]
_LYING = "Where does the person lie?", ["On the floor", "On a beach", "In a car", "On grass"]


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _join(footage: Path, target: Path, shots: dict[str, float], hold: int = 1) -> None:
    """Three seconds of each file, from the time given. `hold` multiplies the frame rate."""
    target.parent.mkdir(parents=True, exist_ok=True)
    parts = [pictures_of(footage / name, (512, 384), start) for name, start in shots.items()]
    count = 3 * RATE_HZ * hold
    write_clip(
        target, (p[min(n // hold, len(p) - 1)] for p in parts for n in range(count)), RATE_HZ * hold
    )


def vispeak(footage: Path, out: Path) -> None:
    def row(video: str, reply: str, span: list[float], *turn: Any, **keys: Any) -> Any:
        earlier = [
            {"from": who, "value": text, "time": turn[0]}
            for who, text in zip(("human", "gpt"), turn[1:], strict=False)
        ]
        last = {"from": "gpt", "value": reply, "time": span[0], "timespan": span}
        return {"video": video, "conversations": [*earlier, last], **keys}

    for name in (_WAVE, _FALL, _THUMB, _FACES):
        _copy(footage / name, out / name)
    _join(
        footage,
        out / "stop.mp4",
        {"negative/talking-1.mp4": 8, "stills/stop_palm/lab-14.jpg": 0},
        3,
    )
    story = "The museum was built a long time ago, and it has many rooms. " * 4
    options = " ".join(f"{letter}. {name}" for letter, name in zip("ABCD", _COLOURS, strict=True))
    rows = {
        "Anomaly_Warning": row(_FALL, "A man has fallen. Check on him and call help.", [1.5, 4]),
        "Humor_Reaction": row(_FACES, "What a silly face!", [0, 3], video_end_time=3),
        "Visual_Wake-Up": row(_WAVE, "Hello!", [3.8, 6.1]),
        "Visual_Termination": row(
            _WAVE, "Bye!", [3.8, 6.1], 2, "Is it open?", "Yes.", video_start_time=2
        ),
        "Gesture_Understanding": row(
            _THUMB,
            "A thumbs up! I'm glad.",
            [1, 5],
            0,
            "I saw it.",
            "Did you like it?",
            gesture="Thumb Up",
        ),
        "Visual_Interruption": row("stop.mp4", "Stop", [3, 6], 1, "Tell me about it.", story),
        "Visual_Reference": {
            "video": _WAVE,
            "video_end_time": 0.5,
            "ans": "C",
            "questions": f"{_COLOUR} {options}\n\nThe best option is:",
        },
    }
    for name, content in rows.items():
        write_json(out / f"annotations/{name}.json", [content])


def streamingbench(footage: Path, out: Path) -> None:
    def entry(task: str, at: int, **keys: Any) -> Any:
        question = {"task_type": task, "time_stamp": f"00:00:{at:02}", **keys}
        return {"video_path": "./videos/sample_1.mp4", "questions": [question]}

    _join(footage, out / "videos/sample_1.mp4", {_WAVE: 3, _FALL: 3})
    colour = {"question": _COLOUR, "options": _COLOURS, "answer": "C"}
    lying = {"question": _LYING[0], "options": _LYING[1], "answer": "A"}
    told = {
        "question": 'When somebody lies on the floor, output "Help".',
        "ground_truth_output": "Help",
    }
    sequence = "Sequential Question Answering"
    files = {
        "real": [entry("Attribute Recognition", 2, **colour)],
        "omni": [entry("Scene Understanding", 5, **lying)],
        "sqa": [[entry(sequence, 1, **colour), entry(sequence, 4, **lying)]],
        "proactive": [entry("Proactive Output", 0, ground_truth_time_stamp="0:03", **told)],
    }
    for name, content in files.items():
        write_json(out / f"questions_{name}.json", content)


def ovo(footage: Path, out: Path) -> None:
    _join(footage, out / "v.mp4", {_WAVE: 3, _FALL: 3})
    rows: list[dict[str, Any]] = [
        {
            "task": "EPM",
            "realtime": 5,
            "question": "What colour did I wear in the kitchen?",
            "options": _COLOURS,
            "gt": 2,
        },
        {"task": "STU", "realtime": 5, "question": _LYING[0], "options": _LYING[1], "gt": 0},
        {"task": "REC", "activity": "falling over", "test_info": [{"realtime": 5, "count": 1}]},
        {"task": "SSR", "test_info": [{"realtime": 1, "step": "waving", "type": 1}]},
        {"task": "CRR", "question": _LYING[0], "test_info": [{"realtime": 1, "type": 0}]},
    ]
    write_json(
        out / "ovo_bench_new.json", [{"id": n, "video": "v.mp4", **r} for n, r in enumerate(rows)]
    )


def mlvu(footage: Path, out: Path) -> None:
    _join(footage, out / "video/v.mp4", {_WAVE: 3, _FALL: 3, "stills/count_0/hagrid-fist.jpg": 0})
    summary = "A man waves in a kitchen, somebody lies on a bedroom floor, and a fist is shown."
    rows: dict[str, dict[str, Any]] = {
        "2_needle": {
            "question_type": "findNeedle",
            "question": _LYING[0],
            "candidates": _LYING[1],
            "answer": _LYING[1][0],
        },
        "8_sub_scene": {
            "question_type": "subPlot",
            "question": "What does the man in the kitchen do?",
            "answer": "He waves.",
            "scoring_points": ["He waves"],
        },
        "9_summary": {
            "question_type": "summary",
            "question": "Summarise this video.",
            "answer": summary,
        },
    }
    for name, row in rows.items():
        write_json(out / f"json/{name}.json", [{"video": "v.mp4", "duration": 9, **row}])


def videofdb(footage: Path, out: Path) -> None:
    # The dynamic, its bucket and window, and when the user and the listener say what.
    scenes = {
        "turn": (
            "Turn-taking",
            "generation",
            2.3,
            4,
            {
                "user": (0.5, "What colour is my shirt?"),
                "partner": (3, "It is dark blue, I think."),
            },
        ),
        "pause": (
            "Pause Handling",
            "perception",
            2.5,
            4,
            {"user": (0.3, "I went to the shop, and"), "partner": (5.5, "Yes? What did you buy?")},
        ),
    }
    _copy(footage / "negative/talking-2.mp4", out / "user.mp4")
    lines = []
    with closing(Piper(VoiceConfig(name="en_US-john-medium"))) as voice:
        for name, (dynamic, bucket, start, end, speakers) in scenes.items():
            for speaker, (t, text) in speakers.items():
                track = np.pad(voice(text), (round(t * voice.rate), 8 * voice.rate))
                with wave.open(str(out / f"{name}-{speaker}.wav"), "wb") as file:
                    file.setparams((1, 2, voice.rate, 0, "NONE", ""))
                    file.writeframes(to_pcm(track[: 8 * voice.rate]))
            row = {"clip_id": name, "conversation_id": name, "bucket": bucket, "duration_s": 8}
            row |= {"dynamic_type": dynamic, "dynamic_start_s": start, "dynamic_end_s": end}
            row |= {f"{speaker}_audio_path": f"{name}-{speaker}.wav" for speaker in speakers}
            lines.append(json.dumps(row | {"user_video_path": "user.mp4"}) + "\n")
    (out / "manifest.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    for make in (vispeak, streamingbench, ovo, mlvu, videofdb):
        make(Path(sys.argv[1]), Path(sys.argv[2]) / make.__name__)
