"""No command reaches beyond loopback. strace sees native code and child processes too."""

import re
import subprocess
import sys

import pytest

from benchmarks.visits import write_visit
from edge_agent.config import Config
from edge_agent.service.prepare import fetch
from tests.conftest import served
from tests.support import command


def addresses(trace, *arguments):
    """Every IP address that the command connects or sends to."""
    calls = "trace=connect,sendto,sendmsg,sendmmsg"
    tracer = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", calls, "-o", trace]
    done = subprocess.run([*tracer, *arguments], capture_output=True, text=True)
    if "PTRACE" in done.stderr.upper() and done.returncode:
        pytest.skip("processes may not be traced here")
    assert done.returncode == 0, done.stderr
    return re.findall(r"sa_family=AF_INET6?, [^}]*", trace.read_text())


def test_the_trace_would_show_a_connection(tmp_path):
    code = "import socket; socket.socket(type=socket.SOCK_DGRAM).connect(('127.0.0.1', 9))"
    assert len(addresses(tmp_path / "trace", sys.executable, "-c", code)) == 1


@pytest.mark.parametrize("name", ["run", "replay", "demo"])
def test_no_connection_is_attempted(name, tmp_path, default_model, visitor):
    served(lambda: list(fetch(Config())))
    config = tmp_path / "config.yaml"
    config.write_text("site: {facts: The lift is here.}\nagent: {frame_rate_hz: 0.01}")
    clip = write_visit(tmp_path / "visit.mp4", 3, [], [(0.5, "Where is the lift?")])
    arguments = {
        "run": ["--source", clip, "--port", 0, "--duration", 5],
        "replay": [clip, "--out", tmp_path / "out"],
        "demo": ["--realtime"],
    }
    assert addresses(tmp_path / "trace", *command(name, *arguments[name], "--config", config)) == []
