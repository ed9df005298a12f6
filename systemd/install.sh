#!/usr/bin/env bash
# Installs edge-agent as a service, from a checkout or from an unpacked archive. Safe to run again.
#   install.sh                       install or upgrade
#   install.sh apply                 after a change to the configuration that needs models or network
#   install.sh rollback              go back to the release before
#   install.sh doctor                run `edge-agent doctor` as the service's user
#   install.sh uninstall [--purge]   --purge also deletes the configuration and the models
# DESTDIR puts everything under another root.
set -euo pipefail
umask 022
kit=$(cd "$(dirname "$0")/.." && pwd -P)
source "$kit/scripts/apt.sh"
PATH=$PATH:/sbin:/usr/sbin

root=${DESTDIR:-}
opt=$root/opt/edge-agent
state=$root/var/lib/edge-agent
config=$root/etc/edge-agent/config.yaml
units=$root/etc/systemd
user=edge-agent
trash=()
trap 'rm -rf "${trash[@]}"' EXIT

as_service() { # RELEASE ARGUMENT...
    (cd "$state" && runuser -u "$user" -- env HOME="$state" XDG_CACHE_HOME="$state" \
        HF_HOME="$state/huggingface" HF_HUB_CACHE="$state/huggingface/hub" \
        "$1/bin/edge-agent" "${@:2}" --config "$config")
}

point() { # LINK TARGET, in one step
    ln -sfn "$2" "$opt/$1.new"
    mv -T "$opt/$1.new" "$opt/$1"
}

make_user() {
    local group
    id "$user" &>/dev/null ||
        useradd --system --user-group --home-dir /var/lib/edge-agent --shell /usr/sbin/nologin "$user"
    for group in video render audio; do
        groupadd --system --force "$group"
    done
    usermod -aG video,render,audio "$user"
    mkdir -p "$state" "${config%/*}"
    if [[ ! -e $config ]]; then
        # It may come to hold a camera's password.
        install -m 640 "$kit/systemd/config.yaml" "$config.new"
        chown "root:$user" "$config.new"
        mv "$config.new" "$config"
    fi
}

find_python() {
    local version machine built_with python
    read -r version machine built_with <"$kit/built-for"
    [[ $machine == "$(uname -m)" ]] ||
        fail "the archive is for $machine, and this is $(uname -m); pack it on a device like this one"
    for python in "/usr/bin/python$version" "/usr/local/bin/python$version" "$built_with"; do
        if [[ -x $python ]]; then
            echo "$python"
            return
        fi
    done
    fail "the archive needs Python $version; install it, or pack on a device like this one"
}

system_libraries() {
    local deb wanted=()
    [[ $(ldconfig -p) != *libportaudio.so.2* ]] || return 0
    for deb in "$kit"/debs/*.deb; do
        [[ ! -e $deb ]] || dpkg -s "$(dpkg-deb -f "$deb" Package)" &>/dev/null || wanted+=("$deb")
    done
    if ((${#wanted[@]})); then dpkg -i "${wanted[@]}"; else install_packages libportaudio2; fi
}

# A release is named by its content, and counts only once it is complete.
build_release() {
    local name python options=() pip=("$kit"/wheels/pip-*.whl)
    name=$(cd "$kit" && cat wheels/*.whl systemd/*.{service,sh} | sha256sum)
    release=$opt/releases/${name:0:12}
    [[ ! -e $release/.complete ]] || return 0
    python=$(find_python)
    [[ ! -e $root/etc/nv_tegra_release ]] || options=(--system-site-packages) # for TensorRT
    echo "Installing the packages into $release"
    rm -rf "$release"
    "$python" -m venv --without-pip "${options[@]}" "$release"
    "$release/bin/python" "${pip[0]}/pip" --quiet --disable-pip-version-check install \
        --no-index --no-deps --ignore-installed "$kit"/wheels/*.whl
    cp -r "$kit/systemd" "$kit/scripts" "$release/"
    sync -f "$release"
    touch "$release/.complete"
}

# What the device has already, such as a bundle that was calibrated here, is kept.
copy_models() {
    local from to
    for from in "$kit"/models/edge-agent/*/* "$kit"/models/huggingface/hub/*; do
        to=$state/${from#"$kit/models/"}
        [[ -e $from ]] || continue
        if [[ $from == */hub/* ]]; then
            mkdir -p "$to"
            cp -rT "$from" "$to"
        elif [[ ! -e $to ]]; then
            mkdir -p "${to%/*}"
            cp -rT "$from" "$to.partial"
            mv -T "$to.partial" "$to"
        fi
    done
    chown -R "$user:$user" "$state"
}

# Nothing that is running is touched until the release has accepted the configuration.
activate() {
    local release=$1 allowed old
    as_service "$release" prepare || fail "nothing was changed; mend what is named above, and run this again"
    allowed=$(as_service "$release" prepare --network)
    old=$(readlink "$opt/current" || true)
    [[ -z $old || $old == "$release" ]] || point previous "$old"
    point current "$release"
    install -D -m 644 "$release/systemd/edge-agent.service" "$units/system/edge-agent.service"
    install -D -m 644 "$release/systemd/edge-agent-screen.service" "$units/user/edge-agent-screen.service"
    mkdir -p "$units/system/edge-agent.service.d" "$root/usr/local/bin"
    printf '# Written by install.sh from the configuration.\n[Service]\nIPAddressAllow=localhost %s\n' \
        "$allowed" >"$units/system/edge-agent.service.d/network.conf"
    ln -sfn "$opt/current/bin/edge-agent" "$root/usr/local/bin/edge-agent"
    for old in "$opt"/releases/*; do
        [[ $old == "$release" || $old == "$(readlink "$opt/previous")" ]] || trash+=("$old")
    done
    systemctl daemon-reload
    systemctl enable --quiet edge-agent.service
    systemctl restart edge-agent.service ||
        fail "it is installed but did not start; see \`journalctl -u edge-agent\` and \`$opt/current/systemd/install.sh doctor\`"
    echo "edge-agent is running. Its configuration is $config"
}

installed() {
    [[ -e $opt/$1 ]] || fail "there is no $1 release in $opt; install one first"
    readlink "$opt/$1"
}

[[ $(id -u) == 0 ]] || fail "this changes the system; run it with sudo"
mkdir -p "$opt/releases"
exec 9<"$opt"
flock -n 9 || fail "another installer is running; wait for it"
case ${1:-install} in
install)
    if [[ ! -d $kit/wheels ]]; then
        [[ -e $kit/pyproject.toml ]] || fail "there is nothing to install here; run this from a checkout or an archive"
        rm -rf "$opt/wheels.partial"
        trash+=("$opt/wheels.partial")
        bash "$kit/systemd/pack.sh" --wheels "$opt/wheels.partial"
        kit=$opt/wheels.partial
    fi
    system_libraries
    make_user
    build_release
    copy_models
    activate "$release"
    ;;
apply | rollback)
    release=$(installed "$([[ $1 == apply ]] && echo current || echo previous)")
    activate "$release"
    ;;
doctor)
    release=$(installed current)
    as_service "$release" doctor
    ;;
uninstall)
    systemctl disable --now --quiet edge-agent.service || true
    rm -rf "$opt" "$units"/system/edge-agent.service{,.d/network.conf} \
        "$units/user/edge-agent-screen.service" "$root/usr/local/bin/edge-agent"
    if [[ ${2:-} == --purge ]]; then
        rm -rf "$state" "${config%/*}" "$units/system/edge-agent.service.d"
        ! id "$user" &>/dev/null || userdel "$user"
    else
        echo "The configuration and the models are kept. To delete them too, add --purge."
    fi
    systemctl daemon-reload
    ;;
*) fail "'$1' is not known; give install, apply, rollback, doctor or uninstall" ;;
esac
