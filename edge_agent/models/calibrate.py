"""Recalibrates the INT8 encoders' activation ranges on a site's own footage."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from edge_agent.arrays import Array
from edge_agent.config import usable_cores
from edge_agent.errors import AgentError, InputError
from edge_agent.export.forms import Recipe
from edge_agent.files import require_space
from edge_agent.models.bundle import Form
from edge_agent.models.edit import Edit
from edge_agent.models.family import Encoder
from edge_agent.models.load import family_of
from edge_agent.models.quantise import FAR_OFF, Samples, compare, make_forms, outputs
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.sources.source import Source
from edge_agent.timing import Ticker

_RANGED = ("int8", "qdq")
_FRAMES_A_SECOND = 2
_ONE_HELD_OUT_IN = 5


@dataclass(frozen=True)
class Change:
    """An encoder form's agreement with float32 on held-out samples, before and after refitting."""

    part: str
    precision: str
    before: Form | None
    after: Form


def _pictures(sources: Sequence[Source]) -> Iterator[Callable[[], Array]]:
    for source in sources:
        ticker = Ticker(_FRAMES_A_SECOND)
        for frame in source.frames():
            if ticker.due(frame.t):
                yield partial(getattr, frame, "picture")


def _seconds(sources: Sequence[Source]) -> Iterator[Callable[[], Array]]:
    for source in sources:
        sound = np.zeros(0, np.float32)
        for piece in source.sound(SAMPLE_RATE):
            sound = np.concatenate([sound, piece])
            while len(sound) >= SAMPLE_RATE:
                second, sound = np.split(sound, [SAMPLE_RATE])
                yield second.copy


def _draw(candidates: Iterable[Callable[[], Array]], wanted: int) -> list[Array]:
    """Sample `wanted` candidates uniformly, in one pass and bounded memory (reservoir sampling)."""
    chance, kept = random.Random(0), list[Array]()
    for index, make in enumerate(candidates):
        if index < wanted:
            kept.append(make())
        elif (slot := chance.randrange(index + 1)) < wanted:
            kept[slot] = make()
    chance.shuffle(kept)
    return kept


def _samples(encoder: Encoder, sources: Sequence[Source], recipe: Recipe) -> Samples | None:
    candidates = _pictures(sources) if encoder.takes == "picture" else _seconds(sources)
    drawn = _draw(candidates, recipe.samples)
    if len(drawn) < 2:
        return None
    held = max(1, len(drawn) // _ONE_HELD_OUT_IN)
    return Samples(f"{len(drawn) - held} {encoder.takes}s of the site", drawn[held:], drawn[:held])


def _refit(
    edit: Edit, part: str, encoder: Encoder, samples: Samples, recipe: Recipe
) -> list[Change]:
    bundle = edit.bundle
    threads, known = usable_cores(), bundle.manifest.parts[part]
    require_space(
        bundle.folder, sum(bundle.manifest.files[name].size for name in known["f32"].files)
    )
    targets = {precision: edit.new_graph(f"{part}.{precision}") for precision in _RANGED}
    forms, reference = make_forms(bundle.part(part), encoder, targets, samples, recipe, threads)
    held_out = [encoder.prepare(sample) for sample in samples.held_out]
    changes = []
    for precision, form in forms.items():
        if form.mean_cosine < FAR_OFF:
            raise AgentError(
                f"{bundle.folder}: is unchanged, because the new {precision} {part} encoder is far "
                f"from float32 (cosine {form.mean_cosine:.3f}); give more varied clips, or raise "
                "keep_float in a recipe"
            )
        before = None
        if precision in known:
            old = bundle.part(part, precision)
            before = compare([old], outputs(old, held_out, threads), reference, None)
        changes.append(Change(part, precision, before, form))
    return changes


def calibrate(edit: Edit, sources: Sequence[Source], recipe: Recipe) -> list[Change]:
    """Replace each encoder's int8 and qdq forms with ones calibrated on `sources`."""
    bundle, changes = edit.bundle, list[Change]()
    for part, encoder in family_of(bundle).encoders(bundle.manifest.settings).items():
        if samples := _samples(encoder, sources, recipe):
            changes += _refit(edit, part, encoder, samples, recipe)
        elif encoder.takes == "picture":
            raise InputError(f"{sources[0].name}: is too short; give at least a second")
    for change in changes:
        edit.put(change.part, change.precision, change.after)
    return changes
