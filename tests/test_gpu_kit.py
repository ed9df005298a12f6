"""The kit for a GPU machine: its packing, its steps across calls, and its checks on the CPU."""

import json
import re
import subprocess
import sys
import tarfile
from dataclasses import replace
from importlib.metadata import packages_distributions

import pytest

from benchmarks import gpu_checks, gpu_pack, gpu_run
from benchmarks.gpu_run import AGAIN, Run, Step
from edge_agent.backends import llama
from edge_agent.errors import AgentError
from tests.support import ROOT

KEPT = [
    "llama_cpp/llama_cpp.py",
    "vendor/llama.cpp/CMakeLists.txt",
    "vendor/llama.cpp/ggml/src/ggml-backend.cpp",
    "vendor/llama.cpp/ggml/src/ggml-cuda/template-instances/mmq.cu",
    "vendor/llama.cpp/src/models/qwen2.cpp",
]
DROPPED = ["vendor/llama.cpp/models/vocab.gguf", "vendor/llama.cpp/ggml/src/ggml-vulkan/a.cpp"]


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """Packs from a small checkout, in which each of pip's downloads is a MiB."""
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / ".gitignore").write_bytes((ROOT / ".gitignore").read_bytes())
    asked = []

    def download(folder, *arguments):
        asked.append(arguments[-1])
        folder.mkdir(exist_ok=True)
        if not arguments[-1].startswith("llama"):
            (folder / f"{len(asked)}.whl").write_bytes(bytes(2**20))
            return
        with tarfile.open(folder / "llama.tar.gz", "w:gz") as package:
            for name in KEPT + DROPPED:
                package.addfile(tarfile.TarInfo(f"llama_cpp_python-1.0/{name}"))

    monkeypatch.setattr(gpu_pack, "ROOT", tmp_path)
    monkeypatch.setattr(gpu_pack, "_download", download)
    return asked


def test_the_kit_holds_only_the_source_that_is_built_and_is_made_once(downloads, tmp_path, capsys):
    gpu_pack.pack("3.12", 64)
    with tarfile.open(tmp_path / gpu_pack.KIT / gpu_pack.SOURCE) as source:
        assert source.getnames() == KEPT
    gpu_pack.pack("3.12", 64)
    assert len(downloads) == 3 and capsys.readouterr().out.count("2.0 of 64 MiB") == 2
    gpu_pack.pack("3.11", 64)
    assert len(downloads) == 6


@pytest.mark.parametrize(("mib", "fetched"), [(4, 0), (2, 2)])
def test_too_much_is_refused_as_soon_as_that_is_known(downloads, tmp_path, mib, fetched):
    (tmp_path / "clip.mp4").write_bytes(bytes(mib * 2**20))
    with pytest.raises(SystemExit, match=r"3 may be sent .*clip\.mp4"):
        gpu_pack.pack("3.12", 3)
    assert len(downloads) == fetched and not list(tmp_path.glob(f"{gpu_pack.KIT}*"))


@pytest.fixture
def call(tmp_path):
    """Each call gets an empty folder for its results."""

    def go(steps, seconds=60, again=()):
        out = tmp_path / f"out{len(list(tmp_path.glob('out*')))}"
        out.mkdir()
        status = Run(steps, tmp_path, out, "heading").go(seconds, again)
        return status, (out / "summary.txt").read_text()

    return go


def test_a_step_that_is_stopped_goes_on_in_the_next_call(call, tmp_path):
    wait = f"test -e {tmp_path}/ready || sleep 60"
    steps = [Step("build", wait, "", resumes=True), Step("check", "echo on cuda", "", "build")]
    status, summary = call(steps, seconds=0.24)  # which `timeout` gets as 0.2
    assert status == AGAIN and summary.count("run the command again") == 2
    (tmp_path / "ready").touch()
    status, summary = call(steps)
    assert status == 0 and "on cuda" in summary


def test_a_long_step_waits_for_a_whole_call_and_fails_if_that_is_too_short(call):
    steps = [Step("short", "true", ""), Step("long", "sleep 60", "", needs_s=100)]
    status, summary = call(steps)
    assert status == AGAIN and "NOT RUN  long" in summary
    status, summary = call(steps, seconds=0.2)
    assert status == 1 and "FAILED   long" in summary and "raise --seconds" in summary


def test_a_failure_holds_up_only_the_steps_that_need_it(call):
    failing = Step("export", "echo no room >&2; exit 3", "")
    status, summary = call([failing, Step("frame", "true", "", "export"), Step("a", "true", "")])
    assert status == 1 and "FAILED   export" in summary and "no room" in summary
    assert "NOT RUN  frame: it needs export" in summary and "done     a" in summary


def test_a_result_stands_until_its_inputs_change_or_it_is_asked_for_again(call, tmp_path):
    step = Step("count", f"echo >>{tmp_path}/runs; echo run $(wc -l <{tmp_path}/runs)", "old")
    assert all("run 1" in call([step])[1] for _ in range(2))
    assert "run 2" in call([step], again=["count"])[1]
    assert "run 3" in call([replace(step, inputs="new")])[1]


def test_with_no_gpu_nothing_runs_and_the_results_say_so(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SystemExit, match="finds no GPU"):
        gpu_run.main(["--out", str(tmp_path), "--work", str(tmp_path / "work")])
    assert (tmp_path / "summary.txt").read_text().startswith("NOT RUN")
    assert not (tmp_path / "work").exists()


def test_the_scenarios_do_not_fall_back_to_the_cpu(monkeypatch):
    monkeypatch.setattr(llama, "has_cuda", lambda: False)
    with pytest.raises(AgentError, match="finds no GPU"):
        gpu_checks.scenarios("cuda", ["f32"])


CHECKS = """
import sys
from pathlib import Path
sys.modules.update(dict.fromkeys(sys.argv[2:]))
from benchmarks.gpu_checks import judge, profile, run, scenarios
work = Path(sys.argv[1])
status = judge(scenarios("cpu", ["q4_k_m"])) or run("cpu", work, "export")
sys.exit(status or profile("cpu", work / "bundle", work, frames=1))
"""


def test_the_checks_need_no_package_that_the_other_machine_lacks(tmp_path):
    """If this fails on an import, make that import lazy, or add its package to the kit."""
    listed = (ROOT / "pyproject.toml").read_text().partition("\ndependencies = [")[2]
    ours = set(re.findall(r'^ +"([\w-]+)', listed.partition("\n]")[0], re.MULTILINE))
    absent = {name.replace("_", "-") for name in ours - {*gpu_pack.CARRIED, *gpu_pack.EXPECTED}}
    blocked = [
        module
        for module, packages in packages_distributions().items()
        if absent.issuperset(name.lower().replace("_", "-") for name in packages)
    ]
    assert "mediapipe" in blocked
    checks = [sys.executable, "-c", CHECKS, tmp_path, *blocked]
    done = subprocess.run(checks, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "llama.cpp cpu q4_k_m" in done.stdout
    report = json.loads((tmp_path / "results/profile.json").read_text())
    assert report["backends"]["decoder"] == "llama.cpp cpu q4_k_m"
    assert report["not_measured"]["gate"] == "MediaPipe is not in the kit"
