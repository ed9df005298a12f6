"""scripts/setup.sh, with stand-ins for pip, apt, the CUDA driver and a Jetson's release file."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT

PYTHON = f"""#!/bin/bash
[[ $1 == scripts/try_cuda.py ]] && exit "$GPU_RUNTIME_STATUS"
[[ $1 == -m ]] || exec {sys.executable} "$@"
echo "$* CMAKE_ARGS=$CMAKE_ARGS" >>"$LOG"
if [[ $2 == venv ]]; then
    mkdir -p "${{@: -1}}"/{{bin,lib/python3/site-packages}}; cp "$0" "${{@: -1}}/bin/python"
fi
if [[ $* == *--wheel-dir* ]]; then mkdir -p "${{@: -2:1}}"; touch "${{@: -2:1}}/llama.whl"; fi
"""
DRIVER = """int cuInit(int flags) { return %d; }
int cuDeviceGetAttribute(int *out, int key, int gpu) { *out = key == 75 ? 8 : 7; return 0; }
"""


@pytest.fixture
def setup(tmp_path):
    def run(*, gpu=False, jetson=False, cuda="13.0", runtime_works=True, given=(), **tools):
        found = "echo libGL.so.1 libglib-2.0.so.0 libportaudio.so.2"
        nvcc = f"echo Cuda compilation tools, release {cuda}, V{cuda}.1"
        for name, body in ({"python": PYTHON, "nvcc": nvcc, "ldconfig": found} | tools).items():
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
            "GPU_RUNTIME_STATUS": str(int(not runtime_works)),
            **dict(given),
        }
        script = ["bash", ROOT / "scripts/setup.sh", tmp_path / "venv"]
        done = subprocess.run(script, env=environment, capture_output=True, text=True)
        return done, log.read_text()

    return run


def test_a_second_run_does_nothing_and_a_new_gpu_gets_a_new_build(setup):
    done, log = setup()
    assert done.returncode == 0 and "--wheel-dir" in log
    assert "GGML_CUDA" not in log and "--system-site-packages" not in log
    assert "onnxruntime" not in log and "cuda-bindings" not in log
    assert setup()[1] == ""
    assert "-DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=87" in setup(gpu=True)[1]


@pytest.mark.parametrize("gpu", [False, True])
def test_a_named_architecture_is_built_whatever_gpu_is_here(setup, gpu):
    done, log = setup(gpu=gpu, given={"CUDA_ARCH": "110"})
    assert done.returncode == 0 and "-DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=110" in log


@pytest.mark.parametrize(
    ("given", "remedy"),
    [({"CUDA_ARCH": "sm_87"}, "such as 87"), ({"CUDA_ARCH": "87", "GPU": "cpu"}, "leave one out")],
)
def test_an_architecture_that_cannot_be_built_is_refused(setup, given, remedy):
    done, log = setup(given=given)
    assert (done.returncode, log, done.stderr.count("\n")) == (1, "", 1) and remedy in done.stderr


@pytest.mark.parametrize(
    ("jetson", "cuda", "wanted"),
    [
        (False, "13.0", "onnxruntime-gpu CMAKE"),
        (False, "12.8", "onnxruntime-gpu<1.27"),
        (True, "12.6", "onnxruntime-gpu --index-url https://pypi.jetson-ai-lab.io/jp6/cu126"),
        (True, "13.2", "onnxruntime-gpu CMAKE"),
    ],
)
def test_a_gpu_gets_the_packages_for_its_cuda(setup, jetson, cuda, wanted):
    done, log = setup(gpu=True, jetson=jetson, cuda=cuda)
    *_, removed, installed = log.splitlines()
    assert done.returncode == 0 and f"cuda-bindings=={cuda[:2]}.*" in log
    assert "uninstall --yes onnxruntime onnxruntime-gpu" in removed and wanted in installed


def test_pip_itself_then_leaves_the_gpus_runtime_alone(setup, tmp_path):
    setup(gpu=True)
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--dry-run", "onnxruntime>=1,<2"]
    packages = {"PYTHONPATH": tmp_path / "venv/lib/python3/site-packages"}
    done = subprocess.run(pip, env=packages, capture_output=True, text=True)
    assert "already satisfied" in done.stdout and "(1.9999+gpu)" in done.stdout


def test_a_gpu_runtime_that_does_not_run_gives_way_to_the_cpus_and_says_so(setup, tmp_path):
    done, log = setup(gpu=True, runtime_works=False)
    *_, removed, installed = log.splitlines()
    assert done.returncode == 0 and "stays on the CPU" in done.stdout
    assert "uninstall" in removed and "onnxruntime>=" in installed
    assert not list(tmp_path.glob("venv/lib/*/*/onnxruntime*"))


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
