#!/usr/bin/env bash
# Makes an archive from which install.sh installs with no network, on a device like this one.
#   systemd/pack.sh ARCHIVE.tar [CONFIG]   wheels, and the models that CONFIG needs
#   systemd/pack.sh --wheels FOLDER        only the wheels
# VENV names the environment whose packages are taken; it is set up first if it is not given.
set -euo pipefail
source_dir=$(cd "$(dirname "$0")/.." && pwd)
source "$source_dir/scripts/apt.sh"
(($#)) || fail "no archive is named; run: systemd/pack.sh ARCHIVE.tar [CONFIG]"

venv=${VENV:-${XDG_CACHE_HOME:-$HOME/.cache}/edge-agent/packing}
[[ -n ${VENV:-} ]] || bash "$source_dir/scripts/setup.sh" "$venv" voice
pip=("$venv/bin/python" -m pip --quiet --disable-pip-version-check)

wheels() {
    local runtime
    mkdir -p "$1/wheels"
    "${pip[@]}" freeze --all --local --exclude-editable | grep -v '+gpu$' >"$1/packages.txt"
    # JetPack 6 has its ONNX Runtime only in the Jetson community's index.
    if grep -qs '^# R36' /etc/nv_tegra_release && runtime=$(grep '^onnxruntime.gpu' "$1/packages.txt"); then
        "${pip[@]}" wheel --no-deps --wheel-dir "$1/wheels" "$runtime" \
            --index-url "${JETSON_INDEX:-https://pypi.jetson-ai-lab.io/jp6/cu126}"
        sed -i '/^onnxruntime.gpu/d' "$1/packages.txt"
    fi
    "${pip[@]}" wheel --no-deps --wheel-dir "$1/wheels" -r "$1/packages.txt" "$source_dir"
    rm "$1/packages.txt"
    "$venv/bin/python" -c 'import platform, sys; print("%d.%d" % sys.version_info[:2], platform.machine(), sys._base_executable)' >"$1/built-for"
    mkdir -p "$1/scripts"
    cp "$source_dir/scripts/apt.sh" "$1/scripts/"
    cp -r "$source_dir/systemd" "$1/"
}

if [[ $1 == --wheels ]]; then
    wheels "$2"
    exit
fi
archive=$(realpath -m "$1")
draft=$(mktemp -d "$archive.XXXXXX")
trap 'rm -rf "$draft"' EXIT
kit=$draft/edge-agent
wheels "$kit"
"$venv/bin/edge-agent" prepare --copy-to "$kit/models" ${2:+--config "$2"}
[[ -z ${2:-} ]] || cp "$2" "$kit/systemd/config.yaml"
# JetPack has every other system library.
mkdir "$kit/debs"
(cd "$kit/debs" && apt-get download -qq libportaudio2 libjack-jackd2-0 libsamplerate0 2>/dev/null) ||
    echo "The archive lacks libportaudio2, so the device must have it already."
tar -C "$draft" -cf "$draft/archive" edge-agent
mv "$draft/archive" "$archive"
echo "Ready: $archive. On the device: tar xf ${archive##*/} && sudo edge-agent/systemd/install.sh"
