"""The units under systemd's own checkers, and the installer with real pip under another root."""

import os
import platform
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pip
import pytest

from edge_agent.config import Config, load_config
from tests.support import ROOT

UNITS = ROOT / "systemd"
# Stands in for the program: release "bad" refuses the configuration.
PROGRAM = """import sys
def main():
    if "--network" in sys.argv: print("192.0.2.7")
    elif "--version" in sys.argv: print("{0}")
    return 2 * ("{0}" == "bad")
"""
TOOLS = {
    "id": '[ "$1" = -u ] && echo 0 || grep -q useradd "$LOG"',
    "runuser": 'shift 3; exec "$@"',
    "ldconfig": "echo libportaudio.so.2",
    **dict.fromkeys(("systemctl", "useradd", "userdel", "usermod", "groupadd", "chown"), ""),
}


def analyse(*arguments):
    return subprocess.run(["systemd-analyze", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("name", ["edge-agent.service", "edge-agent-screen.service"])
def test_the_units_verify(tmp_path, name):
    # It wants the programs to exist.
    unit = (UNITS / name).read_text().replace("/opt/edge-agent/current/systemd", str(UNITS))
    (tmp_path / name).write_text(unit.replace("/opt/edge-agent/current", sys.prefix))
    done = analyse("verify", tmp_path / name)
    assert done.returncode == 0 and "edge-agent" not in done.stderr


def test_the_service_is_hardened_and_a_bad_configuration_is_not_restarted():
    report = analyse("security", "--offline=true", UNITS / "edge-agent.service").stdout
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 4.0
    assert "\nRestartPreventExitStatus=2\n" in (UNITS / "edge-agent.service").read_text()
    assert load_config(UNITS / "config.yaml") == Config()


def wheel(path, files):
    name, version = path.name.split("-")[:2]
    info = f"{name}-{version}.dist-info"
    files = {name.replace("INFO", info): content for name, content in files.items()} | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)


def test_install_twice_upgrade_refuse_go_back_and_uninstall(tmp_path):
    kit, root, tools, log = (tmp_path / name for name in ("kit", "root", "tools", "log"))
    for folder in ("systemd", "scripts"):
        shutil.copytree(ROOT / folder, kit / folder)
    bundle = "edge-agent/bundles/model/bundle.yaml"
    for path in (kit / "wheels/x", kit / "models" / bundle, tools / "x"):
        path.parent.mkdir(parents=True)
    (kit / "models" / bundle).write_text("shipped")
    version = ".".join(platform.python_version_tuple()[:2])
    (kit / "built-for").write_text(f"{version} {platform.machine()} {sys._base_executable}\n")
    own = Path(pip.__file__).parent
    sources = (file for file in own.rglob("*") if file.is_file() and file.suffix != ".pyc")
    pip_files = {str(file.relative_to(own.parent)): file.read_bytes() for file in sources}
    wheel(kit / "wheels/pip-1-py3-none-any.whl", pip_files)
    for name, body in TOOLS.items():
        (tools / name).write_text(
            f'#!/bin/sh\n[ {name} = id ] || echo {name} "$@" >>"$LOG"\n{body}\n'
        )
        (tools / name).chmod(0o755)
    log.touch()

    def run(*arguments, release=None):
        if release:
            script = "[console_scripts]\nedge-agent = program:main\n"
            files = {"program.py": PROGRAM.format(release), "INFO/entry_points.txt": script}
            wheel(kit / "wheels/program-1-py3-none-any.whl", files)
        environment = {"PATH": f"{tools}:{os.defpath}", "DESTDIR": root, "LOG": log}
        environment["PIP_NO_COMPILE"] = "0"
        command = [kit / "systemd/install.sh", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    def current():
        return subprocess.check_output([root / "usr/local/bin/edge-agent", "--version"], text=True)

    assert "no previous release" in run("rollback").stderr
    assert (done := run(release="one")).returncode == 0, done.stderr
    config, kept = root / "etc/edge-agent/config.yaml", root / "var/lib/edge-agent" / bundle
    assert config.stat().st_mode & 0o007 == 0 and kept.read_text() == "shipped"
    network = root / "etc/systemd/system/edge-agent.service.d/network.conf"
    assert "IPAddressAllow=localhost 192.0.2.7\n" in network.read_text()
    config.write_text("mine")
    kept.write_text("calibrated")
    assert "Installing" not in run().stdout and log.read_text().count("useradd") == 1
    assert run(release="two").returncode == 0 and current() == "two\n"
    restarts = log.read_text().count("restart")
    assert "nothing was changed" in run(release="bad").stderr and current() == "two\n"
    assert log.read_text().count("restart") == restarts
    assert run("rollback").returncode == 0 and current() == "one\n"
    assert len(list((root / "opt/edge-agent/releases").iterdir())) == 2
    assert run("uninstall").returncode == 0 and not (root / "opt/edge-agent").exists()
    assert (config.read_text(), kept.read_text()) == ("mine", "calibrated")
    assert run("uninstall", "--purge").returncode == 0 and "userdel" in log.read_text()
    assert not [path for path in root.rglob("*") if "edge-agent" in path.name]
