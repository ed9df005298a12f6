"""Makes the quantised forms of a bundle's encoders, and measures the accuracy of each."""

import ctypes
import gc
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_agent.arrays import Array, Floats, cosines
from edge_agent.backends.onnx import OnnxModel
from edge_agent.errors import AgentError
from edge_agent.export.forms import Recipe, measure_ranges, write_form
from edge_agent.models.bundle import Form
from edge_agent.models.family import Encoder
from edge_agent.progress import bar

# The mean cosine against float32 below which a part is refused. Working parts score 0.97 and up.
FAR_OFF = 0.9


@dataclass(frozen=True)
class Samples:
    """Raw encoder inputs: `fitting` for calibration, and `held_out` for checking the result."""

    origin: str
    fitting: Sequence[Array]
    held_out: Sequence[Array]


def release_memory() -> None:
    """Return freed memory to the system, so that one step's peak does not add to the next one's."""
    gc.collect()
    with suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)


def compare(files: Sequence[Path], ours: Floats, reference: Floats, origin: str | None) -> Form:
    """Return the manifest entry for `files`, with the cosines between `ours` and `reference`."""
    agreement = np.nan_to_num(cosines(ours, reference))
    return Form(
        files=[file.name for file in files],
        mean_cosine=round(float(agreement.mean()), 5),
        least_cosine=round(float(agreement.min()), 5),
        calibrated_on=origin,
    )


def outputs(path: Path, inputs: Sequence[Floats], threads: int) -> Floats:
    """Run the graph at `path` on the CPU, and return its first output for each input, stacked."""
    model = OnnxModel(path, threads=threads)
    results = np.stack([model.run(values)[0] for values in inputs])
    del model
    release_memory()
    return results


def make_forms(
    source: Path,
    encoder: Encoder,
    targets: dict[str, Path],
    samples: Samples,
    recipe: Recipe,
    threads: int,
) -> tuple[dict[str, Form], Floats]:
    """Quantise the float32 encoder `source` into each form of `targets`.

    Return the forms by precision, and the float32 outputs for the held-out samples.
    """
    part = source.name.split(".")[0]
    scratch = next(iter(targets.values())).parent
    steps = len(samples.fitting) + 1 + len(targets)
    with bar(f"Quantising the {part} encoder", steps) as advance:
        fitting = map(encoder.prepare, samples.fitting)
        ranges = measure_ranges(source, scratch, fitting, threads=threads, advance=advance)
        release_memory()
        held_out = [encoder.prepare(sample) for sample in samples.held_out]
        reference = outputs(source, held_out, threads)
        if not np.isfinite(reference).all():
            raise AgentError(f"the {part} encoder gives NaN at float32; check the checkpoint")
        advance(1)
        forms = {}
        for form, target in targets.items():
            files = write_form(source, target, form, ranges, recipe)
            origin = None if form == "f16" else samples.origin
            forms[form] = compare(files, outputs(target, held_out, threads), reference, origin)
            advance(1)
    return forms, reference
