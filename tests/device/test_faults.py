"""What only the stand-ins can show: a GPU's faults, and exactly what is asked of it."""

import gc
import signal
import subprocess
import sys

import numpy as np
import pytest

from edge_agent.backends import tensorrt
from edge_agent.config import ModelConfig
from edge_agent.errors import AgentError
from edge_agent.models.bundle import REFERENCE
from edge_agent.models.engines import Slot
from tests.device import fake_tensorrt
from tests.device.fakes import VERSIONS, install
from tests.support import ROOT, TINY

KILLED = """
import os, signal, sys, pytest
from edge_agent import files
from edge_agent.cli.main import main
from tests.device.fakes import install
card, die = install(pytest.MonkeyPatch()), lambda *_: os.kill(os.getpid(), signal.SIGKILL)
if sys.argv[1] == "building":
    card.on_build = die
elif sys.argv[1] == "checking":
    card.distort = lambda output: die() if card.launches else output
else:
    files.sync = lambda draft: ".engine" in draft.name and (os.truncate(draft, 9000) or die())
main(["engine", "--model", sys.argv[2]])
"""


@pytest.fixture
def slot(card, smol):
    return lambda **keys: Slot(smol(), ModelConfig(**{"encoder_precision": "f16"} | keys), "vision")


@pytest.fixture
def pixels(smol):
    return np.load(smol().file(REFERENCE))["vision_input"]


def test_a_frame_is_one_graph_launch_with_no_allocation_and_all_is_freed(card, slot, pixels):
    engine = slot().ready().engine
    before = card.allocations, card.enqueues, card.launches + 5
    for _ in range(5):
        engine(pixels)
    assert (card.allocations, card.enqueues, card.launches) == before
    with pytest.raises(AgentError, match=r"takes \(1, 3, 128, 128\)"):
        engine(pixels[:, :1])
    del engine
    gc.collect()
    assert not (card.pinned or card.device or card.streams or card.graphs)


def test_an_engine_that_cannot_be_captured_runs_plainly_and_says_so(card, slot):
    card.capturable = False
    ready = slot().ready()
    assert ready.agreement.least_cosine > 0.999 and card.launches == 0
    assert ready.engine.backend == "tensorrt 10.3.0 without graph replay"


@pytest.mark.parametrize(
    "distort",
    [
        lambda y: y * 1.05,
        lambda y: y * 0,
        lambda y: y[::-1],
        lambda y: np.where(y == y.max(), np.inf, y),
        lambda y: np.vstack([-y[:1], y[1:]]),
    ],
    ids=["too large", "zero", "reordered", "an overflow", "one token"],
)
def test_an_engine_that_builds_but_computes_wrongly_is_never_kept(card, slot, engines, distort):
    card.distort = distort
    with pytest.raises(AgentError, match=r"wrong outputs .*encoder_precision to f32"):
        slot().ready()
    assert list(engines.iterdir()) == []


def test_a_cached_engine_is_checked_again_and_rebuilt_without_its_timings(card, slot):
    slot().ready()
    card.distort = lambda y: -y if len(card.builds) == 1 else y
    assert slot().ready().found.why.startswith("its outputs are wrong")
    card.loads = False
    assert slot().ready().found.why == "TensorRT does not load it"
    assert card.builds == [b""] * 3


def test_timings_are_shared_between_builds_on_one_gpu(card, slot, smol):
    slot().ready()
    slot(encoder_precision="f32").ready()
    assert card.builds[0] == b"" and b"vision.f16" in card.builds[1]
    tensorrt.build(smol().part("vision"), workspace_mb=64, timings=b"another GPU's")
    assert card.builds[2] == b""


def test_an_upgrade_or_another_board_gets_a_new_engine_in_the_old_ones_place(
    monkeypatch, slot, engines
):
    slot().ready()
    card = install(monkeypatch, VERSIONS[1])
    assert slot().ready().found.why == "built for another version of TensorRT"
    card.multiprocessors = 16
    assert slot().ready().found.why == "built for another GPU"
    assert card.builds == [b"", b""] and len(list(engines.glob("*.engine"))) == 1


@pytest.mark.parametrize("moment", ["building", "checking", "writing"])
def test_a_killed_build_leaves_nothing_that_passes_for_an_engine(card, cli, smol, engines, moment):
    killed = subprocess.run([sys.executable, "-c", KILLED, moment, smol().folder], cwd=ROOT)
    assert killed.returncode == -signal.SIGKILL and not list(engines.glob("*.engine"))
    assert "missing" in cli("engine", "--status", "--model", smol().folder).out
    assert "built in" in cli("engine", "--model", smol().folder).out
    assert not list(engines.glob(".*"))


@pytest.mark.parametrize(
    ("fault", "value", "words"),
    [
        ("present", False, "cudaErrorNoDevice.*render groups"),
        ("full", True, "cudaErrorMemoryAllocation.*close other programs"),
        ("workspace_needed", 2 << 30, "any implementation.*raise model.workspace_mb"),
    ],
)
def test_a_failing_gpu_gets_its_cause_and_remedy(card, slot, fault, value, words):
    setattr(card, fault, value)
    with pytest.raises(AgentError, match=words):
        slot().ready()


def test_the_parsers_own_complaint_is_passed_on(card, smol):
    with pytest.raises(AgentError, match="Plugin not found: DynamicQuantizeMatMul"):
        tensorrt.build(smol().part("vision", "int8"), workspace_mb=64)


def test_a_graph_that_breaks_the_rules_is_refused_before_a_build(card, cli, smol, tmp_path):
    (tmp_path / "int8.yaml").write_text("model: {encoder_precision: int8}")
    for flags in ((), ("--check-graphs",)):
        done = cli("engine", *flags, "--model", smol().folder, "--config", tmp_path / "int8.yaml")
        assert done.refused("is not for TensorRT", "f32 or f16 or qdq")
    assert card.builds == []


@pytest.mark.parametrize("version", ["8.6.2", "10.2.0", "12.0.1"])
def test_other_versions_are_refused(card, cli, monkeypatch, version):
    monkeypatch.setattr(fake_tensorrt, "__version__", version)
    assert cli("engine").refused(version, "from 10.3 to 11", status=1)


def test_without_tensorrt_nothing_falls_back_to_the_cpu(cli, monkeypatch, vispeak, tmp_path):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    model = ("--model", vispeak().folder)
    (tmp_path / "gpu.yaml").write_text("model: {encoder_device: tensorrt}")
    assert cli("engine", *model).refused("TensorRT cannot be imported", status=1)
    done = cli("replay", TINY / "clips/plain.mp4", *model, "--config", tmp_path / "gpu.yaml")
    assert done.refused("TensorRT cannot be imported", status=1)
    assert cli("engine", "--check-graphs", *model).out.count("keeps TensorRT's rules") == 2
