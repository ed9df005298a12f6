"""What the kiosk is doing now, as the page, the health check and the metrics read it."""

import threading
import time
from collections import Counter, deque
from typing import Any

from edge_agent.messages import Event, Frame, GateResult
from edge_agent.outputs.outbox import AlertOutbox
from edge_agent.runtime.stats import RunStats

_STALE_S = 10.0
_OVERDUE_S = 5.0  # seconds after which an undelivered alert makes the health "degraded"
_SCORES = 120
_LABELS = {
    "reply": "task",
    "gesture": "kind",
    "interrupted": "cause",
    "fault": "part",
    "alert": "kind",
}


class Status:
    """Holds the kiosk's present state. Any thread may read it, and call it with an event."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.stats, self.outbox = RunStats(), AlertOutbox()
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
        self.options: tuple[str, ...] = ()
        self.visit: str | None = None

    def __call__(self, event: Event) -> None:
        kind = event["type"]
        with self._lock:
            # Other threads' events may carry the id of a visit that has just ended.
            if kind not in ("fault", "recovered") and event.get("visit") != self.visit:
                self._forget_visitor()
                self.visit = event.get("visit")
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
            elif kind == "state" and event["state"] == "asleep":
                self._forget_visitor()

    def _forget_visitor(self) -> None:
        self._caption = ""
        self._latest = {k: v for k, v in self._latest.items() if k in ("start", "state")}

    def set_fault(self, part: str, message: str | None) -> bool:
        """Set the fault of `part`, or clear it if `message` is None. Return True if it changed."""
        with self._lock:
            before = self._faults.pop(part, None)
            if message is not None:
                self._faults[part] = message
        return before != message

    def checked(self, stalled: list[str] | None) -> None:
        """Record a health check: the stalled parts, or None while the kiosk is starting."""
        self._stalled, self._checked_at = (
            stalled or [],
            None if stalled is None else time.monotonic(),
        )

    def health(self) -> dict[str, Any]:
        """Return the body of `/healthz`: the status, stalled parts, faults and waiting alerts."""
        with self._lock:
            faults, stalled, at = dict(self._faults), self._stalled, self._checked_at
        if at is not None and time.monotonic() - at > _STALE_S:
            stalled = [*stalled, "agent"]
        waiting, oldest_s = self.outbox.waiting()
        status = "failing" if stalled else "degraded" if faults or oldest_s > _OVERDUE_S else "ok"
        return {
            "status": "starting" if at is None else status,
            "stalled": stalled,
            "faults": faults,
            "waiting_alerts": waiting,
        }

    def counts(self) -> dict[tuple[str, str], int]:
        """Return the number of events so far, by type and label."""
        with self._lock:
            return dict(self._counts)

    def latest_state(self) -> list[Event]:
        """Return the latest `start` and `state` events, which a new listener needs first."""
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
                "visit": self.visit,
                "state": self.state,
                "heard": heard.get("text", ""),
                "caption": self._caption if said is None else said,
                "options": self.options,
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
        frame, result = self.seen or (None, None)
        found = result.landmarks if result else None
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
