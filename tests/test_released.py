"""What the first release wrote still opens, and what its users' scripts met is still there."""

import json
import tarfile

import pytest
import yaml

from edge_agent.bench.videofdb.adapter import provider
from edge_agent.config import load_config
from edge_agent.evaluation.videofdb import adapter
from edge_agent.models.bundle import Bundle
from tests.record_release import RELEASED, surface
from tests.support import ROOT

THEN = json.loads((RELEASED / "surface.json").read_text())


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    with tarfile.open(RELEASED / "bundles.tar.xz") as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("released"))
    return folder


def test_its_flags_routes_metrics_events_and_staff_lines_are_all_there(bundles, tmp_path):
    now = surface(ROOT, bundles, tmp_path)
    assert {part: set(then) - set(now[part]) for part, then in THEN.items()} == {
        part: set() for part in now
    }
    assert all(THEN.values())


@pytest.mark.parametrize("family", ["smolvlm", "vispeak"])
def test_its_bundles_open_whole(bundles, family):
    bundle = Bundle(bundles / family)
    assert bundle.manifest.family == family
    assert all(bundle.file(name).is_file() for name in bundle.manifest.files)


def within(then, now):
    if not isinstance(then, dict):
        return then == now
    return all(within(value, now[key]) for key, value in then.items())


def test_its_configuration_keeps_every_key_and_value():
    path = RELEASED / "config.yaml"
    assert within(yaml.safe_load(path.read_text()), load_config(path).model_dump(mode="json"))


def test_the_adapter_is_at_its_released_path():
    assert provider is adapter.provider
