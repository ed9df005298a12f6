"""The chooser, against llama.cpp's own server, and against a loopback server that misbehaves."""

import json
import shutil
import socket
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gguf
import numpy as np
import pytest

from edge_agent.config import Config
from edge_agent.service.prepare import network_needs
from tests.agent.rig import Rig
from tests.responders.test_conversation import FACTS, TOILETS
from tests.service.running import fetch
from tests.support import ROOT, eventually

UNSURE = "where is the car park"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        server.asked.append((self.path, self.headers["Authorization"], json.loads(body)))
        server.free.wait()
        self.send_response(server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        with suppress(OSError):
            answer = {"choices": [{"message": {"content": server.content}}]}
            self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.status, server.content = [], 200, '{"fact": 2}'
        server.free = threading.Event()
        server.free.set()
        server.keys = {"url": f"http://127.0.0.1:{server.server_port}", "deadline_s": 30}
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.free.set()
        server.shutdown()


def test_only_its_number_is_used_and_it_is_not_asked_needlessly(kiosk, server):
    say = kiosk(FACTS, chooser=server.keys | {"api_key": "secret", "model": "big"})
    assert say("Where are the toilets?")["text"] == TOILETS
    assert say("my wife has stopped breathing")["basis"] == "emergency" and not server.asked
    reply = say(UNSURE)
    ((path, key, body),) = server.asked
    data = json.loads(body["messages"][1]["content"])
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer secret", "big")
    assert (reply["text"], reply["responder"]) == (data["facts"]["2"], "chooser")
    assert data["question"] == UNSURE
    server.content = '{"fact": 0}'
    assert say(UNSURE)["basis"] == "unknown"


@pytest.mark.parametrize(
    ("status", "content", "cause"),
    [
        (500, "", "answered 500"),
        (307, "", "answered 307"),
        (200, "Take two aspirin.", "no single fact"),
        (200, None, "no single fact"),
        (200, '{"fact": 99}', "not offered"),
        (None, "", "no answer in 0.05 s"),
    ],
)
def test_a_failure_is_a_fault_and_the_built_in_answer_is_said(
    kiosk, server, status, content, cause
):
    server.status, server.content = status or 200, content
    if status is None:
        server.free.clear()
    say = kiosk(FACTS, chooser=server.keys | ({} if status else {"deadline_s": 0.05}))
    assert say(UNSURE)["basis"] == "ask_back"
    (fault,) = (event for event in say.events if event["type"] == "fault")
    assert fault["part"] == "chooser" and cause in fault["message"] and UNSURE not in str(fault)


def test_live_the_kiosk_does_not_wait_for_it_and_a_late_choice_is_dropped(server, knowledge_of):
    keys = {"site": {"facts": FACTS}, "chooser": server.keys}
    rig = Rig(config=keys, knowledge=knowledge_of(Config.model_validate(keys)))
    try:
        server.free.clear()
        rig.type(UNSURE)
        eventually(lambda: server.asked)
        rig.type("somebody has collapsed")
        assert rig("reply", "basis") == ["emergency"]
        server.free.set()
        rig.until(15).type(UNSURE)
        eventually(lambda: rig.settle()("reply", "responder")[1:])
        assert rig("reply", "responder") == ["emergency", "chooser"]
    finally:
        rig.close()


def test_its_address_is_allowed_through_the_unit():
    config = Config.model_validate({"chooser": {"url": "http://192.0.2.7:8081"}})
    assert network_needs(config) == ["192.0.2.7"] and network_needs(Config()) == []


def write_babbler(path, width=32):
    """A chat model of random weights, whose tokens are bytes. Only a grammar gives it sense."""
    tokens = [b"<unk>", b"<s>", b"</s>", *(b"<0x%02X>" % byte for byte in range(256))]
    writer, chance = gguf.GGUFWriter(path, "llama"), np.random.default_rng(0)
    for key, value in {"context": 4096, "embedding": width, "feed_forward": width}.items():
        getattr(writer, f"add_{key}_length")(value)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_add_space_prefix(False)
    writer.add_token_list(tokens)
    writer.add_token_types([2, 3, 3, *[6] * 256])
    writer.add_token_scores([0.0] * len(tokens))
    shapes = {"token_embd": (len(tokens), width), "output_norm": (width,)}
    shapes |= {f"blk.0.{name}_norm": (width,) for name in ("attn", "ffn")}
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        shapes[f"blk.0.{name}"] = width, width
    for name, shape in shapes.items():
        writer.add_tensor(f"{name}.weight", chance.standard_normal(shape, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def test_against_llama_cpps_server(kiosk, tmp_path):
    program = shutil.which("llama-server") or shutil.which(ROOT / ".venv-llama/bin/llama-server")
    if program is None:
        pytest.skip("llama-server is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, model = f"http://127.0.0.1:{port}/v1", write_babbler(tmp_path / "babbler.gguf")
    flags = f"--host 127.0.0.1 --port {port} --threads 1 --api-key key --chat-template chatml"

    def healthy():
        assert process.poll() is None, (tmp_path / "log").read_text()
        with suppress(OSError):
            return fetch(url, "/health")[0] == 200

    with (tmp_path / "log").open("w") as log:
        process = subprocess.Popen([program, "-m", model, *flags.split()], stdout=log, stderr=log)
    try:
        eventually(healthy)
        say = kiosk(FACTS, chooser={"url": url, "api_key": "key", "deadline_s": 30})
        reply = say(UNSURE)
        assert reply["responder"] == "chooser", say.events
        assert reply["text"] in FACTS or reply["basis"] == "unknown"
        locked_out = kiosk(FACTS, chooser={"url": url, "deadline_s": 30})
        assert locked_out(UNSURE)["responder"] == "facts" and "401" in str(locked_out.events)
    finally:
        process.kill()
        process.wait()
    assert say(UNSURE)["basis"] == "ask_back" and "refused" in str(say.events)
