"""The `profile` command, on the tiny models."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest
import yaml
from PIL import Image

from edge_agent.backends.llama_session import Session
from edge_agent.config import Config
from edge_agent.config.profile import Budget, load_profile
from edge_agent.export.hub import NotServed
from edge_agent.models.patch_planner import PatchPlanner
from edge_agent.profiling import tune
from edge_agent.profiling.measure import Job, measure
from edge_agent.profiling.report import STAGES, Spread, judge
from edge_agent.sources.clip import Clip
from edge_agent.speech import piper, whisper
from tests.profiling.boards import HOT_NANO, tree
from tests.support import TINY

CLIP = TINY / "clips/green.mp4"


@pytest.fixture
def profile(cli, smol):
    def run(*flags, bundle=None):
        model = ("--model", (bundle or smol("q8_0")).folder)
        return cli("profile", "--frames", 2, "--no-speech", "--clip", CLIP, *model, *flags)

    return run


def test_every_stage_is_measured_or_has_its_reason(profile, vispeak, tmp_path):
    done = profile("--json", "--out", tmp_path, bundle=vispeak("q8_0"))
    report = json.loads(done.out)
    assert done.status == 0 and report == json.loads((tmp_path / "profile.json").read_text())
    assert report["not_measured"].keys() == {"recognition", "voice"}
    assert report["stages"].keys() == STAGES.keys() - report["not_measured"].keys()
    assert all(0 < s["median_ms"] <= s["p95_ms"] <= s["p99_ms"] for s in report["stages"].values())
    assert report["stages"]["frame"]["count"] == 3 and report["peak_memory_gb"] > 0.05
    assert report["ratios"].keys() == {"batched_vs_stepwise", "overhead"}
    assert report["backends"]["vision"] == "onnxruntime cpu int8"
    assert np.asarray(Image.open(tmp_path / "profile.png")).std() > 10


def test_speech_is_measured_from_the_voice_to_the_recogniser(cli, smol):
    try:
        whisper.prepare(Config().hearing.model)
        piper.find_voice(Config().voice.name)
    except NotServed as error:
        pytest.skip(f"the hub does not serve the speech models: {error}")
    done = cli("profile", "--frames", 1, "--realtime", "--json", "--model", smol().folder)
    report = json.loads(done.out)
    assert report["not_measured"].keys() == {"mixer", "audio"}, report["not_measured"]
    assert report["realtime"] and {"voice", "recognition"} <= report["startup_s"].keys()


def test_the_ratios_and_the_energy_follow_what_is_slow(smol, monkeypatch, tmp_path):
    """With delays that are far longer than the tiny model's own work."""

    def slowed(kind, name, seconds):
        real = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *args: time.sleep(seconds) or real(*args))

    slowed(PatchPlanner, "done", 0.2)
    slowed(Session, "_decode", 0.01)
    job = Job(smol(), Clip(str(CLIP)), frames=1, speech=False, root=tree(tmp_path, HOT_NANO))
    report = measure(job, Config().with_model(threads=1), "orin-nano", load_profile("orin-nano"), 0)
    assert report.ratios.overhead > 1.2 and report.ratios.batched_vs_stepwise > 2
    assert report.frame_rate_hz < 5 and report.power.joules_per_frame > 12 * 0.2
    assert (report.power.mode, report.power.throttled, report.jetpack) == (
        "MAXN_SUPER",
        True,
        "6.2",
    )
    assert report.budget.estimate and not report.budget.met


def test_a_budget_is_for_the_95th_percentile_and_the_unmeasured_never_passes():
    stages = {"frame": Spread.of([10] * 90 + [50] * 10)}
    assert not judge(Budget(frame_ms=40), stages, 1).met
    assert not judge(Budget(frame_ms=50, memory_gb=0.9), stages, 1).met
    verdict = judge(Budget(frame_ms=50, voice_ms=1), stages, 1)
    assert verdict.met and [check.met for check in verdict.checks] == [True, False]


def test_a_missed_budget_fails_only_when_strict_and_runs_can_be_compared(profile, cli, tmp_path):
    (tmp_path / "tight.yaml").write_text("model: {batch: 64}\nbudgets: {smolvlm: {frame_ms: 0.01}}")
    old, new, tight = tmp_path / "old", tmp_path / "new", ("--profile", tmp_path / "tight.yaml")
    lenient = profile(*tight, "--out", old)
    assert lenient.status == 0 and "MISSED by whole frame" in lenient.out
    assert profile(*tight, "--strict", "--out", new, "--compare", old).status == 1

    report = json.loads((old / "profile.json").read_text())
    report["stages"]["encoder"]["median_ms"] *= 1.5
    report["settings"]["batch"], report["from_a_later_release"] = 320, 1
    (new / "profile.json").write_text(json.dumps(report))
    both = cli("profile", "--compare", old, new / "profile.json", "--out", tmp_path)
    (changed,) = (line for line in both.out.splitlines() if "+50%" in line)
    assert "encoder" in changed and both.out.endswith("What differs:\n  batch: 64 → 320\n")
    assert (tmp_path / "comparison.png").exists()


@pytest.mark.parametrize(
    "content", ["", "[]", "{}", '{"format": 1}', '{"format": "1"}', "[" * 9999]
)
def test_what_is_no_report_is_refused(cli, tmp_path, content):
    (tmp_path / "run.json").write_text(content)
    assert cli("profile", "--compare", tmp_path / "run.json").refused("is not a profiler's report")


def test_other_mistakes_are_refused_before_anything_is_measured(cli, tmp_path):
    (tmp_path / "profile.json").write_text('{"format": 2}')
    assert cli("profile", "--compare", tmp_path).refused("upgrade edge-agent")
    assert cli("profile", "--frames", 0).refused("from 1 to 10,000")
    assert cli("profile", "--out", tmp_path / "profile.json/x").refused("cannot be written")
    assert cli("profile", "--clip", tmp_path / "absent.mp4").refused("absent.mp4")


def test_tuning_keeps_only_what_is_faster_and_gives_the_same_results(
    profile, cli, smol, tmp_path, monkeypatch
):
    real = tune._run

    def rigged(job, config, model):
        """The real results, with times that do not depend on this machine."""
        outcome = real(job, config, model)
        ms = 100 - 20 * (model.batch == 128) - 1 * (model.flash_attention is False)
        if model.cache_precision == "q8_0":
            return replace(outcome, ms=10, scores=outcome.scores + 0.05)
        return replace(outcome, ms=ms)

    monkeypatch.setattr(tune, "_run", rigged)
    done = profile("--tune", "--json", "--out", tmp_path, "--profile", "cpu")
    assert done.err.count("kept") == 1 and "changes the results" in done.err
    written, report = yaml.safe_load((tmp_path / "tuned.yaml").read_text()), json.loads(done.out)
    assert (written["model"]["batch"], written["model"]["cache_precision"]) == (128, "f16")
    assert "flash_attention" not in written["model"] and report["settings"]["batch"] == 128
    budget = load_profile(str(tmp_path / "tuned.yaml")).budgets["smolvlm"]
    assert budget.frame_ms >= report["stages"]["frame"]["p95_ms"] and not budget.estimate
    replayed = cli("replay", CLIP, "--no-gate", "--profile", tmp_path / "tuned.yaml")
    assert replayed.status == 0 and "Model checkpoint" in replayed.out
