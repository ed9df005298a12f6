# Sourced by setup.sh. Leaves exactly one ONNX Runtime: the GPU's, if it really runs here.
# Both packages unpack into one folder, so installing either over the other breaks it.

gpu_runtime_works() {
    ORT_DISABLE_TELEMETRY=1 "$venv/bin/python" scripts/try_cuda.py >/dev/null 2>&1
}

# Piper and the voice detector require the CPU's package by name. This empty one satisfies pip, and
# its version is too high to be upgraded.
hold_cpu_runtime_off() {
    local folder=$1/onnxruntime-1.9999+gpu.dist-info
    mkdir -p "$folder"
    printf '%s\n' "Metadata-Version: 2.1" "Name: onnxruntime" "Version: 1.9999+gpu" \
        "Summary: Holds the place of the CPU's package, for onnxruntime-gpu" >"$folder/METADATA"
    printf '%s,,\n' "${folder##*/}"/{METADATA,RECORD} >"$folder/RECORD"
}

remove_runtimes() {
    "${pip[@]}" uninstall --yes onnxruntime onnxruntime-gpu 2>/dev/null || true
}

install_gpu_runtime() {
    local wanted=(onnxruntime-gpu) packages=("$venv"/lib/python*/site-packages)
    # PyPI's builds are for CUDA 13 from 1.27 on, and none of the earlier ones is for a Jetson.
    if ((cuda_major < 13)) && on_jetson; then
        wanted+=(--index-url "${JETSON_INDEX:-https://pypi.jetson-ai-lab.io/jp6/cu126}")
    elif ((cuda_major < 13)); then
        wanted=("onnxruntime-gpu<1.27")
    fi
    remove_runtimes
    # Its own requirements are the CPU package's, which are in place.
    if "${pip[@]}" install --no-deps --force-reinstall "${wanted[@]}" && gpu_runtime_works; then
        hold_cpu_runtime_off "${packages[0]}"
        return
    fi
    echo "onnxruntime-gpu does not run here (it needs cuDNN 9), so ONNX Runtime stays on the CPU." \
        "TensorRT and the decoder do not need it. To try again, delete $venv/.complete."
    remove_runtimes
    "${pip[@]}" install --no-deps --force-reinstall "$(grep -o 'onnxruntime>=[0-9.]*' pyproject.toml)"
}
