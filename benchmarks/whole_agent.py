"""The whole agent against the first release: among passers-by, and from a wave to its own words."""

import json
import tempfile
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.common import Target, run_program, write_clip
from benchmarks.footage import Footage
from benchmarks.release import COMMIT
from edge_agent.models.bundle import Bundle
from edge_agent.sources.clip import Clip
from edge_agent.timing import Ticker

_FPS, _LEAD_IN_S = 15, 4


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


def _with_lead_in(clip: Path, folder: Path) -> Path:
    """Its first frame is held for a while, as a kiosk has been on before anybody waves."""
    ticker, frames = Ticker(_FPS), list(Clip(str(clip)).frames())
    rate = min(_FPS, round((len(frames) - 1) / frames[-1].t))
    pictures = (frame.picture for frame in frames if ticker.due(frame.t))
    held = [frames[0].picture] * (_LEAD_IN_S * rate)
    return write_clip(folder / clip.name, chain(held, pictures), rate)


def wave_to_words(bundle: Bundle, footage: Footage, release: Path) -> list[Target]:
    """From the frame in which the wave is recognised, since both sides have the same gate."""
    delays = []
    with tempfile.TemporaryDirectory() as folder:
        clips = [_with_lead_in(clip, Path(folder)) for clip in footage.waves]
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
