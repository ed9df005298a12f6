#!/usr/bin/env bash
# Builds a virtual environment with everything that edge-agent needs. Safe to run again.
#   scripts/setup.sh [FOLDER [EXTRA]]
# PYTHON chooses the interpreter. GPU=cpu or GPU=cuda overrides what is detected.
# CUDA_ARCH=87 builds for that compute capability, whether or not such a GPU is here.
set -euo pipefail
cd "$(dirname "$0")/.."
venv=${1:-.venv}
extra=${2:-dev}
tegra_release=${TEGRA_RELEASE:-/etc/nv_tegra_release}
PATH=$PATH:/usr/local/cuda/bin:/sbin:/usr/sbin

source scripts/apt.sh
source scripts/onnxruntime.sh

on_jetson() { [[ -e $tegra_release ]]; }

find_python() {
    # JetPack's TensorRT is built for the system's Python, so that one comes first there.
    local name names=(python3 python3.12 python3.11 python3.10)
    on_jetson && names=(/usr/bin/python3 "${names[@]}")
    [[ -n ${PYTHON:-} ]] && names=("$PYTHON")
    for name in "${names[@]}"; do
        if "$name" -c 'import sys; sys.exit(not (3, 10) <= sys.version_info[:2] <= (3, 12))' 2>/dev/null; then
            echo "$name"
            return
        fi
    done
    fail "Python 3.10, 3.11 or 3.12 is needed; install one, then run: make setup PYTHON=/path/to/python"
}

# Prints the compute capability of a GPU that the driver can really use, such as 87.
gpu_architecture() {
    "$python" - 2>/dev/null <<'END' || true
import ctypes
cuda = ctypes.CDLL("libcuda.so.1")
major, minor = ctypes.c_int(), ctypes.c_int()
if not (cuda.cuInit(0) or cuda.cuDeviceGetAttribute(ctypes.byref(major), 75, 0)):
    cuda.cuDeviceGetAttribute(ctypes.byref(minor), 76, 0)
    print(f"{major.value}{minor.value}")
END
}

install_system_packages() {
    local missing=() libraries
    libraries=$(ldconfig -p)
    command -v c++ >/dev/null || missing+=(build-essential)
    [[ $libraries == *libGL.so.1* ]] || missing+=(libgl1)
    [[ $libraries == *libglib-2.0.so.0* ]] || missing+=(libglib2.0-0)
    [[ $libraries == *libportaudio.so.2* ]] || missing+=(libportaudio2)
    "$python" -c 'import ensurepip' 2>/dev/null ||
        missing+=("$("$python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')")
    install_packages "${missing[@]}"
}

# pip's own cache ignores CMAKE_ARGS, and would hand a CPU build to a GPU machine. The build is
# tuned to this processor, so the processor is part of the key too.
install_llama() {
    local wanted key wheels
    wanted=$(grep -o 'llama-cpp-python==[0-9.]*' pyproject.toml)
    key=$({ echo "$wanted $cmake_args${cuda_major:+ $cuda_major}"; grep -m1 -E '^(flags|Features)' /proc/cpuinfo || true; } | cksum)
    wheels=${XDG_CACHE_HOME:-$HOME/.cache}/edge-agent/wheels/${key%% *}
    if ! compgen -G "$wheels/*.whl" >/dev/null; then
        echo "Building llama.cpp for $target. This is done once, and takes from a few minutes to an hour."
        rm -rf "$wheels.partial"
        CMAKE_ARGS=$cmake_args CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(build_jobs)} \
            "${pip[@]}" wheel --no-deps --no-cache-dir --no-binary llama-cpp-python \
            --wheel-dir "$wheels.partial" "$wanted"
        rm -rf "$wheels"
        mv "$wheels.partial" "$wheels"
    fi
    "${pip[@]}" install --no-deps --force-reinstall "$wheels"/*.whl
}

# A CUDA compiler takes about 2 GB, and a small Jetson has more cores than it can feed.
build_jobs() {
    local by_memory=$(($(awk '/MemTotal/ {print $2}' /proc/meminfo) / 2000000 + 1))
    echo $((by_memory < $(nproc) ? by_memory : $(nproc)))
}

python=$(find_python)
architecture=${CUDA_ARCH:-}
if [[ -n $architecture ]]; then
    [[ $architecture =~ ^[0-9]{2,3}$ ]] ||
        fail "CUDA_ARCH=$architecture is not a compute capability; give its digits, such as 87 for Orin"
    [[ ${GPU:-} != cpu ]] || fail "CUDA_ARCH asks for CUDA and GPU=cpu forbids it; leave one out"
    command -v nvcc >/dev/null ||
        fail "CUDA_ARCH needs the CUDA compiler; install the CUDA toolkit, or put nvcc on the PATH"
elif [[ ${GPU:-} != cpu ]]; then
    architecture=$(gpu_architecture)
fi
problem=
if [[ -n $architecture ]] && ! command -v nvcc >/dev/null; then
    problem="there is a GPU but no CUDA compiler; install the CUDA toolkit (nvidia-jetpack on a Jetson)"
    architecture=
fi
if [[ -z $architecture && ${GPU:-} != cpu ]] && { on_jetson || [[ ${GPU:-} == cuda ]]; }; then
    fail "${problem:-CUDA finds no usable GPU; check the driver and the video and render groups}, or run: make setup GPU=cpu"
fi
[[ -z $problem ]] || echo "Using the CPU: $problem, then run make setup again."
target="the CPU"
cmake_args="-DLLAVA_BUILD=OFF"
cuda_major=
if [[ -n $architecture ]]; then
    target="CUDA (compute capability $architecture)"
    cmake_args+=" -DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=$architecture"
    cuda_major=$(nvcc --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
fi

stamp=$({ cat pyproject.toml scripts/{setup,onnxruntime}.sh; echo "$PWD $extra $cmake_args $cuda_major"; } | cksum)
[[ $(cat "$venv/.complete" 2>/dev/null) == "$stamp" ]] && exit 0

install_system_packages
venv_options=()
on_jetson && venv_options=(--system-site-packages)
"$python" -m venv "${venv_options[@]}" "$venv"
pip=("$venv/bin/python" -m pip --quiet --disable-pip-version-check)
install_llama
echo "Installing Python packages"
if compgen -G "$venv/lib/python*/site-packages/onnxruntime_gpu-*" >/dev/null; then
    remove_runtimes
fi
"${pip[@]}" install --editable ".[$extra]" ${cuda_major:+"cuda-bindings==$cuda_major.*"}
[[ -z $cuda_major ]] || install_gpu_runtime
echo "$stamp" >"$venv/.complete"
echo "Ready: $venv/bin/edge-agent"
