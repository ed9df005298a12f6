import pytest

from edge_agent.config import ModelConfig
from edge_agent.errors import AgentError
from edge_agent.models import footprint
from edge_agent.models.parts import Parts
from tests.profiling.boards import tree
from tests.support import TINY

ON_GPU = ModelConfig(encoder_device="tensorrt", decoder_device="cuda")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def having(kilobytes, files=()):
        meminfo = {"proc/meminfo": f"MemTotal: 99999999 kB\nMemAvailable: {kilobytes} kB\n"}
        monkeypatch.setattr(footprint, "ROOT", tree(tmp_path, meminfo | dict(files)))

    return having


def test_a_model_that_does_not_fit_is_refused_unloaded_with_the_sum(
    cli, machine, smol, monkeypatch
):
    bundle = smol("q8_0")
    machine(1000)
    assert Parts(bundle, ModelConfig(check_memory=False)).decoder.capacity == 4096
    monkeypatch.setattr("edge_agent.backends.llama.Decoder", lambda *_, **__: pytest.fail("loaded"))
    done = cli("replay", TINY / "clips/plain.mp4", "--model", bundle.folder, "--profile", "cpu")
    # Keys and values, 2 layers, one head of 64, 2 bytes each, 4,096 + 1,024 positions.
    words = ("needs decoder", "+ cache 2.6 MB + vision", "of memory, and 1.0 MB is free")
    assert done.refused(*words, status=1)


def test_a_services_own_limit_counts(machine, tmp_path):
    groups = {
        "proc/self/cgroup": "0::/system.slice/kiosk.service\n",
        "sys/fs/cgroup/system.slice/kiosk.service/memory.max": "max\n",
        "sys/fs/cgroup/system.slice/memory.max": "3000000\n",
        "sys/fs/cgroup/system.slice/memory.stat": "anon 1000000\nfile 1900000\n",
    }
    machine(9000, groups)
    assert footprint.free_memory(tmp_path) == 2_000_000


def test_a_pcs_gpu_has_memory_of_its_own_and_a_jetsons_has_none(machine, vispeak, monkeypatch):
    bundle = vispeak("q8_0")
    machine(10_000)
    monkeypatch.setattr(footprint, "free_gpu_memory", lambda: 10**8)
    with pytest.raises(AgentError, match=r"audio .* CUDA .* of GPU memory, and 100.0 MB is free"):
        footprint.require_memory(bundle, ON_GPU)
    monkeypatch.setattr(footprint, "free_gpu_memory", lambda: 10**10)
    footprint.require_memory(bundle, ON_GPU)
    machine(10_000, {"etc/nv_tegra_release": ""})
    with pytest.raises(AgentError, match=r"of memory, and 10.2 MB is free"):
        footprint.require_memory(bundle, ON_GPU)
