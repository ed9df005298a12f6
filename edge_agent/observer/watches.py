"""Decides from a watch's scores when it fires."""

from collections.abc import Mapping
from dataclasses import dataclass

from edge_agent.agent.observation import Finding
from edge_agent.config import SHIPPED_WATCHES, Config, Watch
from edge_agent.models.stream import Watches
from edge_agent.timing import SLACK_S

_WAVE_QUESTION = "Is the person waving?"
# The default model's thresholds, by question. docs/performance.md gives the evidence for each.
_THRESHOLDS = {SHIPPED_WATCHES["fall"].question: 0.72, _WAVE_QUESTION: 0.79}
_UNTRIED_THRESHOLD = 0.8
# How far below and above its threshold a first-stage score may be on the wrong side of it.
# Reused patches still show the scene before the event, so such a score is more often too low.
_DOUBT_BELOW, _DOUBT_ABOVE = 0.08, 0.04
_FULL_DOUBT = 0.5  # the drift at which those margins apply in full; with less, they shrink
_NEVER = -float("inf")


def threshold_of(watch: Watch, calibrated: Mapping[str, float]) -> float:
    """Return the watch's threshold: the configured, else the calibrated, else the default one."""
    return watch.threshold or {**_THRESHOLDS, **calibrated}.get(watch.question, _UNTRIED_THRESHOLD)


def watches_in_use(config: Config, *, gated: bool) -> dict[str, Watch]:
    """Return the enabled watches. Without a gate the model must see waves too."""
    watches = dict(config.watches)
    if not gated:
        greeting = config.prompts.greeting
        wave = Watch(
            question=_WAVE_QUESTION, hold_s=0, rest_s=5, task="wake", prompt=greeting, opening=""
        )
        watches.setdefault("wave", wave)
    return {name: watch for name, watch in watches.items() if watch.enabled}


@dataclass
class _State:
    watch: Watch
    threshold: float
    since: float | None = None  # when its score rose above the threshold
    episode: float = _NEVER  # when it last fired
    rests_until: float = _NEVER


class WatchTrigger:
    """Applies each watch's threshold, hold time and cooldown (`rest_s`) to a stream of scores."""

    def __init__(self, watches: Mapping[str, Watch], calibrated: Mapping[str, float]) -> None:
        self._states = {
            name: _State(watch, threshold_of(watch, calibrated)) for name, watch in watches.items()
        }
        self.questions: Watches = [(name, watch.question) for name, watch in watches.items()]

    @property
    def suspicious(self) -> bool:
        """Whether any score is above its threshold, but not yet for its watch's `hold_s`."""
        return any(state.since is not None for state in self._states.values())

    @property
    def rests_until(self) -> dict[str, float]:
        """The time at which each watch's cooldown ends."""
        return {name: state.rests_until for name, state in self._states.items()}

    def in_doubt(self, t: float, scores: Mapping[str, float], drift: float) -> bool:
        """Return True if the error that `drift` puts into `scores` could change what fires."""
        doubt = min(1, drift / _FULL_DOUBT)
        return any(
            -doubt * _DOUBT_BELOW < scores[name] - state.threshold < doubt * _DOUBT_ABOVE
            for name, state in self._states.items()
            if t >= state.rests_until
        )

    def update(
        self, t: float, scores: Mapping[str, float]
    ) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
        """Take in a frame's scores. Return the alerts that they set off, and the remarks."""
        alerts, remarks = [], []
        for name, state in self._states.items():
            watch, resting = state.watch, t < state.rests_until
            if scores.get(name, 0) <= state.threshold:
                state.since = None
                continue
            if not resting:
                state.since = t if state.since is None else state.since
                if t - state.since < watch.hold_s - SLACK_S:
                    continue
                state.since, state.episode = None, t
            # A lasting danger raises a new alert after each cooldown. A lasting joke or wave is one
            # episode.
            if watch.task != "anomaly":
                remarks.append(Finding(name, watch, state.episode))
            elif resting:
                continue
            else:
                alerts.append(Finding(name, watch, t))
            state.rests_until = t + watch.rest_s
        return tuple(alerts), tuple(remarks)
