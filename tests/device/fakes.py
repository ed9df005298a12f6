"""Puts the stand-ins for TensorRT and CUDA in the real modules' place."""

import sys

from tests.device import fake_cuda, fake_tensorrt

VERSIONS = ("10.3.0", "11.4.0.106")


def install(monkeypatch, version=VERSIONS[0]):
    """Returns the card, on which a test sets faults and counts calls."""
    monkeypatch.setitem(sys.modules, "tensorrt", fake_tensorrt)
    monkeypatch.setitem(sys.modules, "cuda.bindings.runtime", fake_cuda)
    monkeypatch.setattr(fake_tensorrt, "__version__", version)
    flag = fake_tensorrt._typing_flag(version)
    monkeypatch.setattr(fake_tensorrt, "NetworkDefinitionCreationFlag", flag)
    monkeypatch.setattr(fake_cuda, "_card", fake_cuda._Card())
    return fake_cuda._card
