import json
import os
import signal
import socket
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.service.running import STILL, Running
from tests.support import eventually, tiny_picture, write_clip

HEALTHY = {"status": "ok", "stalled": [], "faults": {}, "waiting_alerts": 0}


@pytest.fixture
def start(tmp_path, vispeak):
    with ExitStack() as stack:

        def run(config="", *arguments, source=STILL):
            (tmp_path / "config.yaml").write_text(config)
            options = ("--config", tmp_path / "config.yaml", "--model", vispeak("q4_k_m").folder)
            options += ("--source", source) if source else ()
            return stack.enter_context(closing(Running(tmp_path, *options, *arguments)))

        yield run


def test_a_day_in_the_life_of_the_service(start, tmp_path):
    clip = write_clip(tmp_path / "blue.mp4", [tiny_picture("blue", 3)] * 10)
    staff = f"staff: {{command: [tee, -a, '{tmp_path}/a b; $(x)'], events: answer}}\n"
    kiosk = start(f"{staff}service: {{event_log: kept.jsonl}}", source=clip).ready()
    assert kiosk.notices.index("READY=1") < kiosk.until(lambda: len(kiosk.notices) - 1)
    assert json.loads(kiosk.get("/healthz")[1]) == HEALTHY

    assert kiosk.get("/say", '{"text": "What color is the shape?"}')[0] == 200
    kiosk.until(lambda: kiosk.events("reply", "text") == [("Blue is what I see.",)])
    told = kiosk.until(lambda: [path.read_text() for path in tmp_path.glob("a b; $(x)")])
    assert json.loads(kiosk.until(lambda: told[0] or (tmp_path / "a b; $(x)").read_text()))["by"]
    assert b'edge_agent_replies_total{task="answer"} 1.0' in kiosk.get("/metrics")[1]

    def reload(config):
        readies = kiosk.notices.count("READY=1")
        (tmp_path / "config.yaml").write_text(config)
        kiosk.process.send_signal(signal.SIGHUP)
        kiosk.until(lambda: kiosk.notices.count("READY=1") > readies)
        return json.loads(kiosk.get("/view")[1])["title"], json.loads(kiosk.get("/healthz")[1])

    assert reload("page: {title: One}")[0] == "One"
    title, health = reload("page: {titel: Two}")
    assert title == "One" and "unknown key 'page.titel'" in health["faults"]["config"]
    title, health = reload(f"page: {{title: Three, host: 192.0.2.1, token: {'x' * 16}}}")
    assert title == "One" and "cannot listen on" in health["faults"]["config"]
    assert reload("page: {title: Four}") == ("Four", HEALTHY)

    kiosk.get("/say", '{"text": "Please list some words."}')
    kiosk.until(lambda: kiosk.events("state", "state")[-1] == ("speaking",))
    kiosk.process.terminate()
    assert kiosk.process.wait() == 0 and eventually(lambda: "STOPPING=1" in kiosk.notices)
    assert "RELOADING=1" in kiosk.notices and "WATCHDOG=1" in kiosk.notices
    assert "<6>reply: answer" in kiosk.journal and "<4>config: " in kiosk.journal
    assert not any(word in kiosk.journal for word in ("color", "Blue", "Traceback", "token="))
    assert "What color" in (tmp_path / "kept.jsonl").read_text()


def test_the_watchdog_is_fed_only_while_frames_come(start, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", [tiny_picture("plain", 0)] * 5)
    kiosk = start(source=clip).ready()
    clip.rename(tmp_path / "away")
    kiosk.until(lambda: kiosk.get("/healthz")[0] == 503)
    pings = kiosk.notices.count("WATCHDOG=1")
    with pytest.raises(AssertionError, match="never happened"):
        eventually(lambda: kiosk.notices.count("WATCHDOG=1") > pings, patience=1.5)
    (tmp_path / "away").rename(clip)
    kiosk.until(lambda: kiosk.notices.count("WATCHDOG=1") > pings and kiosk.events("recovered"))
    assert kiosk.events("fault", "part") == kiosk.events("recovered", "part") == [("camera",)]


def test_it_ends_by_itself_and_leaves_no_child_behind(start):
    kiosk = start("", "--duration", 2).ready()
    tasks = Path(f"/proc/{kiosk.process.pid}/task").glob("*/children")
    children = [int(pid) for task in tasks for pid in task.read_text().split()]
    assert kiosk.process.wait() == 0 and children
    assert not any(os.path.exists(f"/proc/{pid}") for pid in children)


def test_sigterm_while_it_starts(start):
    kiosk = start(source="videotestsrc is-live=true ! identity sleep-time=14000000")
    kiosk.until(lambda: kiosk.notices)
    kiosk.process.terminate()
    assert kiosk.process.wait() == 0 and "READY=1" not in kiosk.notices and not kiosk.journal


@pytest.mark.parametrize(
    ("config", "source", "status", "words"),
    [
        ("agent: {helo_s: 1}", STILL, 2, "unknown key"),
        ("page: {host: 0.0.0.0}", STILL, 2, "needs a `token`"),
        ("", "absent.mp4", 2, "does not exist"),
        ("camera: {source: 63}", None, 1, "there is no camera at /dev/video63; plug it in"),
        ("model: {encoder_device: tensorrt}", STILL, 1, "; "),
    ],
)
def test_a_start_that_fails_says_why_and_is_never_ready(start, config, source, status, words):
    if "tensorrt" in config and os.path.exists("/dev/nvidiactl"):
        pytest.skip("there is a GPU here")
    kiosk = start(config, source=source)
    assert kiosk.process.wait() == status and "READY=1" not in kiosk.notices
    assert words in kiosk.journal and kiosk.journal.count("\n") == 1


def test_a_port_in_use(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = cli("run", "--source", STILL, "--port", port)
    assert done.refused(f"port {port} is in use", "--port", status=1)


@pytest.mark.parametrize("flag", ["--port=70000", "--port=x", "--duration=0", "--duration=nan"])
def test_bad_flags(cli, flag):
    assert cli("run", flag).refused(flag.partition("=")[0])
