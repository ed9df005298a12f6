"""Alerts on their way to a real command and a real receiver."""

import json
import os
import random
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest

from benchmarks.receiver import Receiver
from edge_agent.agent.events import Events
from edge_agent.config import Config
from edge_agent.outputs import alert_store, courier
from edge_agent.outputs.courier import Parcel, RetryQueue
from edge_agent.outputs.outbox import AlertOutbox
from edge_agent.outputs.webhook import Webhook
from edge_agent.service.prepare import network_needs
from tests.support import ROOT, eventually


@pytest.fixture
def desk():
    with Receiver() as receiver:
        yield receiver


class Kiosk:
    def __init__(self, folder, now=time.monotonic, **staff):
        self.folder, self.outbox, self.news = folder, AlertOutbox(now), []
        self.outbox.on_update = lambda update: self.news.append(update.delivery)
        self.emit = Events("camera", self.outbox, "door")
        self.configure(**staff)

    def configure(self, **staff):
        if staff.get("command") is True:
            staff["command"] = ["tee", "-a", str(self.folder / "told")]
        keys = {"staff": staff, "service": {"state_dir": str(self.folder / "state")}}
        self.outbox.configure(Config.model_validate(keys))

    def alert(self, name="a", kind="fall"):
        self.emit("alert", 1, id=name, kind=kind, text="Somebody has fallen.")

    def delivered(self):
        eventually(lambda: self.outbox.waiting()[0] == 0)

    @property
    def told(self):
        path = self.folder / "told"
        return list(map(json.loads, path.read_text().split("\n")[:-1])) if path.exists() else []


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.setattr(courier, "FIRST_PAUSE_S", 0.01)
    monkeypatch.setattr(alert_store, "_RETRY_S", 0.01)
    with ExitStack() as stack:

        def started(**staff):
            kiosk = Kiosk(tmp_path, **staff)
            stack.callback(kiosk.outbox.close)
            return kiosk

        yield started


def test_pauses_grow_to_a_limit_and_a_failing_alert_blocks_no_other():
    queue, now, pauses = RetryQueue(), 0, []
    queue.parcels["old"] = old = Parcel("old", {}, 0)
    for _ in range(2000):
        queue.failed(queue.take(now), now)
        assert queue.take(queue.due - 0.01) is None
        pauses.append(queue.due - now)
        now = queue.due
    assert pauses[:8] == [0.5, 1, 2, 4, 8, 16, 30, 30] and pauses[-1] == 30
    queue.parcels["new"] = new = Parcel("new", {}, now)
    assert queue.take(now) is new
    queue.failed(old, now)
    queue.arrived(new, now)
    assert queue.due == now + 0.5


@pytest.mark.parametrize("failure", [500, 404, 302, None])
def test_an_alert_is_on_disk_before_it_is_sent_and_is_sent_until_it_is_taken(start, desk, failure):
    kiosk, stored = start(webhook=desk.url), []

    def answer():
        stored.append((kiosk.folder / "state/alerts/a.json").exists())
        return 204 if len(stored) == 4 else failure

    desk.status = answer
    kiosk.alert()
    eventually(lambda: kiosk.news == ["unreached", "delivered"] and not kiosk.outbox.faults)
    assert stored == [True] * 4 and [event["id"] for *_, event in desk.requests] == ["a"] * 4


def test_each_channel_gets_it_once_although_the_other_fails_across_a_restart(start, desk):
    desk.status = 500
    first = start(webhook=desk.url, command=True)
    first.alert()
    eventually(lambda: first.news == ["delivered"] and desk.requests)
    first.outbox.close()
    desk.status = 200
    (second := start(webhook=desk.url, command=True)).delivered()
    assert len(second.told) == len(desk.taken) == 1 and not second.news


def test_a_reload_sends_what_is_waiting_to_the_new_channel_but_nothing_that_had_none(start, desk):
    kiosk = start()
    kiosk.alert("unwanted")
    kiosk.configure(command="false")
    kiosk.alert("waiting")
    kiosk.configure()
    assert kiosk.outbox.waiting()[0] == 1
    kiosk.configure(webhook=desk.url)
    kiosk.delivered()
    assert [event["id"] for event in desk.taken] == ["waiting"]


def test_it_is_given_up_at_its_age_by_a_clock_that_the_date_does_not_move(start, monkeypatch):
    now = [0]
    kiosk = start(now=lambda: now[0], command="false", max_age_s=60)
    kiosk.alert()
    eventually(lambda: kiosk.outbox.faults)
    monkeypatch.setattr(time, "time", lambda: 4e9)
    for now[0], waiting in ((59, 1), (61, 0)):
        kiosk.outbox.check()
        assert kiosk.outbox.waiting()[0] == waiting
    assert "given up" in kiosk.outbox.faults["staff"] and not kiosk.outbox.recent()[0]["delivered"]


@pytest.mark.parametrize("how", ["full", "no folder", "hung"])
def test_a_disk_that_fails_stops_no_call_and_is_caught_up_with(
    start, desk, tmp_path, monkeypatch, how
):
    kiosk, mended, write = start(webhook=desk.url), threading.Event(), alert_store.write_text
    if how == "no folder":
        (tmp_path / "state").touch()

    def failing(path, text):
        if how == "hung":
            mended.wait(60)
        elif how == "full" and not mended.is_set():
            with open("/dev/full", "w") as full:
                full.write(text)
        write(path, text)

    monkeypatch.setattr(alert_store, "write_text", failing)
    kiosk.alert()
    kiosk.delivered()
    assert how == "hung" or eventually(
        lambda: "state_dir" in kiosk.outbox.faults.get("alert_store", "")
    )
    mended.set()
    if how == "no folder":
        (tmp_path / "state").unlink()
    eventually(lambda: (tmp_path / "state/alerts/a.json").exists() and not kiosk.outbox.faults)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\0" * 512,
        b'{"format": 1, "ev',
        b"[]",
        b"[" * 9999,
        b'{"format": 2}',
        b'{"format": 1, "event": {"id": "../x"}, "raised_at": 0, "owed": []}',
    ],
    ids=range(7),
)
def test_a_damaged_file_is_reported_and_kept_and_costs_no_other_alert(
    start, desk, tmp_path, content
):
    first = start(command="false")
    first.alert("a")
    first.alert("b")
    first.outbox.close()
    (tmp_path / "state/alerts/a.json").write_bytes(content)
    outbox, faults = AlertOutbox(), []
    outbox.on_fault = lambda part, message: faults.append((part, message))
    keys = {"staff": {"webhook": desk.url}, "service": {"state_dir": str(tmp_path / "state")}}
    outbox.configure(Config.model_validate(keys))
    eventually(lambda: [event["id"] for event in desk.taken] == ["b"])
    outbox.close()
    assert faults[0][0] == "alert_store" and "; " in faults[0][1]
    assert [path.read_bytes() for path in tmp_path.glob("state/alerts/a.*")] == [content]


def test_the_file_and_its_folder_are_synced_before_the_alert_goes_on(start, monkeypatch):
    synced, fsync = [], os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append(os.readlink(f"/proc/self/fd/{fd}")) or fsync(fd)
    )
    monkeypatch.setattr("edge_agent.outputs.outbox._DISK_S", 60)
    start().alert()
    assert [os.path.basename(path) for path in synced] == [".a.json.partial", "alerts", "state"]


def test_a_flood_of_other_events_drops_no_alert_and_does_not_go_before_one(start, tmp_path):
    script = 'cat >>"$0/told"; while [ ! -e "$0/go" ]; do sleep 0.01; done'
    kiosk = start(
        command=["sh", "-c", script, str(tmp_path)], events=["anomaly", "state"], timeout_s=60
    )
    kiosk.emit("state", 0, state="asleep")
    eventually(lambda: kiosk.told)
    for index in range(40):
        kiosk.emit("state", index, state="asleep")
        kiosk.alert(str(index))
    (tmp_path / "go").touch()
    kiosk.delivered()
    assert [line.get("id") for line in kiosk.told[1:41]] == list(map(str, range(40)))


@pytest.mark.parametrize(
    ("events", "lines", "posted"),
    [
        (["anomaly"], ["anomaly fall", "anomaly emergency"], 2),
        (["reply"], ["anomaly fall", "anomaly emergency", "proactive A dog!"], 2),
        (["proactive"], ["proactive A dog!"], 3),
        (["alert", "anomaly"], ["alert fall", "alert emergency"], 2),
        (["alert", "proactive"], ["alert fall", "alert emergency", "alert proactive"], 3),
        (["fault"], [], 2),
    ],
)
def test_a_command_gets_one_line_an_alert_and_the_heads_only_if_asked(
    start, desk, events, lines, posted
):
    kiosk = start(command=True, webhook=desk.url, events=events)
    for kind, task in (("fall", "anomaly"), ("emergency", "emergency"), ("proactive", "proactive")):
        kiosk.alert(kind, kind)
        kiosk.emit("reply", 1, task=task, text="A dog!", by="model", latency_ms=9, alert=kind)
    kiosk.delivered()
    eventually(lambda: len(kiosk.told) >= len(lines))
    kiosk.outbox.close()
    got = [
        f"{e.get('task', 'alert')} {e.get('watch') or e.get('kind') or e['text']}"
        for e in kiosk.told
    ]
    assert got == lines and len(desk.taken) == posted
    assert kiosk.outbox.recent() and "dog" not in str(kiosk.outbox.recent())


def test_a_webhooks_secrets_are_sent_and_never_shown(start, desk):
    desk.status = 403
    kiosk = start(webhook=desk.url.replace("//", "//me:p%40ss@") + "/se cret?key=é")
    kiosk.alert()
    fault = eventually(lambda: kiosk.outbox.faults.get("webhook"))
    path, headers, _ = desk.requests[0]
    assert (path, headers["Authorization"]) == (
        "/alerts/se%20cret?key=%C3%A9",
        "Basic bWU6cEBzcw==",
    )
    assert "127.0.0.1 answered 403" in fault and "cret" not in fault


@pytest.mark.parametrize("lingers_s", [0, 0.5])
def test_a_receiver_that_lets_its_answer_drip_is_cut_off(start, monkeypatch, lingers_s):
    # On a busy machine the sender wakes while the thread that cut it off has yet to finish.
    abort = Webhook.abort
    monkeypatch.setattr(Webhook, "abort", lambda self: (abort(self), time.sleep(lingers_s)))
    with socket.create_server(("127.0.0.1", 0)) as server:
        kiosk = start(webhook=f"http://127.0.0.1:{server.getsockname()[1]}", timeout_s=0.3)
        kiosk.alert()
        with server.accept()[0] as peer, pytest.raises(OSError):
            peer.sendall(b"HTTP/1.1 2")
            eventually(lambda: not peer.send(b"0"))
        assert "no answer in 0.3 s" in eventually(lambda: kiosk.outbox.faults.get("webhook"))


@pytest.mark.parametrize(
    ("address", "needs"),
    [
        ("http://192.0.2.7:81/a", ["192.0.2.7"]),
        ("https://desk.test", ["any"]),
        ("http://localhost/", []),
    ],
)
def test_the_unit_is_told_the_webhooks_address(address, needs):
    assert network_needs(Config.model_validate({"staff": {"webhook": address}})) == needs


@pytest.mark.parametrize(
    "address", ["desk/secret", "ftp://desk/secret", "http://a:b/secret", "http:///secret"]
)
def test_a_webhook_that_is_no_address_is_refused_without_being_shown(cli, tmp_path, address):
    (tmp_path / "c.yaml").write_text(f"staff:\n  webhook: {address}")
    done = cli("prepare", "--network", "--config", tmp_path / "c.yaml")
    assert done.refused("line 2", "should be an address") and "secret" not in done.err


RAISER = """
import sys, time
from pathlib import Path
from edge_agent.agent.events import Events
from edge_agent.config import Config
from edge_agent.outputs import courier, outbox
courier.FIRST_PAUSE_S, outbox._DISK_S = 0.01, 60
box = outbox.AlertOutbox()
box.configure(Config.model_validate_json(sys.argv[1]))
for name in sys.stdin:
    Events("camera", box)("alert", 0, id=name.strip(), kind="fall", text="")
    print(flush=True)
while box.waiting()[0]:
    time.sleep(0.01)
"""


def test_two_hundred_alerts_outlast_kills_and_a_receiver_that_fails_at_random(desk, tmp_path):
    chance, names = random.Random(0), [str(index) for index in range(200)]
    desk.status = lambda: chance.choice([200, 200, 500, None])
    keys = json.dumps({"staff": {"webhook": desk.url}, "service": {"state_dir": str(tmp_path)}})
    command, pipes = (
        [sys.executable, "-c", RAISER, keys],
        dict.fromkeys(("stdin", "stdout"), subprocess.PIPE),
    )
    for start in range(0, 200, 40):
        with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as process:
            for name in names[start : start + 40]:
                print(name, file=process.stdin, flush=True)
                assert process.stdout.readline()
            process.kill()
    assert len({event["id"] for event in desk.taken}) < 200
    subprocess.run(command, cwd=ROOT, input=b"", check=True, timeout=120)
    assert {event["id"] for event in desk.taken} == set(names)
    assert len({json.dumps(event) for *_, event in desk.requests}) == 200
