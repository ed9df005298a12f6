"""Scores the gate and the agent on labelled clips."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from edge_agent.agent.events import FORMAT
from edge_agent.config import Config
from edge_agent.evaluation.labels import Item, Label, tidy
from edge_agent.messages import Event, Sink
from edge_agent.models.load import Model
from edge_agent.runtime.replay import replay, watch_gestures
from edge_agent.runtime.stats import RunStats
from edge_agent.sources.clip import Clip
from edge_agent.sources.source import BadSource

_LABEL_SLACK_S = 0.3
GESTURE_LATE_S, REPLY_LATE_S = 0.5, 2.0  # how long after its end an event may still be reported
_SAME_SHAPE = {"count_5": "stop_palm", "count_2": "victory"}


@dataclass(frozen=True)
class Played:
    """The gestures and replies that one labelled clip produced."""

    item: Item
    seconds: float
    gestures: Sequence[Event]  # from the gate alone, with every detector on
    replies: Sequence[Event] | None  # from the agent as deployed, if it ran


def play(
    item: Item,
    config: Config,
    model: Callable[[], Model] | None,
    sink: Sink,
    stats: RunStats,
    *,
    gated: bool = True,
) -> Played:
    """Play `item` through the gate alone, and then, if there is a model, through the agent."""
    clip, events = Clip(item.path), list[Event]()

    def record(event: Event) -> None:
        events.append(event)
        sink(event)

    seconds = _length([frame.t for frame, _ in watch_gestures(clip, config, record, stats)])
    gestures = [event for event in events if event["type"] == "gesture"]
    if model is None or item.still:
        return Played(item, seconds, gestures, None)
    replay(clip, model(), config, record, stats, gated=gated)
    return Played(item, seconds, gestures, [event for event in events if event["type"] == "reply"])


def recorded(items: Sequence[Item], events: Iterable[Event], folder: Path) -> list[Played]:
    """Rebuild each item's outcome from the event log of an earlier run.

    In that log a clip has one `start` for the gate and one for the agent. A clip is matched by its
    path inside `folder`, since the folder may have been named another way then.
    """
    passes: dict[str, list[list[Event]]] = defaultdict(list)
    for event in events:
        if event["type"] == "start" or not passes[event["source"]]:
            passes[event["source"]].append([])
        passes[event["source"]][-1].append(event)
    with_agent = any("model" in log[0] for logs in passes.values() for log in logs)
    played = []
    for item in items:
        inside = Path(item.path).relative_to(folder).parts
        sources = [name for name in passes if Path(name).parts[-len(inside) :] == inside]
        logs = passes[min(sources, key=len)] if sources else []
        gestures = [
            e for log in logs if "model" not in log[0] for e in log if e["type"] == "gesture"
        ]
        replies = [event for log in logs for event in log if event["type"] == "reply"]
        seconds = 0.0
        with suppress(BadSource):
            seconds = _length([frame.t for frame in Clip(item.path).frames()])
        heard = with_agent and not item.still and bool(logs or item.labels)
        played.append(Played(item, seconds, gestures, replies if heard else None))
    return played


def _length(times: Sequence[float]) -> float:
    return times[-1] * len(times) / max(len(times) - 1, 1)


@dataclass
class _Count:
    labelled: int = 0
    found: int = 0
    false: int = 0
    false_in_clips: int = 0  # excludes stills, which have no duration to give a rate
    delays: list[float] = field(default_factory=list)

    def row(self, hours: float) -> dict[str, float | None]:
        return {
            "labelled": self.labelled,
            "found": self.found,
            "recall": round(self.found / self.labelled, 3) if self.labelled else None,
            "median_delay_s": round(median(self.delays), 2) if self.delays else None,
            "false": self.false,
            "false_per_hour": round(self.false_in_clips / hours, 1) if hours else None,
        }


class _Table:
    def __init__(self, late_s: float) -> None:
        self._late_s = late_s
        self.counts: dict[str, _Count] = defaultdict(_Count)
        self.mistakes: list[dict[str, object]] = []

    def add(
        self, item: Item, labels: Iterable[tuple[str, Label]], reports: list[tuple[str, float]]
    ) -> None:
        """Match each label to the first report of its kind in its time. Count the rest as false."""
        for kind, label in sorted(labels, key=lambda pair: pair[1].start):
            count = self.counts[kind]
            count.labelled += 1
            earliest, latest = label.start - _LABEL_SLACK_S, label.end + self._late_s
            match = next((r for r in reports if r[0] == kind and earliest <= r[1] <= latest), None)
            if match is None:
                self.mistakes.append({"file": item.path, "t": label.start, "missed": kind})
                continue
            reports.remove(match)
            count.found += 1
            count.delays += [] if item.still else [match[1] - label.start]
        for kind, t in reports:
            self.counts[kind].false += 1
            self.counts[kind].false_in_clips += not item.still
            self.mistakes.append({"file": item.path, "t": t, "false": kind})


def _reply_kind(reply: Event, labels: Sequence[Label]) -> str:
    if reply["task"] == "proactive":  # a trained head does not say what it saw
        spans = (label for label in labels if label.start <= reply["t"] <= label.end + REPLY_LATE_S)
        return next((label.kind for label in spans), "proactive")
    return "wave" if reply["task"] == "wake" else tidy(reply.get("watch") or reply["task"])


def score(played: Sequence[Played], watches: Collection[str]) -> dict[str, Any]:
    """Return the recall, delay and false alarms for each kind of gesture and reply.

    `watches` are the kinds that the model detects. Every other kind is the gate's.
    """
    watches = {tidy(name) for name in watches}
    gestures, replies = _Table(GESTURE_LATE_S), _Table(REPLY_LATE_S)
    for run in played:
        labels = run.item.labels
        made = [(_SAME_SHAPE.get(x.kind, x.kind), x) for x in labels if x.kind not in watches]
        gestures.add(run.item, made, [(event["kind"], event["t"]) for event in run.gestures])
        if run.replies is not None:
            # Only the first wave wakes the agent; labels do not cover the conversation that
            # follows.
            due = [x for x in labels if x.kind in watches]
            due += sorted((x for x in labels if x.kind == "wave"), key=lambda x: x.start)[:1]
            unprompted = [
                event for event in run.replies if event["task"] not in ("gesture", "termination")
            ]
            said = [(_reply_kind(event, labels), event["t"]) for event in unprompted]
            replies.add(run.item, [(x.kind, x) for x in due], said)
    hours = sum(run.seconds for run in played if not run.item.still) / 3600
    negatives = [run for run in played if not run.item.labels and run.replies is not None]
    return {
        "format": FORMAT,
        "clips": sum(not run.item.still for run in played),
        "stills": sum(run.item.still for run in played),
        "minutes": round(hours * 60, 2),
        "gestures": {kind: count.row(hours) for kind, count in sorted(gestures.counts.items())},
        "replies": {kind: count.row(hours) for kind, count in sorted(replies.counts.items())},
        "negative_clips": {
            "played": len(negatives),
            "with_a_reply": sum(bool(run.replies) for run in negatives),
        },
        "mistakes": {"gestures": gestures.mistakes, "replies": replies.mistakes},
    }
