# Sourced by the other scripts.

fail() {
    echo "edge-agent: $*" >&2
    exit 1
}

# Installs Debian packages where that is allowed, and otherwise prints the line to run.
install_packages() {
    local missing=("$@")
    ((${#missing[@]})) || return 0
    command -v apt-get >/dev/null ||
        fail "system packages are missing; install your distribution's equivalents of: ${missing[*]}"
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    if (($(id -u) != 0)); then
        sudo -n true 2>/dev/null ||
            fail "system packages are missing; run: sudo apt-get update && sudo apt-get install -y ${missing[*]}"
        as_root=(sudo -n "${as_root[@]}")
    fi
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq || true # one dead source must not stop the others
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
