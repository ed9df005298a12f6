#!/usr/bin/env bash
# Checks the names that the TensorRT back end uses against NVIDIA's own bindings, with no GPU.
#   scripts/check-bindings.sh [VENV]
set -euo pipefail
cd "$(dirname "$0")/.."
python=${1:-.venv}/bin/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

check() {
    local folder
    folder=$(mktemp -d -p "$scratch")
    "$python" -m pip --quiet --disable-pip-version-check install --no-deps --target "$folder" \
        "$@" cuda-pathfinder
    # The bindings load, and describe themselves, given empty libraries that have their symbols.
    local bindings=("$folder"/tensorrt_bindings/tensorrt*.so) library
    for library in $(readelf -d "${bindings[0]}" | grep -o 'libnv[a-z_]*\.so\.[0-9]*'); do
        nm -Du "${bindings[0]}" | awk '$2 ~ /^(create|get|init)[A-Z][^@]*$/ {print "void " $2 "(){}"}' |
            cc -shared -fPIC -xc - -o "$folder/$library"
    done
    LD_LIBRARY_PATH=$folder PYTHONPATH=$folder "$python" -m tests.device.bindings tensorrt_bindings
}

check "tensorrt-cu12-bindings==10.3.*" "cuda-bindings==12.*"
check "tensorrt-cu13-bindings==11.*" "cuda-bindings==13.*"
