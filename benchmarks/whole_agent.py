"""The whole agent against the first release: among passers-by, at a wave, and at a question."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

from benchmarks.common import Target, run_program, write_clip
from benchmarks.footage import Footage, with_lead_in
from benchmarks.release import COMMIT
from benchmarks.visits import CAMERA_QUESTIONS, write_talk
from edge_agent.models.bundle import Bundle
from edge_agent.sources.clip import Clip

_FPS, _QUESTION_S = 15, 10


def _replay(
    bundle: Bundle, tree: Path | None, *arguments: str | Path
) -> tuple[float, list[dict[str, Any]]]:
    """The processor seconds of `replay`, and its events."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "events.jsonl"
        model = ("--model", bundle.folder, "--profile", "cpu", "--events", log)
        cost = run_program("replay", *arguments, *model, tree=tree, quiet=True)
        return cost.processor_s, [json.loads(line) for line in log.read_text().splitlines()]


def _count(events: Sequence[dict[str, Any]], kind: str) -> int:
    return sum(event["type"] == kind for event in events)


def passers_by(bundle: Bundle, footage: Footage, release: Path) -> list[Target]:
    """In video time, so that both sides do all that they mean to. Start-up is taken off."""
    seconds, lines = [], []
    with tempfile.TemporaryDirectory() as folder:
        picture = next(Clip(str(footage.rooms[0])).frames()).picture
        nothing = [write_clip(Path(folder) / "still.mp4", [picture], _FPS)] * len(footage.rooms)
        for name, tree in ((COMMIT, release), ("this tree", None)):
            spent, events = _replay(bundle, tree, *footage.rooms)
            seconds.append(spent - _replay(bundle, tree, *nothing)[0])
            lines.append(
                f"{name}: {seconds[-1]:.0f} s, {_count(events, 'frame')} model frames, "
                f"{_count(events, 'reply')} replies"
            )
    name = f"asleep among passers-by, processor time, times less than {COMMIT}"
    return [Target(name, round(seconds[0] / seconds[1], 2), at_least=5, beside="\n".join(lines))]


def wave_to_words(bundle: Bundle, footage: Footage, release: Path) -> list[Target]:
    """From the frame in which the wave is recognised, since both sides have the same gate."""
    delays = []
    with tempfile.TemporaryDirectory() as folder:
        clips = [with_lead_in(clip, Path(folder)) for clip in footage.waves]
        for tree in (release, None):
            events = _replay(bundle, tree, *clips, "--realtime")[1]
            greetings = (e for e in events if e.get("task") == "wake" and e.get("by") == "model")
            delays.append({Path(e["source"]).stem: e["latency_ms"] / 1000 for e in greetings})
    old, new = delays
    both = sorted(old.keys() & new.keys())
    name = f"from a wave to the model's first token, times sooner than {COMMIT}"
    if not both:
        return [Target(name, 0, at_least=3, beside="no wave was greeted by both")]
    before, after = (fmean(side[clip] for clip in both) for side in delays)
    lines = [
        f"{after:.2f} s against {before:.2f}; {len(new)} and {len(old)} of {len(clips)} greeted"
    ]
    lines += [f"  {clip}: {new[clip]:.2f} against {old[clip]:.2f}" for clip in both]
    return [Target(name, round(before / after, 2), at_least=3, beside="\n".join(lines))]


def question_to_token(bundle: Bundle, footage: Footage, release: Path) -> list[Target]:
    """From a typed text, or a spoken turn's last word, to the first token, in real time."""
    texts, lines, sums = CAMERA_QUESTIONS[:8], [], []
    typed = [f"--say={(n + 0.4) * _QUESTION_S}:{text}" for n, text in enumerate(texts[::2])]
    with tempfile.TemporaryDirectory() as folder:
        spoken = ["" if n < len(typed) else texts[1::2][n - len(typed)] for n in range(len(texts))]
        clip = write_talk(Path(folder) / "talk.mp4", footage.talker, spoken, _QUESTION_S)
        for name, tree in ((COMMIT, release), ("this tree", None)):
            events = _replay(bundle, tree, clip, *typed, "--realtime")[1]
            heard = {event["t"]: event for event in events if event["type"] == "heard"}
            delays: dict[str, list[float]] = {"typed": [], "spoken": []}
            for reply in (e for e in events if e["type"] == "reply" and e["task"] == "answer"):
                ended = heard[reply["t"]].get("ended")
                seconds = reply["latency_ms"] / 1000 + (reply["t"] - ended if ended else 0)
                delays["spoken" if ended else "typed"].append(seconds)
            sums.append(fmean(median(each) for each in delays.values() if each))
            each = (f"{way} {sorted(round(s, 2) for s in found)}" for way, found in delays.items())
            lines.append(f"{name}: {'; '.join(each)}")
    name = f"from a question to the first token, times sooner than {COMMIT}"
    return [Target(name, round(sums[0] / sums[1], 2), at_least=1, beside="\n".join(lines))]
