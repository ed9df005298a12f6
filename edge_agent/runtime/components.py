"""Loads what an agent has besides its model: speech-to-text, voices and the site's knowledge."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from edge_agent.agent.clauses import clauses
from edge_agent.agent.language import language_codes, load_language
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Responder
from edge_agent.arrays import Floats
from edge_agent.config import Config
from edge_agent.config.site import Fact
from edge_agent.facts.reading import read_facts
from edge_agent.speech.output import Synthesiser
from edge_agent.speech.piper import Piper
from edge_agent.speech.whisper import Transcriber
from edge_agent.understanding.encoder import SentenceEncoder
from edge_agent.understanding.knowledge import Knowledge

# What is synthesised ahead. Each clause adds to the start-up time.
_PREPARED_FACTS = 20
_PREPARED = ("greeting", "goodbye", "apology", "relief", "check_in", "emergency", "unreached")
_PREPARED_FOR_STAFF = ("calling", "told")


@dataclass(frozen=True)
class Components:
    """The optional parts of an agent."""

    recognise: Callable[[Floats], str] | None = None
    voice: Synthesiser | None = None
    knowledge: Knowledge | None = None
    responders: Sequence[Responder] = ()  # offered a turn before all but the emergency responder
    calls_staff: bool = False  # whether a call for help is forwarded to staff
    other_voices: Mapping[str, Synthesiser] = field(default_factory=dict)  # by language
    local_time: Callable[[], datetime] | None = None  # in place of the real time at the site


def site_facts(config: Config) -> list[Fact]:
    return [each.fact for each in read_facts(config.site)]


def load_recogniser(config: Config) -> Transcriber | None:
    """Load speech-to-text, or return None if it is off."""
    wanted = config.hearing.enabled and config.hearing.words is not False
    return Transcriber(config.hearing, config.model.threads) if wanted else None


def load_voice(config: Config) -> Piper | None:
    """Load text-to-speech with the fixed phrases synthesised ahead, or return None if it is off."""
    if not config.voice.enabled:
        return None
    facts, staff = site_facts(config), config.staff
    names = [*_PREPARED, *(_PREPARED_FOR_STAFF if staff.command or staff.webhook else ())]
    fixed = [config.prompts.greeting_opening, config.prompts.goodbye_opening]
    fixed += map(Phrases(config).text, [*names, "unknown"])
    fixed += [watch.say or watch.opening for watch in config.watches.values() if watch.enabled]
    phrases = [clause.strip() for text in fixed for clause in clauses(text)]
    phrases += [next(clauses(fact.text)).strip() for fact in facts[:_PREPARED_FACTS]]
    return Piper(config.voice, phrases)


def other_voice_names(config: Config) -> dict[str, str]:
    """Return a voice's name for each other language that the operator has words or a voice in."""
    used = {code for fact in site_facts(config) for code in fact.translations}
    used |= config.site.phrases.keys()
    names = {code: load_language(code).voice for code in language_codes() if code in used}
    names |= config.voice.languages
    names.pop(load_language(config.hearing.language).code, None)
    return names if config.voice.enabled else {}


def load_other_voice(config: Config, name: str) -> Piper:
    return Piper(config.voice.model_copy(update={"name": name}))


def load_knowledge(config: Config) -> Knowledge:
    """Read the site's facts, and load the sentence encoder, which even a site without any needs."""
    facts = site_facts(config)
    return Knowledge(facts, config.site.examples, SentenceEncoder(config.model.threads))
