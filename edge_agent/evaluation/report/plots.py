"""Draws the report's plots, as inline SVG."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from edge_agent.evaluation.case import Verdict
from edge_agent.messages import Event

_WIDTH = 640
_MOST_POINTS, _MOST_LABELS = 300, 6


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    left: float = 14
    right: float = _WIDTH - 14

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return round(self.left + share * (self.right - self.left), 1)

    def ticks(self) -> list[float]:
        rough = (self.high - self.low) / 8
        scale = 10 ** math.floor(math.log10(rough))
        step = next(scale * factor for factor in (1, 2, 5, 10) if scale * factor >= rough)
        steps = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return [round(count * step, 6) for count in steps]


def _svg(height: float, about: str, parts: Sequence[str]) -> str:
    box = f'viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{escape(about)}"'
    return f"<svg {box}>{''.join(parts)}</svg>"


def _text(x: float, y: float, text: str, anchor: str = "middle", kind: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" class="{kind}">{escape(text)}</text>'


def _line(kind: str, x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path class="{kind}" d="M{x1} {y1}L{x2} {y2}"/>'


def _box(kind: str, x1: float, x2: float, y: float, height: float) -> str:
    return (
        f'<rect class="{kind}" x="{x1}" y="{y}" width="{max(x2 - x1, 1):.1f}" height="{height}"/>'
    )


def stages(runs: Sequence[Mapping[str, Sequence[float]]]) -> str:
    """Draw a box plot for each stage and run: the median, quartiles, 5th and 95th percentiles."""
    names = list(dict.fromkeys(name for run in runs for name in run))
    slowest = max(max(values) for run in runs for values in run.values())
    axis = _Axis(-1, max(1, math.ceil(math.log10(max(slowest, 1)))), 100, _WIDTH - 70)
    pitch = 10 + 14 * len(runs)
    bottom, parts = pitch * len(names) + 4, []
    for power in range(int(axis.low), int(axis.high) + 1):
        parts.append(_line("grid", axis(power), 0, axis(power), bottom))
        parts.append(_text(axis(power), bottom + 14, f"{10.0**power:,g} ms"))
    for row, name in enumerate(names):
        parts.append(_text(90, row * pitch + pitch / 2 + 6, name.replace("_", " "), "end"))
        for number, run in enumerate(runs):
            if name in run:
                marks = np.percentile(run[name], [5, 25, 50, 75, 95])
                low, q1, median, q3, high = (axis(math.log10(max(x, 0.01))) for x in marks)
                y = row * pitch + 14 * number + 14
                parts += [
                    _line("whisker", low, y, high, y),
                    _box(f"run{number}", q1, q3, y - 5, 10),
                ]
                parts.append(_line("median", median, y - 6, median, y + 6))
                parts.append(_text(_WIDTH, y + 4, f"{marks[2]:,.1f}", "end"))
    return _svg(bottom + 20, "The time that each stage takes", parts)


def histogram(runs: Sequence[Sequence[float]], unit: str, about: str) -> str:
    """Draw a histogram of each run. Values past the 2nd and 98th percentiles go in the end bins."""
    everything = [value for run in runs for value in run]
    low, high = np.percentile(everything, [2, 98], method="nearest")
    axis = _Axis(min(0, float(low)), max(float(high) * 1.05, 0.1), 40)
    edges = np.linspace(axis.low, axis.high, 31)
    counts = [np.histogram(np.clip(run, axis.low, axis.high), edges)[0] for run in runs]
    tallest = max(int(count.max()) for count in counts)
    parts = [_text(32, 14, str(tallest), "end"), _text(32, 104, "0", "end")]
    for tick in axis.ticks():
        parts += [
            _line("grid", axis(tick), 4, axis(tick), 104),
            _text(axis(tick), 119, f"{tick:g} {unit}"),
        ]
    for number, count in enumerate(counts):
        for edge, rows in zip(edges, count, strict=False):
            width = (axis.right - axis.left) / len(count) / len(runs)
            x, height = round(axis(edge) + number * width, 1), round(100 * int(rows) / tallest, 1)
            parts += [_box(f"run{number}", x, x + width - 1, 104 - height, height)] * bool(rows)
    return _svg(124, about, parts)


def _scores(axis: _Axis, events: Sequence[Event]) -> Iterator[str]:
    series = defaultdict(list)
    for event in events:
        for name, score in event.get("scores", {}).items():
            series[name].append((event["t"], score))
    for number, (name, points) in enumerate(series.items()):
        size = math.ceil(len(points) / _MOST_POINTS)
        peaks = [
            max(points[at : at + size], key=lambda p: p[1]) for at in range(0, len(points), size)
        ]
        line = "L".join(f"{axis(t)} {58 - 40 * score:.1f}" for t, score in peaks)
        yield f'<path class="score" d="M{line}h0"><title>{escape(name)}</title></path>'
        peak = max(score for _, score in peaks)
        yield _text(axis.left + 2, 28 + 11 * number, f"{name}, at most {peak:.2f}", "start", "blue")


def _marks(axis: _Axis, events: Sequence[Event]) -> Iterator[str]:
    labelled = -math.inf
    for event in sorted(events, key=lambda event: event["t"]):
        kind, x = event["type"], axis(event["t"])
        title = f"<title>{escape(str(event.get('text') or event.get('kind') or kind))}</title>"
        if kind == "frame":
            yield _line("grid seen", x, 58, x, 62)
        elif kind == "gesture":
            yield f'<path class="gesture" d="M{x} 18l-4 -6h8z">{title}</path>'
            if x - labelled > _WIDTH / 2 / _MOST_LABELS:
                labelled = x
                yield _text(min(max(x, 35), _WIDTH - 35), 9, event["kind"])
        elif kind == "heard":
            yield f'<rect class="heard" x="{x - 3}" y="65" width="6" height="6">{title}</rect>'
        elif kind in ("reply", "interrupted"):
            yield _line("delay", x, 68, axis(event["t"] + (event["latency_ms"] or 0) / 1000), 68)
            yield f'<circle class="{kind}" cx="{x}" cy="68" r="4">{title}</circle>'


def timeline(verdict: Verdict, events: Sequence[Event]) -> str:
    """Draw one case's cue, scores, gestures and replies against video time."""
    events = [event for event in events if event["type"] not in ("start", "state", "fault")]
    if verdict.time is not None and not events:  # a prediction that was made elsewhere
        events = [{"type": "reply", "t": verdict.time, "latency_ms": 0, "text": verdict.said}]
    times = [event["t"] + (event.get("latency_ms") or 0) / 1000 for event in events]
    times += [event["t"] for event in events]
    times += [
        *(verdict.window or ()),
        *(verdict.cue or ()),
        *(t for s in verdict.speech for t in s),
    ]
    if not times:
        return ""
    axis, parts = _Axis(math.floor(min(times)), math.floor(max(times)) + 1), []
    for kind, span in (("window", verdict.window), ("cue", verdict.cue)):
        parts += [_box(kind, axis(span[0]), axis(span[1]), 18, 56)] if span else []
    for tick in axis.ticks():
        parts += [
            _line("grid", axis(tick), 18, axis(tick), 77),
            _text(axis(tick), 88, f"{tick:g} s"),
        ]
    parts += [_box("speech", axis(start), axis(end), 50, 6) for start, end in verdict.speech]
    return _svg(92, "Timeline", [*parts, *_scores(axis, events), *_marks(axis, events)])


def legend() -> str:
    keys = {
        "cue": _box("cue", 0, 14, 2, 12),
        "still in time": _box("window", 0, 14, 2, 12),
        "score, 0 to 1": _line("score", 0, 12, 14, 4),
        "gesture": '<path class="gesture" d="M7 12l-4 -6h8z"/>',
        "question": _box("heard", 4, 10, 5, 6),
        "reply, and its computing time": _line("delay", 4, 8, 14, 8)
        + '<circle class="reply" cx="4" cy="8" r="4"/>',
        "stopped": '<circle class="interrupted" cx="7" cy="8" r="4"/>',
        "speech": _box("speech", 0, 14, 5, 6),
    }
    return "".join(
        f'<span><svg viewBox="0 0 14 16">{key}</svg>{name}</span>' for name, key in keys.items()
    )
