"""How well questions about a site are answered, and how well real speech is heard.

python -m benchmarks.understanding [DATA_DIR]   # whose labels.json has rows with a `transcript`
"""

import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.common import Target, judge
from benchmarks.site_questions import MODEL, SILENT, SITES
from benchmarks.visits import RATE, spoken, track
from benchmarks.word_errors import turns, word_error_rate
from edge_agent.config import usable_cores
from edge_agent.config.kiosk import HearingConfig, SiteConfig
from edge_agent.memory.fact_finder import FactFinder
from edge_agent.speech.whisper import Transcriber


def _facts(recogniser: Transcriber) -> Iterator[Target]:
    for name, site in SITES.items():
        config = SiteConfig(facts=site.facts)
        facts = FactFinder(config)
        answers = {**dict(enumerate(site.facts)), SILENT: config.unknown, MODEL: None}
        sounds = (track(len(s) / RATE + 3, [(0.5, s)]) for s in spoken(site.questions))
        heard = [" ".join(turns(recogniser, sound)) for sound in sounds]
        ways = {"typed": list(site.questions), "spoken": heard}
        for way, texts in ways.items():
            asked = list(zip(texts, site.questions.values(), strict=True))
            wrong = [text for text, label in asked if facts(text) != answers[label]]
            counts = {
                kind: [text not in wrong for text, label in asked if min(label, 0) == code]
                for kind, code in (("covered", 0), ("not covered", SILENT), ("the model's", MODEL))
            }
            beside = "; ".join(f"{kind} {sum(ok)} of {len(ok)}" for kind, ok in counts.items())
            share = sum(counts["covered"]) / len(counts["covered"])
            yield Target(f"{name}, {way}", share, at_least=0.9, beside=f"{beside}\nwrong: {wrong}")


def main() -> int:
    recogniser = Transcriber(HearingConfig(), usable_cores())
    targets = list(_facts(recogniser))
    with tempfile.TemporaryDirectory() as scratch:
        for data, rate, layout in product(
            sys.argv[1:2], (16_000, 44_100, 48_000), ("mono", "stereo")
        ):
            errors = word_error_rate(recogniser, Path(data), Path(scratch), rate, layout)
            targets.append(Target(f"word error rate, {rate} Hz {layout}", errors, at_most=0.2))
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
