"""Loads what an agent has besides its model: speech-to-text, text-to-speech and site facts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from edge_agent.agent.clauses import clauses
from edge_agent.agent.language import load_language
from edge_agent.agent.reply import Responder
from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.memory.fact_finder import FactFinder
from edge_agent.speech.output import Synthesiser
from edge_agent.speech.piper import Piper
from edge_agent.speech.whisper import Transcriber

_PREPARED_FACTS = 20  # facts whose first clause is synthesised ahead; each adds to start-up time


@dataclass(frozen=True)
class Components:
    """The optional parts of an agent."""

    recognise: Callable[[Floats], str] | None = None
    voice: Synthesiser | None = None
    facts: Callable[[str], str | None] | None = None
    responders: Sequence[Responder] = ()  # offered a turn before all but the emergency responder
    calls_staff: bool = False  # whether a call for help is forwarded to staff


def load_recogniser(config: Config, *, model_hears: bool) -> Transcriber | None:
    """Load speech-to-text, or return None if it is off: the default if the model takes audio."""
    words = not model_hears if config.hearing.words is None else config.hearing.words
    wanted = config.hearing.enabled and words
    return Transcriber(config.hearing, config.model.threads) if wanted else None


def load_voice(config: Config) -> Piper | None:
    """Load text-to-speech with the fixed phrases synthesised ahead, or return None if it is off."""
    if not config.voice.enabled:
        return None
    prompts, staff = config.prompts, config.staff
    fixed = [prompts.greeting_opening, prompts.goodbye_opening]
    fixed += load_language(config.hearing.language).phrases.values()
    fixed += [watch.say or watch.opening for watch in config.watches.values() if watch.enabled]
    fixed += [staff.say_unreached]
    fixed += [staff.say_calling, staff.say_told] if staff.command or staff.webhook else []
    fixed += [config.site.unknown] if config.site.facts else []
    phrases = [clause.strip() for text in fixed for clause in clauses(text)]
    phrases += [next(clauses(fact)).strip() for fact in config.site.facts[:_PREPARED_FACTS]]
    return Piper(config.voice, phrases)


def load_facts(config: Config) -> FactFinder | None:
    return FactFinder(config.site) if config.site.facts else None
