"""Exports a checkpoint as a bundle."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from edge_agent.arrays import Array, Floats
from edge_agent.backends.llama import Decoder
from edge_agent.config import usable_cores
from edge_agent.errors import AgentError, InputError
from edge_agent.export import hub, patterns
from edge_agent.export.checkpoint import Checkpoint, Tensors, read_json
from edge_agent.export.decoder import float32_hidden
from edge_agent.export.forms import FORMS, Recipe
from edge_agent.export.gguf_file import (
    Quant,
    decoder_size,
    embedding_type,
    write_decoder,
    write_embeddings,
)
from edge_agent.export.graph import Graph
from edge_agent.export.stand_ins import DryGraph, DryRun, RandomTensors
from edge_agent.files import new_folder, require_space
from edge_agent.models import bundle as names
from edge_agent.models.bundle import Bundle, Form, Manifest, Stored
from edge_agent.models.family import Encoder, Family, Plan, Source
from edge_agent.models.quantise import FAR_OFF, Samples, compare, make_forms, release_memory
from edge_agent.models.registry import FAMILIES
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.progress import bar, note

_FITTING, _HELD_OUT = 6, 1  # generated samples; each costs a float32 pass of the encoder
_SMALL_FILES = 10_000_000  # bytes, generously: the graphs' structure and the reference outputs
_HUB_FILES = (
    "config.json",
    "*.json",
    "merges.txt",
    "README.md",
    "*/train.yaml",
    "model*.safetensors",
)
_BUNDLE_SUFFIXES = {".yaml", ".onnx", ".weights", ".gguf", ".npy", ".npz", ".json", ".partial"}


@dataclass
class _Contents:
    parts: dict[str, dict[str, Form]] = field(default_factory=dict)
    reference: dict[str, Array] = field(default_factory=dict)


def _family_of(folder: Path) -> Family:
    config = read_json(folder / "config.json")
    for family in FAMILIES.values():
        if family.recognises(config):
            return family
    raise InputError(
        f"{folder / 'config.json'}: the model type {config.get('model_type')!r:.60} is not "
        f"supported; export a checkpoint of one of these families: {', '.join(FAMILIES)}"
    )


def _licence(folder: Path, family: Family) -> str:
    card = folder / "README.md"
    text = card.read_text(encoding="utf-8", errors="replace") if card.is_file() else ""
    stated = re.search(r"^license: *['\"]?([\w.+-]+)", text, re.MULTILINE)
    licence = stated[1] if stated else "not stated by the checkpoint"
    return f"{licence}; {family.licence_note}" if family.licence_note else licence


def _require_replaceable(out: Path) -> None:
    if not out.exists():
        return
    if out.is_dir():
        found = list(out.iterdir())
        ours = all(file.is_file() and file.suffix in _BUNDLE_SUFFIXES for file in found)
        if not found or (ours and (out / names.MANIFEST).exists()):
            return
    raise InputError(f"{out}: exists and holds more than a bundle; choose a new folder for --out")


def check_tensors(plan: Plan, dry: DryRun) -> None:
    """Check every tensor's name and shape without reading any."""
    for name, expected in plan.decoder.tensors().items():
        dry.check(name, *expected)
    for write in plan.graphs.values():
        write(DryGraph(), dry)


def _checked_size(plan: Plan, tensors: Tensors, quant: Quant) -> int:
    shape, dry = plan.decoder, DryRun(tensors)
    check_tensors(plan, dry)
    # A graph's weight takes 4 + 2 + 1 + 1 bytes over its forms, or 4 + 4 while it is calibrated.
    table = shape.tokens * shape.width * embedding_type(quant).itemsize
    return decoder_size(shape, quant) + table + 8 * dry.values + len(plan.tokenizer) + _SMALL_FILES


def _generated(encoder: Encoder) -> Samples:
    seeds = range(_FITTING + _HELD_OUT)
    if encoder.takes == "picture":
        raw: list[Array] = [patterns.picture(seed) for seed in seeds]
    else:
        raw = [patterns.sound(seed, SAMPLE_RATE, SAMPLE_RATE) for seed in seeds]
    return Samples(f"generated {encoder.takes}s", raw[:_FITTING], raw[_FITTING:])


def _write_graphs(draft: Path, plan: Plan, tensors: Tensors, contents: _Contents) -> None:
    with bar("Writing the graphs", len(plan.graphs)) as advance:
        for part, write in plan.graphs.items():
            with Graph(draft / f"{part}.f32.onnx") as graph:
                write(graph, tensors)
            contents.parts[part] = {"f32": Form(files=[file.name for file in graph.files()])}
            advance(1)


def _write_forms(draft: Path, part: str, encoder: Encoder, contents: _Contents) -> None:
    targets = {form: draft / f"{part}.{form}.onnx" for form in FORMS}
    samples = _generated(encoder)
    source = draft / contents.parts[part]["f32"].files[0]
    forms, reference = make_forms(source, encoder, targets, samples, Recipe(), usable_cores())
    contents.reference[f"{part}_input"] = encoder.prepare(samples.held_out[0])
    contents.reference[f"{part}_output"] = reference[0]
    for precision, form in forms.items():
        if form.mean_cosine >= FAR_OFF:
            contents.parts[part][precision] = form
            continue
        note(
            f"Left out the {precision} {part} encoder: its cosine against float32 is only "
            f"{form.mean_cosine:.3f}; the other forms serve in its place."
        )
        for name in form.files:
            (draft / name).unlink()


def _write_decoder(
    draft: Path, plan: Plan, tensors: Tensors, quant: Quant, contents: _Contents
) -> tuple[Floats, Floats]:
    """Write the decoder and embeddings. Return its hidden states on the probe, and float32's."""
    shape, path, threads = plan.decoder, draft / names.DECODER, usable_cores()
    with bar("Writing the decoder", decoder_size(shape, quant), in_bytes=True) as advance:
        write_decoder(path, tensors, shape, quant, threads=threads, advance=advance)
    with bar("Checking the decoder", 3) as advance:
        write_embeddings(draft / names.EMBEDDINGS, tensors, shape, quant)
        advance(1)
        vectors = plan.probe(tensors, draft)
        reference = float32_hidden(tensors, shape, vectors)
        release_memory()
        advance(1)
        decoder = Decoder(path, capacity=len(vectors), threads=threads, exact=quant == "f32")
        hidden = decoder.evaluate(vectors, range(len(vectors))).hidden
        del decoder
        release_memory()
        advance(1)
    contents.reference |= {"decoder_input": vectors, "decoder_output": reference}
    return hidden, reference


def build(
    family: Family, source: Source, out: Path, quant: Quant | None, origin: str, licence: str
) -> Bundle:
    """Export `source` as a bundle in `out`, checking each quantised part against float32."""
    quant = quant or family.default_quant
    plan, tensors = family.plan(source), source.tensors
    if problem := plan.decoder.problem():
        raise InputError(f"{source.folder}: {problem}; use the files that came with these weights")
    require_space(out, _checked_size(plan, tensors, quant))
    settings = plan.settings.model_dump(mode="json")
    contents = _Contents()
    with new_folder(out) as draft:
        _write_graphs(draft, plan, tensors, contents)
        for part, encoder in family.encoders(settings).items():
            _write_forms(draft, part, encoder, contents)
        hidden, reference = _write_decoder(draft, plan, tensors, quant, contents)
        decoder = compare([draft / names.DECODER], hidden, reference, None)
        if decoder.mean_cosine < FAR_OFF:
            raise AgentError(
                f"{origin}: the {quant} decoder is far from float32 (cosine "
                f"{decoder.mean_cosine:.3f}); export with a more precise --quant"
            )
        contents.parts["decoder"] = {quant: decoder}
        np.savez_compressed(draft / names.REFERENCE, **contents.reference)
        (draft / names.TOKENIZER).write_bytes(plan.tokenizer)
        Manifest(
            family=family.name,
            source=origin,
            licence=licence,
            synthetic=isinstance(tensors, RandomTensors),
            quant=quant,
            positions=plan.decoder.positions,
            settings=settings,
            parts=contents.parts,
            files={file.name: Stored.of(file) for file in sorted(draft.iterdir())},
        ).save(draft)
    return Bundle(out)


def export(
    checkpoint: str, out: Path, quant: Quant | None = None, sides: Mapping[str, Path] | None = None
) -> Bundle:
    """Export `checkpoint`, a folder or a Hugging Face hub name, as a bundle in `out`."""
    _require_replaceable(out)
    folder, origin = Path(checkpoint), Path(checkpoint).resolve().name
    if not folder.is_dir():
        if not hub.is_hub_name(checkpoint):
            raise InputError(f"{checkpoint}: is not a folder or a hub name; check the path")
        # The small files come first, to refuse an unsupported model before the large download.
        _family_of(hub.download(checkpoint, ["config.json"]))
        folder = hub.download(checkpoint, _HUB_FILES, check=Checkpoint)
        origin = f"{checkpoint}@{folder.name}"
    family = _family_of(folder)
    source = Source(folder, Checkpoint(folder), sides or {})
    return build(family, source, out, quant, origin, _licence(folder, family))


def export_synthetic(name: str, out: Path, quant: Quant | None = None) -> Bundle:
    """Export a bundle with the shapes of the real model `name`, and random weights."""
    makers = {known: family for family in FAMILIES.values() for known in family.synthetic}
    if name not in makers:
        raise InputError(f"--synthetic {name}: is not known; choose from {', '.join(makers)}")
    _require_replaceable(out)
    with tempfile.TemporaryDirectory() as folder:
        makers[name].synthetic[name](Path(folder))
        source = Source(Path(folder), RandomTensors())
        return build(makers[name], source, out, quant, f"synthetic {name}", "none: random weights")
