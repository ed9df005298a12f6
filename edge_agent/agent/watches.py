"""Decides from a watch's scores when it fires."""

from collections.abc import Mapping
from dataclasses import dataclass

from edge_agent.config import SHIPPED_WATCHES, Config, Watch
from edge_agent.models.stream import Watches
from edge_agent.sources.source import SLACK_S

_WAVE_QUESTION = "Is the person waving?"
# For the default model, by question. docs/watches.md says what each rests on.
_THRESHOLDS = {SHIPPED_WATCHES["fall"].question: 0.72, _WAVE_QUESTION: 0.79}
_UNTRIED_THRESHOLD = 0.8


def threshold_of(watch: Watch, calibrated: Mapping[str, float]) -> float:
    return watch.threshold or {**_THRESHOLDS, **calibrated}.get(watch.question, _UNTRIED_THRESHOLD)


@dataclass
class _State:
    watch: Watch
    threshold: float
    since: float | None = None  # when its score rose above the threshold
    rests_until: float = -float("inf")


class Watcher:
    def __init__(self, config: Config, calibrated: Mapping[str, float], *, gated: bool) -> None:
        watches = dict(config.watches)
        if not gated:  # the model must see waves too
            greeting = config.prompts.greeting
            wave = Watch(
                question=_WAVE_QUESTION,
                hold_s=0,
                rest_s=5,
                task="wake",
                prompt=greeting,
                opening="",
            )
            watches.setdefault("wave", wave)
        self._states = {
            name: _State(watch, threshold_of(watch, calibrated))
            for name, watch in watches.items()
            if watch.enabled
        }
        self.questions: Watches = [
            (name, state.watch.question) for name, state in self._states.items()
        ]

    def update(self, t: float, scores: Mapping[str, float]) -> None:
        for name, state in self._states.items():
            if scores.get(name, 0) <= state.threshold:
                state.since = None
            elif t < state.rests_until:
                # A danger that lasts is warned of again; a joke or a wave that lasts is still one.
                if state.watch.task != "anomaly":
                    state.rests_until = t + state.watch.rest_s
            elif state.since is None:
                state.since = t

    @property
    def suspicious(self) -> bool:
        """A score is high, and has yet to hold."""
        return any(state.since is not None for state in self._states.values())

    def take_due(self, t: float, tasks: tuple[str, ...]) -> tuple[str, Watch] | None:
        """A watch that has held for long enough, by the order of `tasks`. It then rests."""
        for task in tasks:
            for name, state in self._states.items():
                held = state.since is not None and t - state.since >= state.watch.hold_s - SLACK_S
                if held and state.watch.task == task:
                    state.since, state.rests_until = None, t + state.watch.rest_s
                    return name, state.watch
        return None
