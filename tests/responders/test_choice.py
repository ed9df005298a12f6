"""Which responder takes a turn, on one model-labelled set that the patterns were tuned on."""

import pytest

from benchmarks.museum import FACTS
from edge_agent.agent.language import load_language
from edge_agent.agent.visit import Turn, Visit
from edge_agent.config import Config
from edge_agent.messages import Frame
from edge_agent.runtime.builder import build_dialogue
from edge_agent.runtime.components import Components

SITE = Config.model_validate({"site": {"facts": FACTS}})
# With a finger out, at a site that has facts.
TURNS = {
    "emergency": """Help! | Help me, please. | Somebody help us | Oh God, I can't get up | I'm hurt.
        | Please call an ambulance! | I've fallen and it hurts | I need help.
        | I can\u2019t breathe""",
    "greeting": "Goodbye. | OK, thanks, bye bye! | See you later",
    "pointing": """What is this? | What's that over there? | What colour is it? | What does it say?
        | Can you read this for me? | Who painted those? | What am I pointing at? | What's there?
        | Is that a real one? | What is that dog called?""",
    "facts": """Is there a toilet? | Are there any lifts here? | Is there a tour earlier?
        | Is it open on Sunday? | Is this museum open on Monday? | Is there a tour this afternoon?
        | Can I take photos here? | How much is it for children? | Is it true that parking is free?
        | Can you help me find the lift? | I need help with the Wi-Fi | Where is the emergency exit?
        | Is there a cafe that serves lunch? | Where is the help desk? | Is there first aid?""",
    "recall": """What was I holding earlier? | What did I just do? | What was I wearing before?
        | Who was next to me a moment ago? | What did you see at the start?""",
    "camera": "What am I wearing? | How many people can you see?",
    "talk": "Thank you. | What can you do?",
}
LABELLED = [(text.strip(), name) for name, texts in TURNS.items() for text in texts.split("|")]


@pytest.fixture(scope="module")
def chosen(knowledge_of):
    def choose(text, config):
        dialogue = build_dialogue(config, Components(knowledge=knowledge_of(config)), live=False)
        turn = Turn(0, "visitor", text, pointed_at=Frame(0, None), reading=dialogue.read(text))
        replies = (each.respond(Visit(0, load_language()), turn) for each in dialogue.responders)
        return next(filter(None, replies)).responder

    return choose


@pytest.mark.parametrize(("text", "responder"), LABELLED)
def test_each_turn_goes_to_its_responder(chosen, text, responder):
    assert chosen(text, SITE) == responder
    assert chosen(text, Config()) == responder.replace("facts", "unknown")


def test_a_language_with_no_word_lists_gets_the_english_ones():
    assert {load_language(code).code for code in ("auto", "", "../en", "EN")} == {"en"}
