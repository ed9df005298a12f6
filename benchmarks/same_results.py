"""Whether the shortcuts keep the results of `replay --benchmark clips`."""

import json
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.common import Target, run_program
from edge_agent.models.bundle import Bundle

_NAME = "labelled clips whose result the shortcuts change"


def _results(bundle: Bundle, data: Path, settings: dict[str, object]) -> Any:
    with tempfile.TemporaryDirectory() as name:
        config = Path(name) / "config.yaml"
        config.write_text(json.dumps({"model": settings}))
        model = ("--model", bundle.folder, "--config", config)
        run_program("replay", "--benchmark", "clips", data, "--out", name, *model)
        return json.loads((Path(name) / "results.json").read_text())


def compare(bundle: Bundle, data: Path | None) -> list[Target]:
    if data is None:
        return [Target(_NAME, None, at_most=0, beside="give --labelled DATA_DIR")]
    runs = {
        "without": _results(bundle, data, {"skip_unchanged": False}),
        "with": _results(bundle, data, {}),
    }
    plain, fast = (
        {(m["file"], m.get("missed"), m.get("false")) for m in run["mistakes"]["replies"]}
        for run in runs.values()
    )
    beside = "\n".join(
        f"{name} them, on {run['clips']} clips: "
        + "; ".join(
            "{} {found}/{labelled}, {false} false".format(k, **r) for k, r in run["replies"].items()
        )
        for name, run in runs.items()
    )
    return [Target(_NAME, len({file for file, *_ in plain ^ fast}), at_most=0, beside=beside)]
