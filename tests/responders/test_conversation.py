"""Facts, asking back, follow-ups, the clock and languages, through the real encoder."""

import random
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from edge_agent.config import load_config
from edge_agent.errors import InputError
from edge_agent.evaluation.visits import play_visits, read_visits, summarise
from edge_agent.runtime.chat import Chat
from tests.support import ROOT

PLACE = "The cafe is in the Old Stables, behind the fountain."
HOURS = "The cafe is open Monday to Friday from 8 am to 5 pm, and on Sunday from 10 am to 2 pm."
TOILETS = "The toilets are on the first floor."
NORTH, SOUTH = "The north car park is on Mill Lane.", "The south car park is on Quay Street."
WIFI = "The wifi password is otter77."
FACTS = [PLACE, HOURS, TOILETS, NORTH, SOUTH, WIFI, "Guided tours start from the gatehouse."]


def test_follow_ups_a_repeat_and_thanks(kiosk):
    say = kiosk(FACTS)
    assert say("When is the cafe open?")["text"] == HOURS
    assert say("and on Sunday?")["text"] == HOURS
    assert say("how do I get there?")["text"] == PLACE
    assert [say("say that again")[key] for key in ("text", "basis")] == [PLACE, "fact"]
    assert [say("thanks a lot")[key] for key in ("text", "basis")] == ["You're welcome.", "talk"]
    say.chat.end_visit()
    assert say("say that again")["basis"] == "talk"
    assert say("how do I get there?")["basis"] != "fact"


def test_two_questions_get_two_answers(kiosk):
    say = kiosk(FACTS)
    assert say("where are the toilets and what's the wifi password")["text"] == f"{TOILETS} {WIFI}"
    reply = say.at("2027-03-09T12:00")("how do I get to the cafe and is it open now")
    assert reply["text"] == f"{PLACE} {HOURS} It is open now."
    reply = say("Where are the toilets? How much is a season ticket?")
    assert reply["text"] == f"{TOILETS} I don't know the answer to the rest."


@pytest.mark.parametrize("text", ["How much is a guided tour?", "What time do the tours start?"])
def test_a_fact_without_the_price_or_the_time_is_no_answer(kiosk, text):
    assert kiosk(FACTS)(text)["basis"] != "fact"


@pytest.mark.parametrize(
    "choice", ["2", "two", "the second one", "number two please", "zwei", "/count_2", "/victory"]
)
def test_two_likely_facts_are_offered_and_a_number_chooses(kiosk, choice):
    say = kiosk(FACTS)
    asked = say("where is the car park")
    assert asked["basis"] == "ask_back"
    assert {option["text"] for option in asked["options"]} == {NORTH, SOUTH}
    assert all(option["label"] in asked["text"] for option in asked["options"])
    assert say(choice)["text"] == asked["options"][1]["text"]


@pytest.mark.parametrize(
    ("choice", "basis", "text"),
    [
        ("the south car park", "fact", SOUTH),
        ("North.", "fact", NORTH),
        ("the south one", "fact", SOUTH),
        ("neither", "unknown", "I'm sorry"),
        ("/thumb_down", "unknown", "I'm sorry"),
        ("yes", "ask_back", "Do you mean"),
        ("7", "ask_back", "Do you mean"),
        ("no, where are the toilets?", "fact", TOILETS),
    ],
)
def test_other_answers_to_a_choice(kiosk, choice, basis, text):
    say = kiosk(FACTS)
    say("where is the car park")
    reply = say(choice)
    assert reply["basis"] == basis and reply["text"].startswith(text)


def test_aliases_and_sample_questions_find_a_fact(kiosk):
    fact = {"text": "Go to window 4.", "aliases": ["Zorblat"], "questions": ["Who stamps my form?"]}
    for text in ("where is zorblat", "who stamps my form"):
        assert kiosk([*FACTS, fact])(text)["text"] == fact["text"]


@pytest.mark.parametrize(
    ("now", "is_open"),
    [("2027-03-09T16:59", True), ("2027-03-09T17:00", False), ("2027-03-13T11:00", False)],
)
def test_whether_it_is_open_now(kiosk, now, is_open):
    say = kiosk(FACTS).at(now)
    reply = say("is the cafe open now?")
    assert reply["open"] is is_open
    assert reply["text"] == f"It is {'open' if is_open else 'closed'} now. {HOURS}"
    assert "open" not in say("is the cafe open on Sunday?")


def test_a_week_that_is_split_over_two_facts(kiosk):
    week = ["The gallery is open Monday to Friday 9:00 to 17:00."]
    week += ["At weekends the gallery is open 10:00 to 16:00."]
    for now, fact in (("2027-03-12T11:00", week[0]), ("2027-03-13T11:00", week[1])):
        reply = kiosk([*FACTS, *week]).at(now)("is the gallery open right now")
        assert reply["open"] and reply["text"].endswith(fact)


def test_the_time_and_the_sites_own_hours(kiosk):
    say = kiosk(FACTS, {"hours": "daily 9am-6pm"}).at("2027-03-09T14:05")
    assert say("what time is it?")["text"] == "It is 2:05 pm on Tuesday, 9 March 2027."
    assert say("are you open now?")["open"] is True


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_the_day_is_that_of_the_sites_time_zone(kiosk, zone):
    days = [f"{datetime.now(ZoneInfo(zone)):%A}"]
    text = kiosk(site={"timezone": zone})("what day is it today")["text"]
    assert any(day in text for day in [*days, f"{datetime.now(ZoneInfo(zone)):%A}"])


@pytest.mark.parametrize(
    "text",
    [
        "Wo sind die Toiletten?",
        "¿Dónde están los baños?",
        "Où sont les toilettes ?",
        "Gdzie są toalety?",
        "洗手间在哪里",
    ],
)
def test_a_question_in_another_language_finds_the_english_fact(kiosk, text):
    reply = kiosk(FACTS)(text)
    assert reply["text"] == TOILETS and "language" not in reply


def test_a_fact_is_said_in_the_visitors_language_if_the_operator_gave_it(kiosk):
    german = "Die Toiletten sind im ersten Stock."
    say = kiosk([PLACE, WIFI, {"text": TOILETS, "de": german}])
    assert [say("Wo sind bitte die Toiletten?")[key] for key in ("text", "language")] == [
        german,
        "de",
    ]
    assert say("danke")["language"] == "de"
    assert say("Wie lautet das WLAN-Passwort?")["text"] == WIFI
    assert say("Where are the toilets, please?")["text"] == TOILETS


def test_the_operators_words_are_never_replaced_by_a_shipped_translation(kiosk):
    asked, site = "Wo kann ich hier ein Fahrrad mieten?", {"unknown": "Ask at gate 2."}
    assert kiosk(FACTS)(asked)["language"] == "de"
    assert kiosk(FACTS, site)(asked)["text"] == site["unknown"]
    site["phrases"] = {"de": {"unknown": "Fragen Sie an Tor {2}."}}
    assert kiosk(FACTS, site)(asked)["text"] == "Fragen Sie an Tor {2}."
    with pytest.raises(InputError, match=r"site\.phrases\.de has 'unkown'.*'unknown'"):
        kiosk(FACTS, {"phrases": {"de": {"unkown": "Nein."}}})


def test_any_line_gets_one_reply_and_no_fact_but_the_operators(kiosk):
    chance, say = random.Random(0), kiosk(FACTS)
    lines = ["?", "123", "\ud800", "the", "a b c " * 160, "x" * 1001, "stop", "goodbye", "yes", "2"]
    lines += ["/wave", "/stop_palm", "/point", "/count_1", "/swipe_left", "car park", "help", "and"]
    lines += ["again?", "I feel odd", "<b>{option}</b>", "停", "wifi and and toilets"]
    for line in chance.choices(lines, k=150):
        reply = say(line)
        assert reply["text"] and ("options" in reply) == (reply["basis"] == "ask_back")
        assert reply["basis"] != "fact" or any(fact in reply["text"] for fact in FACTS)


def test_the_sites_that_it_was_tuned_on_keep_to_the_targets(knowledge_of):
    outcomes = []
    for path in (ROOT / "tests/data/sites").glob("*/site.yaml"):
        config, visits = load_config(path), read_visits(path.with_name("visits.json"))
        outcomes += play_visits(Chat(config, knowledge_of(config)), visits, None)
    share = {name: count / of for name, (count, of) in summarise(outcomes).items()}
    assert share["covered_right"] >= 0.85 and share["covered_asked_back"] <= 0.25
    assert share["wrong_fact"] <= 0.05 and share["staff_decline_talk"] >= 0.85
    assert share["emergencies_alerted"] >= 0.95 and share["false_emergencies"] <= 0.02
