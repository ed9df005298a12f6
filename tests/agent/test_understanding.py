"""The sentence encoder in the live agent: asleep, over the voice, beside a model that hears."""

from dataclasses import replace

import numpy as np
import pytest

from edge_agent.config import Config
from edge_agent.messages import Listening, Speech
from tests.agent.rig import Loudspeaker
from tests.agent.stage import Headed, Scene, ScriptedStream
from tests.responders.test_conversation import FACTS, NORTH, SOUTH, TOILETS

KEYS = {"site": {"facts": FACTS}}


@pytest.fixture
def kiosk(rig, knowledge_of):
    def start(*given, config=KEYS, **parts):
        knowledge = knowledge_of(Config.model_validate(config))
        return rig(*given, config=config, knowledge=knowledge, **parts)

    return start


def test_asleep_it_hears_an_emergency_from_anybody_and_keeps_nothing_else(kiosk):
    live = kiosk().until(1)
    assert live.agent.listening is Listening.QUIET
    for text in ("Where are the toilets?", "and then she said we should go on Friday"):
        live.speak(text)
    assert not live("heard") and not live.agent.awake
    live.speak("Oh no, he's not breathing!")
    assert live("alert", "kind") == ["emergency"] and live("reply", "basis") == ["emergency"]
    deaf = kiosk(config={"hearing": {"emergencies_asleep": False}}).until(1)
    assert deaf.agent.listening is Listening.OFF


@pytest.mark.parametrize(
    ("chance", "bases"), [(0.8, []), (0.95, ["ask_back"]), (0.99, ["emergency"])]
)
def test_overheard_words_must_be_surer(rig, knowledge_of, chance, bases):
    knowledge = knowledge_of(Config())
    reading = replace(knowledge.read("garbled words"), intents={"emergency": chance})
    knowledge.read = lambda text: reading
    assert rig(knowledge=knowledge).until(1).speak(reading.text)("reply", "basis") == bases


@pytest.mark.parametrize("way", ["fingers", "touch", "voice"])
def test_an_option_can_be_chosen_before_all_have_been_said(kiosk, way):
    live = kiosk(Scene(60, [(1.5, "victory")] * (way == "fingers"))).until(1)
    ((_, second),) = live.type("where is the car park")("reply", "options")
    assert live.until(1.4).agent.options[1] == second["label"] and live.agent.state == "speaking"
    if way == "touch":
        live.type(second["label"])
    elif way == "voice":
        live.until(3).speak("The second one.")
    assert live.until(4)("reply", "text")[1:] == [second["text"]]
    assert second["text"] in (NORTH, SOUTH) and live.agent.options == ()


def test_a_palm_still_stops_the_question_and_the_next_visitor_has_no_options(kiosk):
    live = kiosk(Scene(60, [(1.5, "stop_palm")])).until(1).type("where is the car park").until(2)
    assert live("interrupted", "cause") == ["stop_palm"] and len(live("reply")) == 1
    live.agent.end_visit()
    assert live.agent.options == () and live.type("2")("reply", "basis")[1] != "fact"


def test_a_translation_needs_its_voice(kiosk):
    german, asked = "Die Toiletten sind oben.", "Wo sind bitte die Toiletten?"
    config = {"site": {"facts": [*FACTS[:2], {"text": TOILETS, "de": german}]}}
    own, other = [], []
    voices = {"voice": Loudspeaker(own), "other_voices": {"de": Loudspeaker(other)}}
    kiosk(config=config, **voices).until(1).type(asked).until(5)
    assert (own, other) == ([], [("voice", german)])
    kiosk(config=config, voice=Loudspeaker(own)).until(1).type(asked).until(5)
    assert own == [("voice", TOILETS)]


def test_a_model_that_hears_does_not_answer_before_the_words_are_in(kiosk):
    live, second = kiosk(None, Headed(), recognise=str), np.zeros(16_000, np.float32)
    live.until(1).type("hello").until(5)
    live.agent.on_speech(Speech(5, 4.8, 5))
    live.agent.on_audio(5, second)
    live.until(6).speak("How many aspirin should I take?", began=4.8)
    live.agent.on_audio(6, second)
    assert live.until(20)("reply", "basis") == ["talk", "decline"] and not live("interrupted")
    live.agent.on_audio(20, second)  # a sound that is no speech is still the model's
    assert live.until(22)("reply", "text")[2:] == ["I heard you."]


@pytest.mark.parametrize("voiced", [False, True])
@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("An elderly Asian man in a white shirt.", "A man in a white shirt."),
        ("I see a woman in her late 30s holding a cup.", "I see a woman holding a cup."),
        ("You wear a cap. You look sick, and tired.", "You wear a cap."),
        ("That is a ticket. I can book you a taxi.", "That is a ticket."),
        (
            "He is about 40 years old.",
            "I'm sorry, I can't help with that. Please ask a member of staff.",
        ),
        ("An old black bag is on the floor.", "An old black bag is on the floor."),
    ],
)
def test_the_model_volunteers_no_guess_and_no_ability(rig, written, said, voiced):
    log = []
    live = rig(None, ScriptedStream(written), voice=Loudspeaker(log) if voiced else None)
    assert live.until(1).type("What do you see?").until(15)("reply", "text") == [said]
    assert " ".join(text for _, text in log) == said * voiced and live.agent.state == "listening"
