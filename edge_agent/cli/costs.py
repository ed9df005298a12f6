"""Tabulates the size and the quantisation error of each part of a bundle."""

from edge_agent.cli.terminal import plain, table
from edge_agent.files import size_text
from edge_agent.models.bundle import Bundle


def describe(bundle: Bundle) -> str:
    manifest = bundle.manifest
    rows = [["part", "precision", "ranges from", "size", "mean cosine", "least cosine"]]
    for part, forms in manifest.parts.items():
        for precision, form in forms.items():
            size = size_text(sum(manifest.files[name].size for name in form.files))
            cosines = [f"{value:.4f}" for value in (form.mean_cosine, form.least_cosine)]
            measured = precision != "f32" or part == "decoder"
            rows.append(
                [
                    part,
                    precision,
                    form.calibrated_on or "",
                    size,
                    *(cosines if measured else ["", ""]),
                ]
            )
    total = size_text(sum(stored.size for stored in manifest.files.values()))
    heading = plain(f"{bundle.folder}: {manifest.source}, {total}")
    licence = f"Licence: {plain(manifest.licence)}"
    return "\n".join([heading, licence, table(rows, words=3), "Cosines are against float32."])
