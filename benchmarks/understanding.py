"""How well questions about a site are answered, and how well real speech is heard.

python -m benchmarks.understanding [--speech DATA_DIR] [--sites FOLDER]

DATA_DIR's labels.json has rows with a `transcript`. FOLDER has a folder for each site that nothing
was tuned on, with its site.yaml and visits.json.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from benchmarks.common import Target, judge
from benchmarks.site_questions import MODEL, SILENT, SITES
from benchmarks.visits import RATE, spoken, track
from benchmarks.word_errors import turns, word_error_rate
from edge_agent.config import load_config, usable_cores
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
            yield Target(
                f"{name} (tuned on), {way}", share, at_least=0.9, beside=f"{beside}\nwrong: {wrong}"
            )


def _new_site(folder: Path) -> Target:
    """Ask the first turn of each visit that a fact answers, or that no fact does."""
    site = load_config(folder / "site.yaml").site
    facts, counts = FactFinder(site), Counter[str]()
    for visit in json.loads((folder / "visits.json").read_text()):
        turn = visit["turns"][0]
        answer = facts(turn["say"])
        if turn["kind"] == "nofact":
            counts["not covered"] += 1
            counts["of those, said to be unknown"] += answer == site.unknown
        elif turn["kind"] in ("direct", "paraphrase"):
            wanted = (each.lower().split("|") for each in turn["want"])
            right = all(any(one in (answer or "").lower() for one in either) for either in wanted)
            counts["covered"] += 1
            counts["right"] += right
            counts["a wrong fact"] += not right and answer in site.facts
    share, beside = counts["right"] / counts["covered"], str(dict(counts))
    return Target(f"{folder.name} (not tuned on), typed", share, at_least=0.9, beside=beside)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, metavar="DATA_DIR")
    parser.add_argument("--sites", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    recogniser = Transcriber(HearingConfig(), usable_cores())
    targets = list(_facts(recogniser))
    if options.sites:
        targets += (_new_site(path.parent) for path in sorted(options.sites.glob("*/site.yaml")))
    forms = product((16_000, 44_100, 48_000), ("mono", "stereo")) if options.speech else ()
    with tempfile.TemporaryDirectory() as scratch:
        for rate, layout in forms:
            errors = word_error_rate(recogniser, options.speech, Path(scratch), rate, layout)
            targets.append(Target(f"word error rate, {rate} Hz {layout}", errors, at_most=0.2))
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
