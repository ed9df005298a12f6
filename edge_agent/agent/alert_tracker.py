"""Raises alerts, chooses the words for them, and remembers that somebody may need help."""

from dataclasses import replace

from edge_agent.agent import speech_intents
from edge_agent.agent.alert import EMERGENCY, PROACTIVE, STAFF, Alert, AlertUpdate
from edge_agent.agent.events import Events
from edge_agent.agent.observation import Finding
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply
from edge_agent.agent.requests import AddFrame, React
from edge_agent.agent.visit import Question, Visit
from edge_agent.config import Watch
from edge_agent.messages import Frame, GateResult

_CONCERN_S = 30.0  # after the words for an alert, in which somebody may still be on the floor
_SUDDEN_S = 6.0  # between a body's drop and the alert for it
_GESTURE_EXPLAINS_S, _HAND_EXPLAINS_S = 3.0, 1.0
_NEWS_LASTS_S = 900.0  # after which whoever an alert was about is unlikely to be there
_NO_CONCERN = (PROACTIVE, STAFF)  # the first also fires for jokes
_NEVER = -float("inf")


def _for_staff(name: str, watch: Watch) -> str:
    """Describe a watch's alert without the model. The default opening is no sentence alone."""
    own = watch.opening not in ("", Watch.model_fields["opening"].default)
    seen = watch.opening.rstrip(" .") if own else f'The watch "{name}" has fired'
    return f"{seen}. {watch.say}".strip()


def watch_reply(finding: Finding, frame: Frame, alert: Alert | None = None) -> Reply:
    """Return what to say of a watch that has fired. A warning's fixed words come first."""
    watch = finding.watch
    return Reply(
        watch.task,
        frame.t,
        "watch",
        "camera",
        script=watch.say if alert else "",
        prompt=React(watch.prompt, watch.opening, aside=True),
        frames=(AddFrame(frame, since=frame.t),),
        opens_early=alert is not None,
        closing="" if alert else watch.say,
        watch=finding.name,
        alert=alert,
    )


class AlertTracker:
    """Belongs to the room and not to a visit, since a fall needs no visitor."""

    def __init__(self, phrases: Phrases, events: Events) -> None:
        self._phrases, self._language, self._events = phrases, phrases.main, events
        self._dropped_at = self._explained_until = self._concerned_until = _NEVER
        self._check_in: Question | None = None

    def see(self, t: float, result: GateResult) -> None:
        if result.dropped or result.sank:
            self._dropped_at = t
        if result.gestures or result.hand_up:
            lasts_s = _GESTURE_EXPLAINS_S if result.gestures else _HAND_EXPLAINS_S
            self._explained_until = max(self._explained_until, t + lasts_s)

    def concerned(self, now: float) -> bool:
        """Return True from an alert until a while after the words for it."""
        return now < self._concerned_until

    def check_in(self, now: float) -> Question | None:
        """Return the last warning's question, such as "Are you all right?", while it is open."""
        return self._check_in if self.concerned(now) else None

    def answered(self, *, needs_help: bool) -> None:
        self._check_in = None
        if not needs_help:
            self._concerned_until = _NEVER

    def raise_alert(self, alert: Alert) -> Alert:
        """Write the `alert` event, by which the alert is stored and sent."""
        details = {"score": alert.score, "sudden": alert.sudden}
        self._events(
            "alert",
            alert.t,
            id=alert.id,
            kind=alert.kind,
            text=alert.text,
            **{key: value for key, value in details.items() if value is not None},
        )
        if alert.kind not in _NO_CONCERN:
            if not self.concerned(alert.t):
                self._check_in = None
            self._concerned_until = float("inf")
        return alert

    def on_finding(self, finding: Finding, frame: Frame, score: float) -> Reply:
        """Raise a watch's alert, and return its warning."""
        name, watch = finding.name, finding.watch
        sudden = frame.t - self._dropped_at <= _SUDDEN_S if name == "fall" else None
        alert = Alert(name, frame.t, _for_staff(name, watch), round(score, 3), sudden)
        self.raise_alert(alert)
        asks = speech_intents.question_in(self._language, watch.say, "watch", float("inf"))
        if asks and (alarming := speech_intents.alarming_answer(self._language, asks.text)):
            self._check_in = replace(asks, alarming=alarming)
        return watch_reply(finding, frame, alert)

    def on_head(self, t: float) -> Alert | None:
        """Raise an alert for a trained head that has fired, unless a gesture explains it."""
        # An arm that flies up in a fall is no gesture.
        if t <= self._explained_until and t - self._dropped_at > _SUDDEN_S:
            return None
        return self.raise_alert(Alert(PROACTIVE, t, "The model has reacted to something it saw."))

    def spoken(self, reply: Reply, now: float) -> None:
        """Note that the voice is done with `reply`."""
        if reply.alert is not None and reply.alert.kind not in _NO_CONCERN and self.concerned(now):
            self._concerned_until = now + _CONCERN_S

    def notice(self, update: AlertUpdate, t: float, visit: Visit | None) -> Reply | None:
        """Return the words for news of a delivery, if they are for whoever is here now."""
        visit_id = visit and visit.id
        anothers = update.kind == EMERGENCY and visit_id not in (None, update.visit_id)
        anothers |= update.kind == STAFF and visit_id != update.visit_id
        unasked = update.kind == PROACTIVE and update.delivery != "acknowledged"
        unreached = "staff_unreached" if update.kind == STAFF else "unreached"
        name = {"delivered": "told", "acknowledged": "seen"}.get(update.delivery, unreached)
        if anothers or unasked or update.age_s > _NEWS_LASTS_S:
            return None
        said = self._phrases.answer(
            "announcement", visit.language if visit else self._language, name
        )
        return Reply(
            "notice", t, "alerts", said.basis, said.text, updates=update.id, language=said.language
        )
