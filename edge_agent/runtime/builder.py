"""Builds the agent with its responders, for every command that holds a conversation."""

from datetime import datetime

from edge_agent.agent.conversation import Dialogue
from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Responder
from edge_agent.config import Config
from edge_agent.responders.camera import CameraResponder
from edge_agent.responders.choice import ChoiceResponder
from edge_agent.responders.chooser import Chooser
from edge_agent.responders.clock import ClockResponder
from edge_agent.responders.decline import DeclineResponder
from edge_agent.responders.emergency import EmergencyResponder
from edge_agent.responders.fact_answers import FactAnswers
from edge_agent.responders.facts import FactsResponder
from edge_agent.responders.gestures import GestureResponder
from edge_agent.responders.greeting import GreetingResponder
from edge_agent.responders.pointing import PointingResponder
from edge_agent.responders.recall import RecallResponder
from edge_agent.responders.repeat import RepeatResponder
from edge_agent.responders.staff import StaffResponder
from edge_agent.responders.talk import TalkResponder
from edge_agent.responders.unknown import UnknownResponder
from edge_agent.runtime.components import Components


def build_dialogue(config: Config, components: Components, *, live: bool) -> Dialogue:
    """Return the responders, in the order in which they are offered a turn, and their words."""
    phrases = Phrases(config, None if components.voice is None else components.other_voices)
    knowledge, calls_staff = components.knowledge, components.calls_staff
    local_time = components.local_time or (lambda: datetime.now(config.site.zone))
    declines: list[Responder] = [DeclineResponder(phrases, knowledge)] if knowledge else []
    facts: list[Responder] = []
    if knowledge is not None and knowledge.facts:
        answers = FactAnswers(knowledge.facts, phrases, local_time)
        chooser = Chooser(config.chooser) if config.chooser.url else None
        facts.append(FactsResponder(knowledge, answers, chooser))
    responders: list[Responder] = [
        EmergencyResponder(phrases, [*declines, *facts], calls_staff=calls_staff),
        *components.responders,
        ChoiceResponder(phrases),
        StaffResponder(phrases, calls_staff=calls_staff),
        *declines,
        GreetingResponder(config.prompts, phrases, live=live),
        GestureResponder(),
        PointingResponder(),
        *facts,
        RepeatResponder(phrases),
        ClockResponder(phrases, local_time),
        TalkResponder(phrases, has_facts=bool(facts), calls_staff=calls_staff),
        *([RecallResponder()] if config.memory.enabled else []),
        CameraResponder(composes=not facts),
        UnknownResponder(phrases),
    ]
    return Dialogue(responders, phrases, knowledge.read if knowledge else None)
