import json
import os

import pytest

from edge_agent.config import Config
from edge_agent.service import doctor
from edge_agent.service.doctor import Doctor
from edge_agent.service.prepare import network_needs
from tests.service.running import STILL


def test_a_healthy_machine(cli, vispeak, tmp_path):
    (config := tmp_path / "c.yaml").write_text(f"camera: {{source: '{STILL}'}}")
    done = cli("doctor", "--json", "--config", config, "--model", vispeak().folder)
    report = json.loads(done.out)
    assert (done.status, report["ok"], len(report["checks"])) == (0, True, 16)
    assert all(bool(row["remedy"]) == (row["status"] != "ok") for row in report["checks"])


def test_each_failure_has_its_remedy(tmp_path, monkeypatch):
    if os.path.exists("/dev/nvidiactl"):
        pytest.skip("there is a GPU here")
    files = {
        "etc/nv_tegra_release": "# R35 (release), REVISION: 4.1",
        "proc/meminfo": "MemAvailable: 100 kB",
        "dev/nvmap": "",
        "site/opencv_python-5.1.dist-info/METADATA": "Name: opencv-python\nVersion: 5.1",
        "site/onnxruntime_gpu-1.32.dist-info/METADATA": "Name: onnxruntime_gpu\nVersion: 1.32",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(content)
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.setenv("XDG_CACHE_HOME", "/proc/none")
    monkeypatch.setattr(doctor.os, "access", lambda path, mode: False)
    keys = {
        "model": {"encoder_device": "tensorrt", "decoder_device": "cuda"},
        "camera": {"source": "63"},
        "hearing": {"microphone": "absent"},
    }
    found = {f.check: f for f in Doctor(Config.model_validate(keys), tmp_path).examine()}
    remedies = {
        "jetpack": "flash JetPack",
        "cuda": "make setup",
        "tensorrt": "",
        "llama.cpp": "make setup",
        "opencv": "pip uninstall",
        "onnxruntime": "pip uninstall",
        "permissions": "group" if os.getgid() == 0 else "usermod",
        "camera": "plug it in",
        "microphone": "plug",
        "disk": "another place",
        "bundle": "edge-agent prepare",
        "engines": "edge-agent prepare",
    }
    assert {name for name, finding in found.items() if finding.status == "fail"} == set(remedies)
    assert all(found[n].detail and words in found[n].remedy for n, words in remedies.items())


@pytest.mark.parametrize(
    ("keys", "needs"),
    [
        ({}, []),
        ({"camera": {"source": "rtsp://a:b@192.0.2.7:554/x"}}, ["192.0.2.7"]),
        ({"camera": {"source": "rtspsrc location=rtsp://localhost/x ! decodebin"}}, []),
        ({"camera": {"source": "rtsp://door.test/x"}}, ["any"]),
        ({"staff": {"command": "call-staff"}}, ["any"]),
    ],
)
def test_the_network_is_opened_only_as_far_as_the_configuration_needs(keys, needs):
    assert network_needs(Config.model_validate(keys)) == needs
