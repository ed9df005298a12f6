"""scripts/setup.sh, with stand-ins for pip, apt, the CUDA driver and a Jetson's release file."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT

PYTHON = f"""#!/bin/bash
[[ $1 == -m ]] || exec {sys.executable} "$@"
echo "$* CMAKE_ARGS=$CMAKE_ARGS" >>"$LOG"
if [[ $2 == venv ]]; then mkdir -p "${{@: -1}}/bin"; cp "$0" "${{@: -1}}/bin/python"; fi
if [[ $* == *--wheel-dir* ]]; then mkdir -p "${{@: -2:1}}"; touch "${{@: -2:1}}/llama.whl"; fi
"""
DRIVER = """int cuInit(int flags) { return %d; }
int cuDeviceGetAttribute(int *out, int key, int gpu) { *out = key == 75 ? 8 : 7; return 0; }
"""


@pytest.fixture
def setup(tmp_path):
    def run(*, gpu=False, jetson=False, **tools):
        found = "echo libGL.so.1 libglib-2.0.so.0 libportaudio.so.2"
        for name, body in ({"python": PYTHON, "nvcc": "", "ldconfig": found} | tools).items():
            tool = tmp_path / name.replace("_", "-")
            tool.write_text(body if body.startswith("#!") else f"#!/bin/sh\n{body}\n")
            tool.chmod(0o755)
        compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
        subprocess.run(compiler, input=DRIVER % (0 if gpu else 100), text=True, check=True)
        if jetson:
            (tmp_path / "release").touch()
        log = tmp_path / "log"
        log.write_text("")
        environment = {
            "PATH": f"{tmp_path}:{os.defpath}",
            "PYTHON": tmp_path / "python",
            "LD_LIBRARY_PATH": tmp_path,
            "TEGRA_RELEASE": tmp_path / "release",
            "HOME": tmp_path,
            "LOG": log,
        }
        script = ["bash", ROOT / "scripts/setup.sh", tmp_path / "venv"]
        done = subprocess.run(script, env=environment, capture_output=True, text=True)
        return done, log.read_text()

    return run


def test_a_second_run_does_nothing_and_a_new_gpu_gets_a_new_build(setup):
    done, log = setup()
    assert done.returncode == 0 and "--wheel-dir" in log
    assert "GGML_CUDA" not in log and "--system-site-packages" not in log
    assert setup()[1] == ""
    assert "-DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=87" in setup(gpu=True)[1]


def test_a_jetson_sees_jetpack_packages(setup):
    assert "--system-site-packages" in setup(gpu=True, jetson=True)[1]


def test_a_jetson_without_its_gpu_is_not_quietly_built_for_the_cpu(setup):
    done, log = setup(jetson=True)
    assert (done.returncode, log) == (1, "") and "GPU=cpu" in done.stderr


def test_missing_libraries_are_installed_where_that_is_allowed(setup):
    _, log = setup(ldconfig="", id="echo 0", apt_get='echo "apt-get $*" >>"$LOG"')
    assert "--no-install-recommends libgl1 libglib2.0-0" in log


def test_elsewhere_the_line_to_run_is_printed(setup):
    done, log = setup(ldconfig="", id="echo 1000", sudo="exit 1", apt_get="")
    assert (done.returncode, log, done.stderr.count("\n")) == (1, "", 1)
    assert done.stderr.endswith("sudo apt-get install -y libgl1 libglib2.0-0 libportaudio2\n")
