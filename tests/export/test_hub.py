"""First use, against a hub of our own on loopback."""

import hashlib
import json
import os
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlparse

import pytest

from edge_agent.models.bundle import Bundle
from tests.support import TINY, run_process

COMMIT = "1" * 40
CLIP = TINY / "clips/blue.mp4"


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for header in (*headers, ("Content-Length", len(body))):
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_GET(self):
        parts = urlparse(self.path).path.split("/")[1:]
        self.server.asked.append(self.path)
        listing = parts[0] == "api"
        folder = self.server.models.get("/".join(parts[2:4] if listing else parts[:2]))
        if folder is None:
            return self.answer(404, b"", [("X-Error-Code", "RepoNotFound")])
        if listing:
            files = [file for file in folder.rglob("*") if file.is_file()]
            siblings = [
                {"rfilename": str(f.relative_to(folder)), "size": f.stat().st_size} for f in files
            ]
            return self.answer(
                200, json.dumps({"id": "x", "sha": COMMIT, "siblings": siblings}).encode()
            )
        body = folder.joinpath(*parts[4:]).read_bytes()
        headers = [("ETag", f'"{hashlib.sha1(body).hexdigest()}"'), ("X-Repo-Commit", COMMIT)]
        if self.server.failing and parts[-1].endswith(".safetensors") and self.command == "GET":
            if "Range" in self.headers:
                return self.answer(403, b"")
            return self.answer(200, body[: len(body) // 2], headers)
        return self.answer(200, body, headers)

    do_HEAD = do_GET


@pytest.fixture
def hub(smol_checkpoint):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.models, server.asked, server.failing = {"tiny/smol": smol_checkpoint}, [], False
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def run(tmp_path, port, *arguments):
    clean = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
    places = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "HF_ENDPOINT": f"http://127.0.0.1:{port}"}
    return run_process(*arguments, env=clean | places)


def replay(tmp_path, port, model="tiny/smol"):
    return run(tmp_path, port, "replay", CLIP, "--no-gate", "--model", model)


def offline(tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        return replay(tmp_path, unanswered.getsockname()[1])


def test_a_broken_download_leaves_no_bundle_and_later_uses_need_no_network(tmp_path, hub):
    bundle = tmp_path / "cache/edge-agent/bundles/tiny--smol"
    hub.failing = True
    broken = replay(tmp_path, hub.server_port)
    assert broken.returncode == 1 and not bundle.exists()
    assert broken.stderr.splitlines()[-1].startswith("edge-agent: tiny/smol: cannot be downloaded")

    assert "connect to the network" in offline(tmp_path).stderr

    hub.failing = False
    assert replay(tmp_path, hub.server_port).returncode == 0
    assert (Bundle(bundle).manifest.source, Bundle(bundle).manifest.licence) == (
        f"tiny/smol@{COMMIT}",
        "apache-2.0",
    )

    hub.asked.clear()
    assert (replay(tmp_path, hub.server_port).returncode, hub.asked) == (0, [])


def test_no_network_on_first_use_is_one_line(tmp_path):
    done = offline(tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert (
        "tiny/smol: cannot be downloaded" in done.stderr and "connect to the network" in done.stderr
    )


def test_an_unknown_name_is_bad_input(tmp_path, hub):
    done = replay(tmp_path, hub.server_port, "tiny/typo")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "tiny/typo" in done.stderr


def test_vispeak_fetches_only_three_small_side_files(tmp_path, hub, vispeak_checkpoint):
    home = vispeak_checkpoint.parent
    (audio,) = home.glob("audio-*")
    (home / "vita").mkdir()
    (audio.rename(home / "vita" / audio.name) / "final.pt").write_text("a pickle")
    (home / "InternViT-300M-448px/model.safetensors").write_text("stale weights")
    hub.models = {"tiny/vispeak": vispeak_checkpoint, "VITA-MLLM/VITA-1.5": home / "vita"}
    arguments = ("export", "tiny/vispeak", "--out", tmp_path / "bundle")
    assert "--vision-tower" in run(tmp_path, hub.server_port, *arguments).stderr.splitlines()[-1]

    hub.models["OpenGVLab/InternViT-300M-448px"] = home / "InternViT-300M-448px"
    assert run(tmp_path, hub.server_port, *arguments).returncode == 0
    sides = {
        path.split("/")[-1] for path in hub.asked if "/resolve/" in path and "tiny/" not in path
    }
    assert sides == {"config.json", "preprocessor_config.json", "train.yaml"}
