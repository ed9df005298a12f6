#!/usr/bin/env bash
# Installs the real programs that the tests run against.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/apt.sh

missing=()
need() { "${@:2}" &>/dev/null || missing+=("$1"); }
need gstreamer1.0-tools command -v gst-launch-1.0
need gstreamer1.0-plugins-base gst-inspect-1.0 videotestsrc
need gstreamer1.0-plugins-good gst-inspect-1.0 rtpjpegpay
need python3-gi /usr/bin/python3 -c 'import gi'
need gir1.2-gst-rtsp-server-1.0 /usr/bin/python3 -c 'import gi; gi.require_version("GstRtspServer", "1.0")'
need strace command -v strace
need systemd command -v systemd-analyze
# Ubuntu has Chromium only as a snap, which is not ours to install.
if ! grep -qs '^ID=ubuntu' /etc/os-release; then
    need chromium command -v chromium
fi
install_packages "${missing[@]}"

# llama.cpp's own server, for the chooser's tests. Debian 12 has none.
if ! command -v llama-server >/dev/null && [[ ! -x .venv-llama/bin/llama-server ]] &&
    command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$PWD/.venv-llama" -c conda-forge 'llama.cpp=*=cpu*' ||
        echo "llama-server could not be installed, so its tests will be skipped."
fi
