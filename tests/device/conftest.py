"""These run on stand-ins for both versions of TensorRT, and with `make test-device` on a GPU."""

import os

import pytest

from tests.device.fakes import VERSIONS, install

ON_DEVICE = bool(os.environ.get("ON_DEVICE"))


@pytest.fixture(autouse=True)
def engines(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/edge-agent/engines"


@pytest.fixture(params=["real"] if ON_DEVICE else VERSIONS)
def gpu(request, monkeypatch):
    """The configuration's keys that put the model on it."""
    if not ON_DEVICE:
        install(monkeypatch, request.param)
    decoder = "cuda" if ON_DEVICE else "cpu"
    return {"encoder_device": "tensorrt", "decoder_device": decoder, "threads": 1}


@pytest.fixture
def card(monkeypatch):
    """Always the stand-in, for faults that a real GPU cannot be asked to have."""
    return install(monkeypatch)
