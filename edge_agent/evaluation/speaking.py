"""Loads an agent's parts for a benchmark that scores its speech."""

from edge_agent.config import Config
from edge_agent.errors import InputError
from edge_agent.models.load import Model
from edge_agent.runtime.components import Components, load_facts, load_recogniser, load_voice


def speaking_components(config: Config, model: Model) -> Components:
    if not (config.voice.enabled and config.hearing.enabled):
        raise InputError("OpenVideoFDB scores speech; turn on voice.enabled and hearing.enabled")
    recogniser = load_recogniser(config, model_hears=model.stream.hears)
    return Components(recogniser, load_voice(config), load_facts(config))
