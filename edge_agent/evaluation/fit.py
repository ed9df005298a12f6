"""Fits each watch, or a family's own head, to a site's labelled clips (calib/README.md)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge_agent.arrays import Array, Floats
from edge_agent.backends.onnx import OnnxModel
from edge_agent.config import Config
from edge_agent.evaluation.alarms import Alarms, Trace
from edge_agent.evaluation.labels import Item, Label, tidy
from edge_agent.export.heads import write_corrected_head
from edge_agent.messages import FrameScores
from edge_agent.models.bundle import Calibration, Form
from edge_agent.models.edit import Edit
from edge_agent.models.load import Model
from edge_agent.models.stream import Watches
from edge_agent.observer.watches import threshold_of
from edge_agent.progress import bar
from edge_agent.sources.clip import Clip
from edge_agent.timing import Ticker

FEWEST_CLIPS = 3  # needed both with the event and without it
_FOLDS = 3
_RIDGE = 0.05  # shrinks the correction towards zero, since a site gives few examples


@dataclass(frozen=True)
class Target:
    """A watch, or a model family's trained head, that is to be fitted."""

    name: str
    question: str  # empty for a family's own head, which is for events of every kind
    threshold: float  # the threshold before fitting
    window: int = 1

    def events_of(self, item: Item) -> list[Label]:
        return [
            label for label in item.labels if not self.question or label.kind == tidy(self.name)
        ]


@dataclass(frozen=True)
class Candidate:
    """A threshold, and its head's scores on the held-out clips."""

    threshold: float
    held_out: Alarms

    @property
    def merit(self) -> tuple[int, float]:
        """The negated number of mistakes, and the separation. Higher is better in both."""
        mistakes = (
            self.held_out.false(self.threshold)
            + len(self.held_out.peaks)
            - self.held_out.found(self.threshold)
        )
        return -mistakes, self.held_out.separation


@dataclass(frozen=True)
class Fit:
    """The outcome of fitting one target. `new` is the refitted head with its own threshold."""

    target: Target
    before: Candidate  # the old head and threshold
    old: Candidate  # the old head with a fitted threshold
    new: Candidate
    fitted_hours: float
    held_out_clips: list[str]

    @property
    def takes_new(self) -> bool:
        """Whether the refitted head is used: it must be no worse than the old on either measure."""
        return all(new >= old for new, old in zip(self.new.merit, self.old.merit, strict=True))


def targets_of(model: Model, config: Config, items: Sequence[Item]) -> list[Target]:
    """Return the watches, or the trained head, that have enough clips with and without events."""
    if head := model.stream.own_head:
        known = [Target(head.name, "", head.threshold, head.window)]
    else:
        watches = config.watches.items()
        known = [Target(name, w.question, threshold_of(w, model.thresholds)) for name, w in watches]
    return [
        target
        for target in known
        if FEWEST_CLIPS
        <= sum(bool(target.events_of(item)) for item in items)
        <= len(items) - FEWEST_CLIPS
    ]


def _trace(model: Model, targets: Sequence[Target], item: Item, rate_hz: float) -> list[Trace]:
    watches: Watches = [(target.name, target.question) for target in targets]
    ticker, times, states = Ticker(rate_hz), [], []
    model.stream.reset()
    for frame in Clip(item.path).frames():
        if ticker.due(frame.t):
            # A trained head must not start a reply here, and a watch must see each frame by itself.
            # The exact score is used, since that is what decides near a threshold.
            cue = bool(model.stream.own_head)
            seen = model.stream.see(frame.picture, cue=cue, watches=watches, exact=True)
            states += [what.hidden for what in seen if isinstance(what, FrameScores)]
            times.append(frame.t)
    return [
        Trace(
            item.path,
            np.array(times),
            np.stack([s[target.name] for s in states]),
            target.events_of(item),
            1 / rate_hz,
        )
        for target in targets
    ]


def _logits(head: OnnxModel, hidden: Floats) -> Array:
    score = np.clip(head(hidden)[:, 0].astype(np.float64), 1e-7, 1 - 1e-7)
    return np.asarray(np.log(score / (1 - score)))


def _sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 * (1 + np.tanh(logits / 2)))


def _correction(base: OnnxModel, traces: Sequence[Trace]) -> tuple[Floats, float]:
    """Return the weights and bias of a ridge logistic regression on the base head's logit.

    Both classes have the same total weight.
    """
    hidden = np.concatenate([trace.hidden[trace.clear | trace.quiet] for trace in traces])
    truth = np.concatenate([trace.clear[trace.clear | trace.quiet] for trace in traces])
    centre = hidden.mean(axis=0)
    scale = float(np.linalg.norm(hidden - centre, axis=1).mean()) + 1e-9
    features = np.column_stack([(hidden - centre) / scale, np.ones(len(hidden))])
    weight = np.where(truth, 0.5 / max(truth.sum(), 1), 0.5 / max((~truth).sum(), 1))
    offset, solution = _logits(base, hidden), np.zeros(features.shape[1])
    # The features have about unit length, so a unit step cannot overshoot.
    for _ in range(500):
        error = (_sigmoid(offset + features @ solution) - truth) * weight
        solution -= features.T @ error + _RIDGE * solution
    weights = solution[:-1] / scale
    return weights.astype(np.float32), float(solution[-1] - centre @ weights)


def _level(scores: Array, window: int) -> Array:
    return np.asarray(np.convolve(scores, np.ones(window))[: len(scores)])


def _dealt(traces: Sequence[Trace], hands: int) -> list[list[Trace]]:
    """Split `traces` into `hands` folds, stratified by whether a clip has events."""
    ordered = sorted(traces, key=lambda trace: (not trace.events, trace.name))
    return [ordered[index::hands] for index in range(hands)]


def _fit(edit: Edit, target: Target, traces: Sequence[Trace], per_hour: float) -> Fit:
    bundle = edit.bundle
    earlier = bundle.manifest.calibrations.get(target.name)
    old_part = earlier.part if earlier and earlier.question == target.question else "head"
    base, old_head = OnnxModel(bundle.part("head")), OnnxModel(bundle.part(old_part))
    held_out, *rest = _dealt(traces, _FOLDS)
    fitting = [trace for hand in rest for trace in hand]

    def alarms(head: OnnxModel, chosen: Sequence[Trace]) -> Alarms:
        return Alarms.of(chosen, [_level(head(t.hidden)[:, 0], target.window) for t in chosen])

    # The new head's threshold comes from cross-validated scores.
    unseen, levels = [], []
    for fold in _dealt(fitting, _FOLDS):
        weights, bias = _correction(base, [t for t in fitting if not any(t is f for f in fold)])
        unseen += fold
        levels += [
            _level(_sigmoid(_logits(base, t.hidden) + t.hidden @ weights + bias), target.window)
            for t in fold
        ]
    files = write_corrected_head(
        bundle.part("head"), edit.new_graph("head"), *_correction(base, fitting)
    )

    before, on_fitting = (
        Candidate(target.threshold, alarms(old_head, held_out)),
        alarms(old_head, fitting),
    )
    fit = Fit(
        target,
        before,
        old=replace(before, threshold=on_fitting.threshold_for(per_hour)),
        new=Candidate(
            Alarms.of(unseen, levels).threshold_for(per_hour), alarms(OnnxModel(files[0]), held_out)
        ),
        fitted_hours=on_fitting.hours,
        held_out_clips=[trace.name for trace in held_out],
    )
    part = files[0].stem if fit.takes_new else old_part
    if fit.takes_new:
        edit.put(part, "f32", Form(files=[file.name for file in files]))
    if earlier and earlier.part not in (part, "head"):
        edit.remove(earlier.part, "f32")
    threshold = (fit.new if fit.takes_new else fit.old).threshold
    bundle.manifest.calibrations[target.name] = Calibration(
        question=target.question, threshold=threshold, part=part
    )
    return fit


def fit_watches(
    edit: Edit, model: Model, config: Config, items: Sequence[Item], per_hour: float
) -> list[Fit]:
    """Fit each target for `per_hour` false alarms an hour, and store the results in `edit`."""
    targets = targets_of(model, config, items)
    traces = []
    with bar("Showing the clips to the model", len(items)) as advance:
        for item in items:
            traces.append(_trace(model, targets, item, config.agent.frame_rate_hz))
            advance(1)
    return [
        _fit(edit, target, own, per_hour)
        for target, own in zip(targets, zip(*traces, strict=True), strict=True)
    ]
