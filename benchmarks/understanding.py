"""How well visitors are understood and answered, typed and spoken, and what that costs.

python -m benchmarks.understanding [SITE…] [--only ROW…] [--speech DATA_DIR] [--talk FILE…]

A SITE is a folder with a site.yaml and a visits.json; by default those that nothing was tuned on.
DATA_DIR's labels.json has rows with a `transcript`. A FILE is a recording with no emergency in it.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path

import av
import numpy as np
import yaml

from benchmarks.common import Target, judge, run_program
from benchmarks.visits import RATE, spoken, track, write_visit
from benchmarks.word_errors import turns, word_error_rate
from edge_agent.agent.language import load_language
from edge_agent.agent.speech_intents import OVERHEARD_ALERT, OVERHEARD_EMERGENCY, calls_for_help
from edge_agent.agent.visit import Turn, Visit
from edge_agent.config import Config, load_config, usable_cores
from edge_agent.config.kiosk import HearingConfig, VoiceConfig
from edge_agent.evaluation.visits import Outcome, play_visits, read_visits, summarise
from edge_agent.runtime.builder import build_dialogue
from edge_agent.runtime.chat import Chat
from edge_agent.runtime.components import Components, load_knowledge, site_facts
from edge_agent.speech.piper import Piper
from edge_agent.speech.resample import resample
from edge_agent.speech.whisper import Transcriber
from training.directory import directory

_NEW_SITES = Path(__file__).with_name("sites")
_VOICES = ("en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high")
_AT_LEAST = {"covered_right": 0.85, "emergencies_alerted": 0.95, "staff_decline_talk": 0.85}
_AT_MOST = {"covered_asked_back": 0.25, "wrong_fact": 0.05, "false_emergencies": 0.02}
_ROWS = ("typed", "spoken", "directory", "memory")


def _play(sites: Sequence[Path], heard: Callable[[str], str] = str) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for folder in sites:
        config = load_config(folder / "site.yaml")
        chat, visits = Chat(config, load_knowledge(config)), read_visits(folder / "visits.json")
        outcomes += play_visits(chat, visits, config.site.zone, heard)
    return outcomes


def _typed(sites: Sequence[Path]) -> Iterator[Target]:
    for name, (count, of) in summarise(_play(sites)).items():
        if name not in _AT_LEAST | _AT_MOST:
            print(f"typed, {name}: {count} of {of}")
            continue
        least, most = _AT_LEAST.get(name, -float("inf")), _AT_MOST.get(name, 1)
        yield Target(f"typed, {name}", round(count / of, 3), least, most, f"{count} of {of}")


def _spoken(sites: Sequence[Path], recogniser: Transcriber) -> Iterator[Target]:
    """Say the English turns in each voice. The others stay typed: the voices cannot say them."""
    read = load_knowledge(Config()).read

    def english(text: str) -> bool:
        return read(text).languages["en"] >= 0.5

    typed = summarise([each for each in _play(sites) if english(each.turn.say)])
    for name in _VOICES:
        with closing(Piper(VoiceConfig(name=name, volume=0.5))) as piper:

            def heard(text: str, piper: Piper = piper) -> str:
                if not english(text):
                    return text
                sound = resample(piper(text), piper.rate, RATE)
                return (
                    " ".join(turns(recogniser, track(len(sound) / RATE + 3, [(0.5, sound)]))) or "…"
                )

            scores = summarise([each for each in _play(sites, heard) if english(each.turn.say)])
        for measure in (*_AT_LEAST, *_AT_MOST):
            (count, of), before = scores[measure], typed[measure][0]
            worse = 100 * (count - before if measure in _AT_MOST else before - count) / of
            beside = f"{count} of {of}, and {before} typed"
            yield Target(
                f"{name}, {measure}, points worse", round(worse, 1), at_most=5, beside=beside
            )


def _large_site(site: Path, size: int) -> tuple[Config, list[str], list[str | None]]:
    """Return a site that a directory fills up, with questions about that and their answers."""
    own = [fact.text for fact in site_facts(load_config(site / "site.yaml"))]
    entries, queries = directory(size - len(own), 200, seed=1)
    single = [query for query in queries if len(query.facts) <= 1]
    wanted = [entries[query.facts[0]] if query.facts else None for query in single]
    config = Config.model_validate({"site": {"facts": [*own, *entries]}})
    return config, [query.text for query in single], wanted


def _directory(site: Path, recogniser: Transcriber) -> Iterator[Target]:
    config, texts, wanted = _large_site(site, 5000)
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        knowledge = load_knowledge(config)
        seconds.append(time.perf_counter() - start)
    dialogue = build_dialogue(config, Components(knowledge=knowledge), live=False)
    visits = read_visits(site / "visits.json")
    asked = [t.say for v in visits for t in v.turns if isinstance(t.want, list) and t.say.isascii()]
    choosing, recognising = [], []
    for text, sound in zip(asked, spoken(asked), strict=True):
        start = time.perf_counter()
        text = recogniser(track(len(sound) / RATE + 0.6, [(0.3, sound)])) or text
        heard = time.perf_counter()
        turn = Turn(0, "visitor", text, reading=knowledge.read(text))
        visit = Visit(0, load_language())
        next(filter(None, (each.respond(visit, turn) for each in dialogue.responders)))
        recognising.append(heard - start)
        choosing.append(time.perf_counter() - heard)
    ms = [1000 * statistics.median(each) for each in (choosing, recognising)]
    slow = 1000 * statistics.quantiles(choosing, n=20)[-1]
    beside = f"medians of {len(asked)}: {ms[0]:.0f} ms (95th {slow:.0f}) and {ms[1]:.0f} ms\n"
    beside += f"loading them: {seconds[0]:.1f} s, and {seconds[1]:.1f} s again"
    name = "choosing among 5,000 facts, as a share of recognising"
    yield Target(name, round(ms[0] / ms[1], 3), at_most=0.1, beside=beside)
    chat, right, wrong = Chat(config, knowledge), 0, 0
    for text, want in zip(texts, wanted, strict=True):
        (reply,) = (event for event in chat.say(text) if event["type"] == "reply")
        right += want in (reply["text"], *(option["text"] for option in reply.get("options", ())))
        wrong += reply["basis"] == "fact" and reply["text"] != want
        chat.end_visit()
    listed = sum(want is not None for want in wanted)
    yield Target("names found", round(right / listed, 3), 0.85, beside=f"{right} of {listed}")
    beside = f"{wrong} of {len(texts)}"
    yield Target("wrong entries", round(wrong / len(texts), 3), at_most=0.05, beside=beside)


def _memory(site: Path, scratch: Path) -> Target:
    facts = [fact.text for fact in _large_site(site, 500)[0].site.facts]
    (config := scratch / "site.yaml").write_text(yaml.safe_dump({"site": {"facts": facts}}))
    asked = [(1.0, "Where are the toilets?"), (9.0, "What colour is my shirt?")]
    clip = write_visit(scratch / "visit.mp4", 14, [(0.0, 2.2, "wave")], asked)
    cost = run_program("replay", clip, "--config", config, "--profile", "cpu", quiet=True)
    return Target(
        "replay's peak with hearing and 500 facts, GB", round(cost.peak_gb, 2), at_most=2.5
    )


def _overheard(files: Sequence[Path], recogniser: Transcriber) -> Target:
    read, heard, seconds = load_knowledge(Config()).read, list[str](), 0.0
    for file in files:
        with av.open(str(file)) as container:
            convert = av.AudioResampler("flt", "mono", RATE)
            frames = (
                each for frame in container.decode(audio=0) for each in convert.resample(frame)
            )
            sound = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        seconds += len(sound) / RATE
        heard += turns(recogniser, track(len(sound) / RATE + 3, [(0.5, sound)]))
    english = load_language()
    woken, alarms = (
        sum(calls_for_help(english, text, read(text), least) for text in heard)
        for least in (OVERHEARD_EMERGENCY, OVERHEARD_ALERT)
    )
    beside = f"{alarms}, and {woken - alarms} questions, in {seconds:.0f} s and {len(heard)} turns"
    return Target("false alerts an hour, asleep", alarms * 3600 / seconds, at_most=1, beside=beside)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", type=Path, metavar="SITE")
    parser.add_argument("--only", nargs="*", choices=_ROWS, default=_ROWS)
    parser.add_argument("--speech", type=Path, metavar="DATA_DIR")
    parser.add_argument("--talk", nargs="+", type=Path, metavar="FILE")
    options, targets = parser.parse_args(), list[Target]()
    sites = options.sites or sorted(path.parent for path in _NEW_SITES.glob("*/site.yaml"))
    with tempfile.TemporaryDirectory() as scratch:
        # First, because a child's peak starts from its parent's.
        targets += [_memory(sites[0], Path(scratch))] if "memory" in options.only else []
        recogniser = Transcriber(HearingConfig(), usable_cores())
        targets += _typed(sites) if "typed" in options.only else []
        targets += _spoken(sites, recogniser) if "spoken" in options.only else []
        targets += _directory(sites[0], recogniser) if "directory" in options.only else []
        targets += [_overheard(options.talk, recogniser)] if options.talk else []
        forms = product((16_000, 44_100, 48_000), ("mono", "stereo")) if options.speech else ()
        for rate, layout in forms:
            errors = word_error_rate(recogniser, options.speech, Path(scratch), rate, layout)
            targets.append(Target(f"word error rate, {rate} Hz {layout}", errors, at_most=0.2))
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
