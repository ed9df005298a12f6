"""Loads an agent's parts for a benchmark that scores its speech."""

from edge_agent.config import Config
from edge_agent.errors import InputError
from edge_agent.models.load import Model
from edge_agent.runtime.components import (
    Components,
    load_knowledge,
    load_recogniser,
    load_voice,
    site_facts,
)


def speaking_components(config: Config, model: Model) -> Components:
    if not (config.voice.enabled and config.hearing.enabled):
        raise InputError("OpenVideoFDB scores speech; turn on voice.enabled and hearing.enabled")
    # The benchmark scores the model's own conversation, so it answers all unless there are facts.
    unasked = model.stream.hears and config.hearing.words is None
    recogniser = None if unasked else load_recogniser(config)
    knowledge = load_knowledge(config) if site_facts(config) else None
    return Components(recogniser, load_voice(config), knowledge)
