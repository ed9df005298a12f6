"""The kiosk in this process, where its model, sound card and thermometer can be made to fail."""

import json
import sys
import threading
import time
from contextlib import ExitStack, closing
from datetime import datetime

import pytest

from benchmarks.common import write_clip
from benchmarks.receiver import Receiver
from benchmarks.sound_card import Device, SoundDevice
from benchmarks.visits import track
from edge_agent.agent.language import load_language
from edge_agent.config import Config
from edge_agent.errors import AgentError
from edge_agent.files import state_dir
from edge_agent.models.load import Model, open_model
from edge_agent.runtime.clocks import WallClock
from edge_agent.service import health, serve
from edge_agent.service import kiosk as kiosk_module
from edge_agent.service.kiosk import Kiosk, ProcessState
from edge_agent.service.page import Page
from edge_agent.service.status import Status
from edge_agent.sources.camera import find_camera
from edge_agent.speech import turn_detector
from tests.agent.stage import ScriptedStream
from tests.service.running import STILL, fetch
from tests.support import eventually, noise, of_type


class Rig:
    def __init__(self, stack, keys, model, **around):
        config = Config.model_validate({"camera": {"source": STILL}, "page": {"port": 0}, **keys})
        self.events, self.status = [], Status()
        self.status.outbox.configure(config)
        stack.callback(self.status.outbox.close)
        self.page = stack.enter_context(closing(Page(config.page, self.status)))
        self.around = ProcessState(WallClock(), [("events", self.events.append)], **around)
        kiosk = Kiosk(config, model, find_camera(config.camera), self.page, self.around)
        self.kiosk = stack.enter_context(closing(kiosk))

    def until(self, condition):
        return eventually(condition, self.kiosk.step)

    def fault(self, part):
        return self.until(lambda: dict(of_type(self.events, "fault", "part", "message")).get(part))

    def ask(self, text):
        before = len(self.events)
        self.page.controls.say(text)
        self.until(lambda: of_type(self.events[before:], "reply"))


@pytest.fixture
def rig():
    with ExitStack() as stack:

        def make(keys=None, stream=None, model=None, mute=True, **around):
            model = model or Model(stream or ScriptedStream(), {})
            return Rig(stack, keys or {}, model, mute=mute, **around)

        yield make


def test_a_question_into_the_microphone_is_answered_aloud(rig, monkeypatch, visitor, piper):
    sound, began = track(4, [(0.5, visitor("Where can I buy a ticket?"))]), []

    def microphone(t, rate, count):
        at = round((t - began[0]) * rate) if began else -1
        return sound[at : at + count] if 0 <= at < len(sound) - count else 0 * sound[:count]

    device = Device("Speakerphone", 1, 2, (16_000,), source=microphone)
    monkeypatch.setitem(sys.modules, "sounddevice", SoundDevice(device))
    kiosk = rig({"agent": {"empty_s": 600}}, mute=False)
    kiosk.ask("hello")
    kiosk.until(lambda: of_type(kiosk.events, "state", "state")[-1] == ("listening",))
    began.append(time.monotonic())
    kiosk.until(lambda: len(of_type(kiosk.events, "sound")) == 2)
    assert "ticket" in of_type(kiosk.events, "heard", "text")[1][0]
    assert any(block.any() for *_, block in list(device.played))
    assert not of_type(kiosk.events, "fault")


def test_without_sound_it_goes_on_with_captions_and_says_so(rig, monkeypatch, recogniser, piper):
    monkeypatch.setitem(sys.modules, "sounddevice", SoundDevice())
    kiosk = rig(mute=False)
    assert "plug one in" in kiosk.fault("microphone") and "captions" in kiosk.fault("loudspeaker")
    kiosk.ask("What do you see?")
    kiosk.until(lambda: kiosk.status.for_visitor()["caption"] == "Hello there.")
    kiosk.until(lambda: kiosk.status.health()["status"] == "degraded")
    assert not kiosk.status.for_visitor()["loudspeaker"]


def test_a_hung_model_stops_the_watchdog_and_at_last_the_process(rig):
    stream, free = ScriptedStream(), threading.Semaphore(0)
    stream.ask = lambda text: free.acquire(timeout=100) and ()
    kiosk = rig({"service": {"hung_s": 2}, "agent": {"empty_s": 600}}, stream)
    kiosk.page.controls.say("What do you see?")
    assert "has not answered" in kiosk.fault("model")
    assert kiosk.status.health()["stalled"] == ["model"] and not kiosk.kiosk.step()
    free.release()
    kiosk.until(lambda: of_type(kiosk.events, "recovered", "part") == [("model",)])
    kiosk.page.controls.say("What am I wearing?")
    with pytest.raises(AgentError, match="the model has hung"):
        kiosk.until(lambda: False)
    free.release()


def test_a_jump_of_the_date_changes_nothing(rig, monkeypatch):
    kiosk = rig()
    for jump in (-1e9, 1e9):
        monkeypatch.setattr(time, "time", lambda now=time.time, jump=jump: now() + jump)
        kiosk.ask("hello")
        assert eventually(kiosk.kiosk.step, lambda: None)
    assert all(0 <= event["t"] < 600 for event in kiosk.events)


def test_heat_slows_the_model_and_not_the_gate(rig, monkeypatch):
    monkeypatch.setattr(kiosk_module, "_THERMOMETER_S", 0)
    degrees = [96.0]
    kiosk = rig({"agent": {"frame_rate_hz": 5, "empty_s": 600}}, thermometer=lambda: degrees[0])
    assert "10%" in kiosk.fault("heat")
    kiosk.ask("hello")
    looks = kiosk.status.stats.stages.summary().get("gate", {"count": 0})["count"]

    def watched():
        return [frame for frame in of_type(kiosk.events, "frame") if frame["scores"]]

    frames = kiosk.until(lambda: len(found := watched()) > 2 and found)
    assert frames[2]["t"] - frames[0]["t"] > 3
    assert kiosk.status.stats.stages.summary()["gate"]["count"] - looks > 10
    for degrees[0], pace in ((88, 0.25), (84, 0.5), (81, 0.5), (79, 1)):
        assert eventually(kiosk.kiosk.step, lambda: None) and kiosk.status.pace == pace
    kiosk.until(lambda: of_type(kiosk.events, "recovered", "part") == [("heat",)])


def test_a_staff_command_that_hangs_and_a_full_disk_hold_nothing_up(rig, tmp_path):
    script = f"sleep 600 & echo $! >{tmp_path}/child; wait"
    staff = {"command": ["sh", "-c", script], "events": ["reply", "fault"], "timeout_s": 1}
    (log := tmp_path / "log").symlink_to("/dev/full")
    kiosk = rig({"staff": staff, "service": {"event_log": str(log)}})
    assert "the disk is full" in kiosk.fault("event_log")
    assert "was ended after 1 s" in kiosk.fault("staff")
    child = f"/proc/{int((tmp_path / 'child').read_text())}/cmdline"
    kiosk.until(lambda: not next((p.read_text() for p in tmp_path.parents[-1].glob(child[1:])), ""))
    log.unlink()
    kiosk.ask("hello")
    kiosk.until(lambda: ("event_log",) in of_type(kiosk.events, "recovered", "part"))
    assert json.loads(log.read_text().splitlines()[0])["format"] == 1


def test_an_encoder_that_gives_nan_once(rig, smol):
    model = open_model(smol(), Config().model)
    vision, update = model.parts.graphs["vision"], model.parts.graphs["vision"].update
    vision.update = lambda *given: (
        delattr(vision, "update") or [output * float("nan") for output in update(*given)]
    )
    kiosk = rig(model=model)
    kiosk.until(lambda: kiosk.status.seen)
    kiosk.ask("What do you see?")
    assert "NaN" in kiosk.fault("model") and of_type(kiosk.events, "frame")


def test_two_hundred_turns_and_then_one_that_is_too_large(rig, smol):
    config = Config().with_model(context=1024, max_reply_tokens=4, threads=1)
    kiosk = rig({"agent": {"empty_s": 600}}, model=open_model(smol(), config.model))
    for turn in range(200):
        kiosk.ask(f"Is the person waving {turn}?")
    kiosk.page.controls.say("😀" * 1000)
    assert "shorten it" in kiosk.fault("model")
    kiosk.ask("Is the person waving?")
    assert len(of_type(kiosk.events, "reply")) == 202 and "Sorry" in str(kiosk.events)


def test_a_load_that_runs_out_of_memory_twice(monkeypatch):
    outcomes = [AgentError("cannot load it; check the free memory"), MemoryError(), "model"]

    def load(config):
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        return outcome

    monkeypatch.setattr(serve, "load_model", load)
    monkeypatch.setattr(serve, "_RETRY_S", 0)
    assert serve._load(Config().model) == "model"


def test_a_disk_that_cannot_be_written_costs_only_what_is_kept_on_it(rig, monkeypatch, encoder):
    monkeypatch.setenv("XDG_CACHE_HOME", "/proc/none")
    kiosk = rig({"service": {"event_log": "/proc/none/events.jsonl"}})
    assert "cannot be written" in kiosk.fault("event_log")
    assert "cannot be written" in kiosk.fault("understanding")
    kiosk.ask("Help!")
    assert of_type(kiosk.events, "alert", "kind") == [("emergency",)]
    assert len(of_type(kiosk.events, "fault")) == 2 and kiosk.page.access.operator_token


def test_a_hung_recogniser_ends_its_turn_and_shows_in_health(rig, monkeypatch, visitor, tmp_path):
    free = threading.Event()
    monkeypatch.setattr(
        kiosk_module, "load_recogniser", lambda *_, **__: lambda _: free.wait(100) * ""
    )
    monkeypatch.setattr(turn_detector, "DEADLINE_S", 0.5)
    monkeypatch.setitem(health._LIMITS_S, "hearing", 0.5)
    sound = track(30, [(0.5, visitor("Where is the lift?"))])
    clip = write_clip(tmp_path / "clip.mp4", noise(1) * 150, 5, sound)
    kiosk = rig({"camera": {"source": str(clip)}, "agent": {"empty_s": 600}})
    try:
        kiosk.ask("hello")
        assert "has not answered" in kiosk.fault("hearing")
        assert kiosk.status.health()["stalled"] == ["hearing"]
        kiosk.until(lambda: not kiosk.status.hearing)
    finally:
        free.set()
    kiosk.until(lambda: ("hearing",) in of_type(kiosk.events, "recovered", "part"))


def test_an_alert_waits_in_plain_sight_and_the_visitor_is_told_only_what_is_true(rig):
    with Receiver() as desk:
        desk.status = 503
        kiosk = rig({"staff": {"webhook": desk.url}, "agent": {"words_per_minute": 1000}})
        url, phrases = kiosk.page.url, load_language().phrases
        operator = {"Authorization": f"Bearer {kiosk.page.access.operator_token}"}

        def said():
            return [text for (text,) in of_type(kiosk.events, "reply", "text")]

        def listed():
            (alert,) = json.loads(fetch(url, "/alerts", **operator)[1])["alerts"]
            return alert

        kiosk.ask("Help me! I am Mr Secret.")
        kiosk.until(lambda: said() == [phrases["calling"], phrases["unreached"]])
        assert "answered 503" in kiosk.fault("webhook") and not listed()["delivered"]
        found = json.loads(fetch(url, "/healthz")[1])
        assert (found["status"], found["waiting_alerts"]) == ("degraded", 1)
        assert b"edge_agent_alerts_waiting 1.0" in fetch(url, "/metrics")[1]
        desk.status = 200
        kiosk.until(lambda: said()[2:] == [phrases["told"]])
        for _ in range(2):
            assert fetch(url, f"/alerts/{listed()['id']}/ack", "", **operator)[0] == 200
        kiosk.until(lambda: said()[3:] == [phrases["seen"]])
        assert listed()["delivered"] and listed()["acknowledged"]
        assert desk.taken == of_type(kiosk.events, "alert")
    stored = "".join(path.read_text() for path in state_dir(None).rglob("*.json"))
    assert "emergency" in stored and "Secret" not in stored + fetch(url, "/metrics")[1].decode()


def test_a_visit_is_ended_and_an_announcement_made_from_outside(rig):
    kiosk = rig({"agent": {"empty_s": 600}, "kiosk": {"id": "door"}})
    url, token = kiosk.page.url, kiosk.page.access.operator_token
    kiosk.ask("my long secret")
    assert fetch(url, f"/announce?token={token}", '{"text": "We close soon."}')[0] == 200
    assert fetch(url, "/end", "")[0] == 200
    told = kiosk.until(lambda: of_type(kiosk.events, "reply")[1:])[0]
    assert (told["text"], told["basis"], "visit" in told) == (
        "We close soon.",
        "announcement",
        False,
    )
    assert "secret" not in str(kiosk.status.for_visitor())
    assert all(
        e["kiosk"] == "door" and datetime.fromisoformat(e["at"]).tzinfo for e in kiosk.events
    )
