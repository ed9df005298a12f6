"""Device profiles, and how they meet the configuration."""

import re
from argparse import Namespace

import pytest

from benchmarks import estimates
from edge_agent.cli import options
from edge_agent.config import Config
from edge_agent.config.profile import load_profile, shipped_profiles
from edge_agent.profiling.board import Board


@pytest.fixture
def configured(tmp_path, monkeypatch):
    def configure(text="", *, board="cpu", cores=12, **flags):
        monkeypatch.setattr("os.sched_getaffinity", lambda _: range(cores))
        found = Board("a board", board, jetson=board not in ("cpu", "cuda"))
        monkeypatch.setattr(options, "detect_board", lambda: found)
        (tmp_path / "kiosk.yaml").write_text(text)
        return options.config_from(Namespace(config=tmp_path / "kiosk.yaml", **flags))

    return configure


def test_each_shipped_profile_sets_the_model_back_ends_rates_and_a_budget():
    assert shipped_profiles() == ["agx-orin", "cpu", "cuda", "orin-nano", "orin-nx", "thor"]
    keys = {"bundle", "encoder_device", "encoder_precision", "decoder_device", "context", "threads"}
    for profile in map(load_profile, shipped_profiles()):
        assert keys <= profile.model.model_fields_set and profile.budgets["smolvlm"].frame_ms
        assert profile.gate.model_fields_set and profile.agent.model_fields_set


@pytest.mark.parametrize("name", estimates.JETSONS)
def test_a_jetsons_budget_is_the_worked_out_one_and_says_so(name):
    board, budgets = estimates.JETSONS[name], load_profile(name).budgets
    assert tuple(budgets) == board.families
    for family, budget in budgets.items():
        worked_out = estimates.budget(board, estimates.WORK[family]) | {"estimate": True}
        assert budget.model_dump(include={*worked_out}) == worked_out


@pytest.mark.parametrize("board", ["cpu", "cuda"])
def test_a_pc_that_asks_for_nothing_takes_whatever_it_was_set_up_with(configured, board):
    model = configured(board=board).model
    assert (model.encoder_device, model.decoder_device) == ("auto", "auto")
    assert configured(profile=board).model.decoder_device == board
    assert configured() == Config()


def test_a_jetson_insists_on_its_gpu_and_the_users_keys_win(configured):
    model = configured("model: {context: 4096, encoder_device: Auto}", board="orin-nx").model
    assert (model.context, model.encoder_device) == (4096, "auto")  # though both are the defaults
    assert (model.decoder_device, model.threads) == ("cuda", 4)


def test_the_flag_beats_the_file_which_beats_the_board(configured):
    assert configured("profile: AGX Orin", board="thor").model.workspace_mb == 2048
    assert configured("profile: agx-orin", profile="Orin_Nano").model.workspace_mb == 512


def test_a_profiles_threads_never_take_the_gates_core(configured):
    threads = [
        configured(profile="agx-orin", cores=cores, realtime=live).model.threads
        for cores, live in ((12, True), (6, False), (6, True), (1, True))
    ]
    assert threads == [6, 6, 5, 1]


def test_a_profile_may_be_a_file_with_paths_relative_to_itself(configured, tmp_path):
    (tmp_path / "site/small").mkdir(parents=True)
    (tmp_path / "site/ours.yaml").write_text("model: {bundle: small}\ngate: {rate_hz: 10}")
    config = configured("profile: site/ours.yaml")
    assert (config.model.bundle, config.gate.rate_hz) == (str(tmp_path / "site/small"), 10)
    assert configured("profile: site/ours.yaml", model="other").model.bundle == "other"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("budgets: {smolvlm: {frame: 9}}", "line 1.*'budgets.NAME.frame_ms'"),
        ("budgets: {smolvlm: {frame_ms: 0}}", "greater than 0"),
        ("budgets: {smolvm: {frame_ms: 9}}", "smolvm.*smolvlm"),
        ("version: 2", "upgrade edge-agent"),
    ],
)
def test_a_mistake_in_a_profile_gets_one_line(cli, tmp_path, content, expected):
    (tmp_path / "ours.yaml").write_text(content)
    done = cli("profile", "--profile", tmp_path / "ours.yaml")
    assert done.refused("ours.yaml") and re.search(expected, done.err)


def test_an_unknown_profile_is_refused_with_the_nearest(cli):
    assert cli("demo", "--profile", "orin-nanno").refused("did you mean orin-nano", "thor")
    assert cli("demo", "--profile", "absent.yaml").refused("absent.yaml: cannot be read")
