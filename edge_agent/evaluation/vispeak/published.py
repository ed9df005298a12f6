"""Table 6 of Fu et al., ViSpeak (arXiv 2503.12769), as printed."""

from typing import NamedTuple


class Published(NamedTuple):
    time: tuple[float, ...]  # in %, in the order of data.CODES, then All
    text: tuple[float, ...]  # likewise, with VR
    overall: float


TABLE_6 = {
    "ViSpeak": Published(
        (56.5, 72, 83, 93, 79, 99, 80.42), (2.63, 3.84, 1.07, 4.95, 3.15, 3.36, 3.75, 3.25), 2.76
    ),
    "People, on average": Published(
        (70, 100, 90, 92, 96, 98.8, 91.13), (2.45, 4.58, 3.06, 5, 5, 2.85, 4.8, 3.96), 3.69
    ),
    "GPT-4o": Published(
        (48.5, 82, 96, 99, 100, 99.5, 87.5), (2.27, 3.53, 1.71, 5, 4.98, 2.22, 3.18, 3.27), 2.99
    ),
    "Qwen2.5-VL-72B": Published(
        (44.5, 81, 77, 91, 91, 93, 79.58), (2.64, 3.36, 1, 5, 5, 1.5, 3.15, 3.09), 2.62
    ),
    "InternVL-2.5": Published(
        (41.5, 55.5, 46, 96, 72, 99.5, 68.42),
        (2.16, 3.67, 0.74, 3.05, 4.81, 1.26, 2.93, 2.66),
        1.98,
    ),
    "Dispider": Published(
        (38.5, 70, 44, 69, 100, 99.5, 70.17), (1.75, 4.06, 0.91, 0.61, 2.49, 2.07, 2.5, 2.06), 1.63
    ),
    "VITA 1.5": Published(
        (18, 46, 40, 88, 49, 97.5, 56.42), (2.08, 0.57, 0.85, 4.57, 4.49, 1.18, 2.4, 2.31), 1.54
    ),
    "FlashVstream": Published(
        (34, 16, 48, 75, 33, 99.5, 50.92), (1.63, 1.31, 0.67, 4.88, 4.61, 0.7, 1.75, 2.22), 1.24
    ),
}
