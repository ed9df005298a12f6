"""Works out the Jetsons' budgets from their data sheets. Nothing here is measured.

python -m benchmarks.estimates
"""

import math
from dataclasses import dataclass

# Shares of the peak that published runs on Jetsons reach; docs/profiles.md says more.
_ARITHMETIC_SHARE, _BANDWIDTH_SHARE = 0.25, 0.4
_FRAME_FIXED_MS, _STEP_FIXED_MS = 20, 5  # on the processor: preprocessing, and launching kernels
_MARGIN = 1.5  # from a typical time to a budget for the 95th percentile
_QUESTION = 12  # positions


@dataclass(frozen=True)
class Jetson:
    gb_a_second: float
    f16_tflops: float
    families: tuple[str, ...] = ("smolvlm", "vispeak")


@dataclass(frozen=True)
class Work:
    encoder_gflop: float
    position_gflop: float
    positions: int  # a frame's, with one watch for SmolVLM
    decoder_gb: float


JETSONS = {
    "orin-nano": Jetson(102, 17, ("smolvlm",)),
    "orin-nx": Jetson(102, 15),
    "agx-orin": Jetson(205, 43),
    "thor": Jetson(273, 259),
}
WORK = {"smolvlm": Work(215, 0.63, 84, 0.39), "vispeak": Work(730, 13.1, 65, 4.5)}


def estimate(board: Jetson, work: Work) -> dict[str, float]:
    """Milliseconds. Arithmetic and reading the weights are added, as if they never overlapped."""
    gflop_a_ms = board.f16_tflops * _ARITHMETIC_SHARE
    reading = 1000 * work.decoder_gb / (board.gb_a_second * _BANDWIDTH_SHARE)

    def step(positions: int) -> float:
        return _STEP_FIXED_MS + reading + positions * work.position_gflop / gflop_a_ms

    return {
        "frame_ms": _FRAME_FIXED_MS + work.encoder_gflop / gflop_a_ms + step(work.positions),
        "first_token_ms": step(_QUESTION) + step(1),
        "token_ms": step(1),
    }


def budget(board: Jetson, work: Work) -> dict[str, int]:
    return {key: 5 * math.ceil(ms * _MARGIN / 5) for key, ms in estimate(board, work).items()}


def main() -> None:
    print("Estimates in ms, with the budget in brackets")
    for name, board in JETSONS.items():
        for family in board.families:
            typical, limits = estimate(board, WORK[family]), budget(board, WORK[family])
            cells = (f"{key[:-3]} {typical[key]:.0f} ({limits[key]})" for key in typical)
            print(f"{name:10} {family:8} {', '.join(cells)}")


if __name__ == "__main__":
    main()
