"""Every pair in the priority table, through the agent; and the news of an alert's delivery."""

import itertools

import pytest

from edge_agent.agent.alert import AlertUpdate
from edge_agent.agent.language import load_language
from tests.agent.stage import LONG, Scene, ScriptedStream, during

PHRASES = load_language().phrases
LEVELS = ("alert", "dialogue", "announcement", "remark")
# What becomes of the second reply, which comes while the first is being said.
TABLE = {
    "alert": ("waits", "waits", "waits", "waits"),
    "dialogue": ("cuts", "cuts", "waits", "waits"),
    "announcement": ("cuts", "cuts", "waits", "waits"),
    "remark": ("cuts", "cuts", "waits", "waits"),
}
WATCHES = {
    f"{level}{index}": {"question": "?", "hold_s": 0, "task": task, "say": f"{level} {index}."}
    for level, task in (("alert", "anomaly"), ("remark", "humor"))
    for index in (0, 1)
}
TASKS = {
    "alert": "anomaly",
    "dialogue": "answer",
    "announcement": "announcement",
    "remark": "humor",
}


@pytest.mark.parametrize(("first", "second"), list(itertools.product(LEVELS, repeat=2)))
def test_every_pair(rig, first, second):
    spans = {f"{first}0": during(1, 1), f"{second}1": during(3, 3 if second == "alert" else 99)}
    stream = ScriptedStream(LONG, lambda name, t: float(name in spans and spans[name](t)))
    kiosk = rig(Scene(60, moving=during(0, 60)), stream, {"watches": WATCHES | {"fall": False}})
    for index, (t, level) in enumerate(((1, first), (3, second))):
        kiosk.until(t)
        if level == "dialogue":
            kiosk.type(f"question {index}")
        elif level == "announcement":
            kiosk.agent.announce(f"{index} {LONG}")
    kiosk.until(45)
    assert kiosk("reply", "task") == [TASKS[first], TASKS[second]]
    assert kiosk("interrupted", "t") == [3] * (TABLE[first][LEVELS.index(second)] == "cuts")


def test_only_the_newest_question_waits_for_a_warning(rig):
    kiosk = rig().type("Help!").type("first").type("second").until(20)
    assert kiosk("reply", "task") == ["emergency", "answer"] and "first" not in kiosk.stream.memory


def test_an_announcement_waits_for_an_open_question_and_expires(rig):
    kiosk = rig(stream=ScriptedStream("Are you cold?")).type("hi")
    kiosk.camera = False
    kiosk.agent.announce("We close soon.")
    assert kiosk.until(10)("reply", "task") == ["answer"]
    assert kiosk.until(12)("reply", "text")[1:] == ["We close soon."]
    kiosk.agent.announce("word " * 400)
    kiosk.agent.announce("Too late.")
    assert len(kiosk.until(150)("reply")) == 3 and not kiosk.agent.busy


def update(kiosk, delivery, age_s=1):
    (alert,) = kiosk("alert")
    kiosk.agent.on_alert_update(
        AlertUpdate(alert["id"], "emergency", alert["visit"], delivery, age_s)
    )


def test_only_the_latest_news_of_an_alert_is_told(rig):
    kiosk = rig(calls_staff=True).type("Help!")
    update(kiosk, "unreached")
    update(kiosk, "delivered")
    kiosk.until(9)
    update(kiosk, "acknowledged")
    assert kiosk("reply", "text") == [PHRASES["calling"], PHRASES["told"], PHRASES["seen"]]


def test_news_is_not_told_to_the_next_visitor_or_long_after(rig):
    kiosk = rig(calls_staff=True).type("Help!").until(9)
    update(kiosk, "delivered", age_s=3600)
    kiosk.agent.end_visit()
    kiosk.type("Hello").until(12)
    update(kiosk, "acknowledged")
    assert kiosk("reply", "task") == ["emergency", "answer"]
