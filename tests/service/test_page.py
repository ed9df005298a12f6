import json
import re
import shutil
import socket
from contextlib import ExitStack, closing, suppress
from dataclasses import replace

import pytest

from edge_agent.agent.events import Events
from edge_agent.config.kiosk import PageConfig
from edge_agent.messages import GateResult
from edge_agent.outputs.event_log import CappedLog
from edge_agent.service import http_server
from edge_agent.service.access import RateLimiter
from edge_agent.service.http_server import MOST_CLIENTS
from edge_agent.service.page import Controls, Page
from edge_agent.service.status import Status
from edge_agent.sources.sample import Sample
from tests.service.running import fetch
from tests.support import eventually

TOKEN = "a-token-of-some-length"
HELLO = '{"text": "Hello"}'


@pytest.fixture
def serve(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with ExitStack() as stack:

        def start(**keys):
            status = Status()
            page = stack.enter_context(closing(Page(PageConfig(port=0, **keys), status)))
            page.said, page.faults = [], []
            page.controls = Controls(page.said.append, print, print, page.faults.append)
            page.emit = Events("camera", lambda event: (status(event), page(event)))
            page.emit.start(model="<b>model</b>")
            page.emit("state", 0, state="listening")
            status.seen = next(Sample().frames()), GateResult(True)
            status.checked([])
            return page

        yield start


def listen(page):
    client = socket.create_connection(page.server.address)
    client.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
    return client


def test_events_stream_and_text_goes_in(serve):
    page = serve()
    with listen(page) as client, client.makefile() as lines:
        events = (json.loads(line[6:]) for line in lines if line.startswith("data: "))
        assert [next(events)["type"] for _ in range(2)] == ["start", "state"]
        page.emit("heard", 1, text="a\n\nb")
        assert next(events)["text"] == "a\n\nb"
    assert (
        fetch(page.url, "/say", HELLO)[0] == fetch(page.url, "/say", HELLO, Origin=page.url[:-1])[0]
    )
    assert page.said == ["Hello"] * 2


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.test"},
        {"Host": "localhost.example.test:80"},
        {"Origin": "http://example.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "image"},
    ],
)
def test_other_sites_can_neither_read_nor_drive_it(serve, headers):
    page = serve()
    asked = [("/", None), ("/events", None), ("/picture", None), ("/say", HELLO)]
    assert {fetch(page.url, *each, **headers)[0] for each in asked} == {403} and not page.said


def test_a_token_guards_everything_and_the_operator_has_another(serve, tmp_path):
    page = serve(token=TOKEN)
    assert {fetch(page.url, path)[0] for path in ("/", "/view", "/metrics", "/?token=%C3%A9")} == {
        401
    }
    assert fetch(page.url, "/say", HELLO, Authorization=f"Bearer {TOKEN}")[0] == 200
    kept = tmp_path / "edge-agent/operator-token"
    for path in ("/operator", "/operator/view"):
        assert fetch(page.url, f"{path}?token={TOKEN}")[0] == fetch(serve().url, path)[0] == 403
        assert fetch(page.url, f"{path}?token={kept.read_text().strip()}")[0] == 200
    assert kept.stat().st_mode & 0o077 == 0
    assert fetch(serve().url, "/operator.html")[0] == fetch(serve().url, "/../page.py")[0] == 404


@pytest.mark.parametrize(
    ("body", "status"),
    [
        *((body, 400) for body in ("", "[]", "{}", '{"text": 3}', '{"text": " "}', "[" * 9000)),
        (json.dumps({"text": "a" * 1001}), 413),
        (json.dumps({"text": "a" * 20_000}), 413),
        (json.dumps({"text": "😀" * 1000}), 200),
    ],
    ids=lambda value: str(value)[:12],
)
def test_limits_on_what_is_said(serve, body, status):
    got, answer = fetch(serve().url, "/say", body)
    assert got == status and ("; " in json.loads(answer).get("error", "; "))


def test_the_rate_of_requests_is_limited(serve):
    page, now = serve(), [0]
    page.rate_limiter = RateLimiter(10, 2, lambda: now[0])
    for now[0], allowed in ((0, 10), (1, 2)):
        statuses = [fetch(page.url, "/say", HELLO)[0] for _ in range(allowed + 1)]
        assert statuses == [200] * allowed + [429]


def test_a_client_that_never_reads_is_dropped_and_so_are_too_many(serve):
    page = serve()
    with listen(page):
        eventually(lambda: page.stream.listeners)
        eventually(
            lambda: not page.stream.listeners, lambda: page.emit("heard", 0, text="x" * 100_000)
        )
        assert fetch(page.url, "/healthz")[0] == 200
    with ExitStack() as stack:
        for _ in range(MOST_CLIENTS + 1):
            last = stack.enter_context(socket.create_connection(page.server.address))
        assert b"503" in last.recv(100)
    eventually(lambda: len(page.server.clients) < 2)
    assert fetch(page.url, "/healthz")[0] == 200


@pytest.mark.parametrize(
    "sent",
    [b"", b"GET / HT", b"POST /say HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"],
)
def test_a_client_that_never_finishes_its_request_is_dropped(serve, monkeypatch, sent):
    monkeypatch.setattr(http_server, "_IDLE_S", 0.1)
    page = serve()
    with socket.create_connection(page.server.address, 60) as client, suppress(ConnectionError):
        client.sendall(sent)
        assert client.recv(100) == b""
    assert not page.faults


def test_listeners_are_limited_and_one_that_leaves_makes_room(serve):
    page = serve()
    with ExitStack() as stack:
        for _ in range(8):
            assert b"200" in stack.enter_context(listen(page)).recv(15)
        assert fetch(page.url, "/events")[0] == 503
    eventually(lambda: not page.stream.listeners)


def test_a_route_that_raises_gets_500_and_a_fault_without_the_visitors_words(serve, caplog):
    page = serve()
    page.controls = replace(page.controls, say={}.pop)
    assert fetch(page.url, "/say", HELLO)[0] == 500 and fetch(page.url, "/healthz")[0] == 200
    assert "KeyError" in page.faults[0] and "Hello" not in page.faults[0] + caplog.text


def test_the_wrong_method_or_path_and_no_length(serve):
    page = serve()
    asked = [("/say", None), ("/say/", HELLO), ("/view", HELLO), ("/say", iter([HELLO.encode()]))]
    answers = [fetch(page.url, *each) for each in asked]
    assert [status for status, _ in answers] == [405, 404, 404, 411]
    assert all("; " in json.loads(body)["error"] for _, body in answers)


@pytest.mark.parametrize(
    ("path", "body"),
    [("/alerts", None), ("/%61lerts", None), ("/alerts/1/ack", ""), ("/announce", HELLO)],
)
def test_alerts_and_announcements_need_the_operators_token(serve, path, body):
    page = serve(token=TOKEN)
    assert fetch(page.url, f"{path}?token={TOKEN}", body)[0] == 403
    status = fetch(page.url, f"{path}?token={page.access.operator_token}", body)[0]
    assert status == (404 if "ack" in path else 200)


def test_metrics_are_in_the_text_format(serve):
    page = serve()
    page.emit("gesture", 1, kind="wave")
    page.status.stats.stages.add("gate", 20)
    lines = fetch(page.url, "/metrics")[1].decode().splitlines()
    sample = r'(# (HELP|TYPE) edge_agent_\w+ .+|edge_agent_\w+(\{\w+="[\w.]+"\})? [\d.e+-]+)'
    assert all(re.fullmatch(sample, line) for line in lines)
    assert 'edge_agent_stage_p95_seconds{stage="gate"} 0.02' in lines
    assert {'edge_agent_gestures_total{kind="wave"} 1.0', "edge_agent_healthy 1.0"} <= set(lines)


def test_the_event_log_keeps_to_its_cap_and_survives_a_torn_line(tmp_path):
    (path := tmp_path / "events.jsonl").write_text('{"type": "sta')
    events = Events("camera", CappedLog(path, 4000))
    events.start()
    assert json.loads(path.read_text().splitlines()[1])["type"] == "start"
    for index in range(300):
        events("gesture", index, kind="wave")
        assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= 4000
    old, new = (
        list(map(json.loads, f.read_text().splitlines())) for f in sorted(tmp_path.iterdir())[::-1]
    )
    assert old[0]["format"] == new[0]["format"] == 1
    assert old[-1]["t"] + 1 == new[1]["t"] and new[-1]["t"] == 299


def test_both_views_in_chromium(serve):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    page, problems, asked = serve(), [], []
    markup = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
    expect.set_options(timeout=60_000)
    with sync_playwright() as driver, driver.chromium.launch(executable_path=chromium) as browser:
        tab = browser.new_page()
        tab.on("pageerror", problems.append)
        tab.on("console", lambda message: problems.append(message.text))
        tab.on("request", lambda request: asked.append(request.url))
        tab.goto(page.url)
        page.emit("heard", 1, text=markup)
        page.emit("reply", 1, task="answer", text=markup)
        for part in ("#caption", "#heard"):
            expect(tab.locator(part)).to_have_text(markup)
        expect(tab.locator("#mirror")).to_have_attribute("width", "640")
        assert tab.evaluate("window.ran") is None and not tab.locator("a, main img").count()
        tab.fill("#text", "Where is the lift?")
        tab.keyboard.press("Enter")
        expect(tab.locator("#text")).to_have_value("")
        tab.fill("#text", "half typed")
        page.emit("state", 2, state="asleep")
        expect(tab.locator("#caption")).to_have_text("")
        expect(tab.locator("#text")).to_have_value("")
        assert page.said == ["Where is the lift?"]
        page.status.options = ("the cafe", markup)
        expect(tab.locator("#options button")).to_have_text(["the cafe", markup])
        tab.locator("#options button").first.dblclick()
        eventually(lambda: page.said[1:])
        page.status.options = ()
        expect(tab.locator("#options")).to_be_hidden()
        assert page.said[1:] == ["the cafe"] and tab.evaluate("window.ran") is None

        page.status.thresholds = {"fall": 0.72}
        page.status.set_fault("camera", markup)
        page.emit("frame", 0, scores={"fall": 0.1})
        tab.goto(f"{page.url}operator?token={page.access.operator_token}")
        expect(tab.locator("#about")).to_contain_text("<b>model</b>")
        expect(tab.locator("#faults")).to_contain_text(markup)
        expect(tab.locator("#camera")).to_have_attribute("width", "640")
    assert not problems and all(url.startswith(page.url) for url in asked)
