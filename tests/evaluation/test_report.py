import re
from html.parser import HTMLParser

import numpy as np
import pytest

from edge_agent.evaluation.stats import mean_of_rates, sign_test, wilson
from tests.evaluation.kit import load, save, tiny_folder

TRAP = '</dd><script>alert(1)</script><img src="http://x" onerror="alert(2)">\x1b[2J'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def count(self, tag, kind=None):
        return sum(name == tag and keys.get("class") == kind for name, keys in self.tags)


def test_a_report_stands_alone_shows_misses_first_and_compares(cli, vispeak, tmp_path):
    data = tiny_folder(tmp_path / "data")
    rows = load(data / "annotations/Visual_Wake-Up.json")
    rows[1]["conversations"][0]["value"] = TRAP
    save(data / "annotations/Visual_Wake-Up.json", [*rows, rows[0] | {"video": TRAP}])
    save(tmp_path / "other/Visual_Wake-Up_output.json", [{"clips/plain.mp4": [TRAP, 6.5]}])
    flags = (
        "--no-gate",
        "--subtask",
        "VW",
        "--compare",
        tmp_path / "other",
        "--out",
        tmp_path / "out",
    )
    done = cli("replay", "--benchmark", "vispeak", data, "--model", vispeak().folder, *flags)
    assert "\x1b" not in done.out + done.err
    page = Page(tmp_path / "out/report.html")
    assert page.text.count(TRAP) == 2 and not page.count("script")
    links = [
        value for _, keys in page.tags for key, value in keys.items() if key in ("src", "href")
    ]
    assert (
        all(link.startswith(("#", "data:image/jpeg")) for link in links) and page.count("img") == 2
    )
    assert not [key for _, keys in page.tags for key in keys if key.startswith("on")]
    assert re.findall(r"(silent|missing|in time) · ", page.text) == ["silent", "missing", "in time"]
    assert (
        page.count("path", "score") == 2 + 2 and page.count("rect", "cue") == 3 + 2
    )  # with the legends'
    compared = load(tmp_path / "out/results.json")["compared_with"]
    assert (compared["right_only_here"], compared["right_only_there"]) == (1, 1)
    assert compared["measures"]["Time accuracy, VW, %"] == pytest.approx([100 / 3] * 2)


def test_intervals_hold_the_truth_about_nineteen_times_in_twenty():
    random, truths, totals = np.random.default_rng(0), [0.2, 0.5, 0.9], [200, 100, 30]
    draws = random.binomial(totals, truths, (1000, 3))
    alone = [wilson(hits[2], 30) for hits in draws]
    joined = [mean_of_rates(list(zip(hits, totals, strict=True))) for hits in draws]
    for intervals, truth in ((alone, 0.9), (joined, np.mean(truths))):
        assert 0.93 <= np.mean([low <= truth <= high for low, high in intervals]) <= 0.98


def test_the_sign_test():
    assert [sign_test(0, 0), sign_test(9, 1), sign_test(3000, 3000)] == [1, 22 / 1024, 1]
