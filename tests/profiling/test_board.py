import pytest

from edge_agent.profiling.board import detect_board
from edge_agent.profiling.sensors import Reading, read_sensors, watts
from tests.profiling.boards import HOT_NANO, THERMAL, jetson, rails, tree


@pytest.mark.parametrize(
    ("model", "module", "profile"),
    [
        (
            "NVIDIA Jetson Orin Nano Developer Components",
            "p3768-0000+p3767-0005 tegra234",
            "orin-nano",
        ),
        ("Acme Box", "p3768-0000+p3767-0000 p3767-0000 tegra234", "orin-nx"),
        ("NVIDIA Jetson Orin NX Developer Components", "p3767-0001 tegra234", "orin-nano"),
        ("Acme Box", "p3737-0000+p3701-0005 tegra234", "agx-orin"),
        ("NVIDIA Jetson AGX Orin Developer Components", "", "agx-orin"),
        ("NVIDIA Jetson AGX Thor Developer Components", "p3834-0008 tegra264", "thor"),
        ("A board of the future", "tegra999", "orin-nano"),
    ],
)
def test_a_jetson_is_known_by_its_module(tmp_path, model, module, profile):
    board = detect_board(tree(tmp_path, jetson(model, module)))
    assert (board.name, board.profile, board.jetson) == (model, profile, True)
    assert (board.l4t, board.jetpack) == ("36.4.3", "6.2")


def test_an_unknown_release_has_no_jetpack(tmp_path):
    board = detect_board(tree(tmp_path, jetson("Thor", "", "R41 (release), REVISION: 1.0")))
    assert (board.l4t, board.jetpack) == ("41.1.0", None)


def test_a_pc_is_cuda_only_with_a_driver(tmp_path):
    board = detect_board(tree(tmp_path, {"proc/cpuinfo": "model name\t: Fast 9\n"}))
    assert (board.name, board.profile, board.jetson) == ("Fast 9", "cpu", False)
    tree(tmp_path, {"proc/driver/nvidia/gpus/0000:01:00.0/information": "Model: \t RTX 1\nIRQ: 1"})
    assert (detect_board(tmp_path).name, detect_board(tmp_path).profile) == (
        "RTX 1, Fast 9",
        "cuda",
    )


def test_sensors_skip_what_is_offline_and_a_fan_is_no_throttle(tmp_path):
    assert read_sensors(tmp_path) == Reading(None, None, None, None)
    assert read_sensors(tree(tmp_path, HOT_NANO)) == Reading(99.25, True, 12, "MAXN_SUPER")
    tree(tmp_path, {f"{THERMAL}/cooling_device0/cur_state": "0"})
    assert read_sensors(tmp_path).throttled is False


def test_without_a_total_the_rails_are_added_once_each(tmp_path):
    found = rails(VDD_GPU_SOC=1000, VDD_CPU_CV=600, VIN_SYS_5V0=400, VDDQ_VDD2_1V8AO=200)
    assert watts(tree(tmp_path, found)) == 10
