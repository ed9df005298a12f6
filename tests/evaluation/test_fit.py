import json
import shutil

import numpy as np
import pytest

from edge_agent.evaluation import fit
from edge_agent.evaluation.alarms import Alarms
from edge_agent.models.bundle import Bundle
from tests.support import of_type, tiny_picture, write_clip

PLAIN, BLUE = tiny_picture("plain", 0), tiny_picture("blue", 3)


@pytest.fixture
def site(tmp_path):
    """Here a blue shape is the event, which neither tiny model reacts to as it comes."""
    random, rows, folder = np.random.default_rng(0), [], tmp_path / "site"
    folder.mkdir()
    for index in range(12):
        start = 2 + index % 3
        shown = [BLUE if index % 2 and start <= t <= start + 2 else PLAIN for t in range(8)]
        lit = [
            np.uint8(np.roll(picture, random.integers(-9, 9), 1) * random.uniform(0.9, 1))
            for picture in shown
        ]
        write_clip(folder / f"{index}.mp4", lit, rate=1)
        events = [{"kind": "fall", "start": start, "end": start + 2.5}] * (index % 2)
        rows.append({"file": f"{index}.mp4", "events": events})
    (folder / "labels.json").write_text(json.dumps(rows))
    return folder


def calibrate(cli, site, bundle):
    out = site.parent / "report"
    done = cli("calibrate", site, "--model", bundle, "--out", out)
    assert done.status == 0, done.err
    assert (out / "trade-off.png").read_bytes().startswith(b"\x89PNG")
    ((name, report),) = json.loads((out / "calibration.json").read_text())["watches"].items()
    return name, report


def reply_times(cli, clip, bundle):
    config = clip.with_name("config.yaml")
    config.write_text("watches: {wave: {question: x, enabled: no}}")
    events = cli(
        "replay", clip, "--no-gate", "--model", bundle, "--config", config, "--events", "-"
    ).events
    return [t for (t,) in of_type(events, "reply", "t")]


@pytest.mark.parametrize(("family", "score"), [("smol", "fall"), ("vispeak", "informative")])
def test_a_fitted_head_sees_the_sites_event_on_clips_that_it_was_not_fitted_to(
    request, cli, site, family, score
):
    bundle = shutil.copytree(request.getfixturevalue(family)("q8_0").folder, site.parent / "bundle")
    name, report = calibrate(cli, site, bundle)
    assert (name, report["taken"], len(report["held_out_clips"])) == (score, "refitted", 4)
    assert [report["refitted"][key] for key in ("events", "found", "false_alarms")] == [2, 2, 0]
    assert Bundle(bundle).manifest.calibrations[name].part == "head-1"
    (t,) = reply_times(cli, site / "1.mp4", bundle)
    assert 3 <= t <= 6 and reply_times(cli, site / "0.mp4", bundle) == []


def test_a_worse_head_is_not_taken(cli, site, smol, monkeypatch):
    bundle = shutil.copytree(smol("q8_0").folder, site.parent / "bundle")
    calibrate(cli, site, bundle)
    real = fit._correction
    monkeypatch.setattr(
        fit, "_correction", lambda *given: tuple(-3 * part for part in real(*given))
    )
    assert calibrate(cli, site, bundle)[1]["taken"] == "old"
    assert Bundle(bundle).manifest.calibrations["fall"].part == "head-1"
    assert sorted(file.name for file in bundle.glob("head*.onnx")) == [
        "head-1.onnx",
        "head.f32.onnx",
    ]


def test_too_few_labels_are_refused_before_anything_changes(cli, site, smol):
    bundle = shutil.copytree(smol().folder, site.parent / "bundle")
    (site / "labels.json").write_text(
        json.dumps(json.loads((site / "labels.json").read_text())[:4])
    )
    assert cli("calibrate", site, "--model", bundle).refused("label more clips")
    assert Bundle(bundle).manifest == smol().manifest


@pytest.mark.parametrize(
    ("per_hour", "threshold", "found"), [(0, 0.85, 1), (1, 0.6, 2), (2, 0.25, 3)]
)
def test_a_threshold_keeps_to_the_wanted_rate(per_hour, threshold, found):
    alarms = Alarms(np.array([0.4, 0.7, 0.9]), [np.array([0.1, 0.8, 0.8, 0.1, 0.5, 0.1])], hours=1)
    assert alarms.threshold_for(per_hour) == pytest.approx(threshold)
    assert (alarms.false(threshold), alarms.found(threshold)) == (per_hour, found)
