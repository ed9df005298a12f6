"""Implements `replay` of single clips. Each heavy part is loaded only once a clip needs it."""

import argparse
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from edge_agent.agent.events import Events
from edge_agent.cli.report import Report
from edge_agent.config import Config
from edge_agent.errors import AgentError, InputError
from edge_agent.messages import Event
from edge_agent.models.load import load_model
from edge_agent.runtime.components import (
    Components,
    load_knowledge,
    load_other_voice,
    load_recogniser,
    load_voice,
    other_voice_names,
    site_facts,
)
from edge_agent.runtime.replay import replay
from edge_agent.sources.clip import Clip
from edge_agent.speech.piper import Piper

_Part = TypeVar("_Part")


def _tape(out: Path, clip: Clip, taken: set[Path]) -> Path:
    stem, count = Path(clip.name).stem, 1
    while (path := out / f"{stem}{f'-{count}' if count > 1 else ''}.voice.wav") in taken:
        count += 1
    taken.add(path)
    return path


def replay_clips(options: argparse.Namespace, config: Config) -> int:
    missing: list[tuple[str, str]] = []
    tapes: set[Path] = set()

    def optional(part: str, load: Callable[[], _Part]) -> _Part | None:
        """Load `part`, or note a fault and return None, so that a bundle alone replays offline."""
        try:
            return load()
        except InputError:
            raise
        except AgentError as error:
            missing.append((part, f"{error} (going on without {part})"))
            return None

    model = cache(lambda: load_model(config.model, measuring=True))
    load = partial(load_knowledge, config)
    knowledge = cache(load if site_facts(config) else partial(optional, "understanding", load))
    voice = cache(lambda: optional("voice", lambda: load_voice(config)) if options.out else None)
    recogniser = cache(lambda: optional("hearing", lambda: load_recogniser(config)))

    @cache
    def other_voices() -> dict[str, Piper]:
        names = other_voice_names(config) if voice() else {}
        loaded = {
            code: optional("voice", partial(load_other_voice, config, name))
            for code, name in names.items()
        }
        return {code: piper for code, piper in loaded.items() if piper is not None}

    def record(event: Event) -> None:
        report(event)
        while missing:
            part, message = missing.pop(0)
            Events(event["source"], report)("fault", 0, part=part, message=message)

    def play(clip: Clip) -> None:
        loaded, has_words = model(), options.say or clip.has_sound
        components = Components(
            recogniser() if clip.has_sound else None,
            voice(),
            knowledge() if has_words else None,
            other_voices=other_voices(),
        )
        for piper in filter(None, (voice(), *other_voices().values())):
            stack.callback(piper.close)
        replay(
            clip,
            loaded,
            config,
            record,
            report.stats,
            typed=options.say,
            realtime=options.realtime,
            gated=not options.no_gate,
            components=components,
            voice_wav=options.out and _tape(options.out, clip, tapes),
        )

    with closing(Report(options.events, options.out)) as report, ExitStack() as stack:
        report.each_clip(options.clips, play)
        report.summarise()
    return report.status
