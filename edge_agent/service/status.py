"""What the kiosk is doing now, as the page, the health check and the metrics read it."""

import threading
import time
from collections import Counter, deque
from typing import Any

from edge_agent.messages import Event, Frame, GateResult
from edge_agent.runtime.stats import RunStats

_STALE_S = 10.0
_SCORES = 120
_LABELS = {"reply": "task", "gesture": "kind", "interrupted": "cause", "fault": "part"}


class Status:
    """Any thread may read it and give it events. The kiosk's own thread sets the rest."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.stats = RunStats()
        self.title = ""
        self.seen: tuple[Frame, GateResult | None] | None = None
        self.said: str | None = None
        self.hearing = self.can_hear = self.can_speak = False
        self.thresholds: dict[str, float] = {}
        self.celsius: float | None = None
        self.pace = 1.0
        self._stalled: list[str] = []
        self._checked_at: float | None = None
        self._faults: dict[str, str] = {}
        self._counts: Counter[tuple[str, str]] = Counter()
        self._scores: deque[dict[str, Any]] = deque(maxlen=_SCORES)
        self._latest: dict[str, Event] = {}
        self._caption = ""

    def __call__(self, event: Event) -> None:
        kind = event["type"]
        with self._lock:
            self._latest[kind] = event
            self._counts[kind, event.get(_LABELS.get(kind, ""), "")] += 1
            if kind == "frame":
                self._scores.append({"t": event["t"], "scores": event["scores"]})
            elif kind == "heard":
                self._caption = ""
            elif kind == "reply":
                self._caption = event["text"]
            elif kind == "interrupted":
                self._caption = event["said"] and f"{event['said']} …"
            elif kind == "state" and event["state"] == "asleep":  # nothing is left for the next one
                self._caption = ""
                self._latest = {k: v for k, v in self._latest.items() if k in ("start", "state")}

    def set_fault(self, part: str, message: str | None) -> bool:
        """Notes a fault that lasts, or its end. Returns whether that is news."""
        with self._lock:
            before = self._faults.pop(part, None)
            if message is not None:
                self._faults[part] = message
        return before != message

    def checked(self, stalled: list[str] | None) -> None:
        """The parts that make no progress, or None while the kiosk is starting."""
        self._stalled, self._checked_at = (
            stalled or [],
            None if stalled is None else time.monotonic(),
        )

    def health(self) -> dict[str, Any]:
        with self._lock:
            faults, stalled, at = dict(self._faults), self._stalled, self._checked_at
        if at is not None and time.monotonic() - at > _STALE_S:
            stalled = [*stalled, "agent"]
        status = "failing" if stalled else "degraded" if faults else "ok"
        return {
            "status": "starting" if at is None else status,
            "stalled": stalled,
            "faults": faults,
        }

    def counts(self) -> dict[tuple[str, str], int]:
        with self._lock:
            return dict(self._counts)

    def greeting(self) -> list[Event]:
        """The events that a new listener needs to make sense of the next."""
        with self._lock:
            return [self._latest[kind] for kind in ("start", "state") if kind in self._latest]

    @property
    def state(self) -> str:
        ready = self._checked_at is not None and "state" in self._latest
        return self._latest["state"]["state"] if ready else "starting"

    def for_visitor(self) -> dict[str, Any]:
        with self._lock:
            heard, gesture = self._latest.get("heard", {}), self._latest.get("gesture", {})
            faults, said, seen = set(self._faults), self.said, self.seen
            recent = seen is not None and seen[0].t - gesture.get("t", -9) < 2
            return {
                "title": self.title,
                "state": self.state,
                "heard": heard.get("text", ""),
                "caption": self._caption if said is None else said,
                "thinking": said == "" and self.state != "speaking",
                "hearing": self.hearing,
                "gesture": gesture.get("kind") if recent else None,
                "camera": "camera" not in faults,
                "microphone": self.can_hear and "microphone" not in faults,
                "loudspeaker": self.can_speak and "loudspeaker" not in faults,
            }

    def for_operator(self) -> dict[str, Any]:
        with self._lock:
            start, scores = self._latest.get("start", {}), list(self._scores)
        frame, sighting = self.seen or (None, None)
        found = sighting.landmarks if sighting else None
        return {
            **self.health(),
            **{key: start.get(key) for key in ("source", "model", "backends", "zone", "ignore")},
            "state": self.state,
            "t": frame.t if frame else 0,
            "body": found.body.points.round(3).tolist() if found and found.body else None,
            "hands": [hand.points[:, :2].round(3).tolist() for hand in found.hands]
            if found
            else [],
            "scores": scores,
            "thresholds": self.thresholds,
            "stages": self.stats.stages.summary(last=200),
            "dropped": self.stats.dropped,
            "celsius": self.celsius,
        }
