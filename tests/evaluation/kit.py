"""What the benchmarks' tests share: the real annotations, if any, and a judge's server."""

import json
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support import ROOT, TINY

REAL = ROOT.parent / "shared/benchmarks"
with_real_annotations = pytest.mark.skipif(not REAL.is_dir(), reason=f"there is no {REAL}")


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def load(path):
    return json.loads(path.read_text())


def put_clip(name, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(TINY / f"clips/{name}.mp4", path)


def tiny_folder(path):
    for part in ("annotations", "clips"):
        shutil.copytree(TINY / part, path / part)
    return path


def scored(cli, *arguments):
    done = cli("score", *arguments, "--json")
    assert done.status == 0, done.err
    return json.loads(done.out)


def outcomes(results):
    return [item["outcome"] for item in results["items"]]


def highest_marks(request):
    schema = request["response_format"]["json_schema"]["schema"]["properties"]
    return json.dumps({key: max(kind.get("enum", ["Fine."])) for key, kind in schema.items()})


@contextmanager
def judge_server(answer=highest_marks, models=("little",)):
    """`answer` turns a request into a text or an HTTP status. Yields the URL and a log."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def send(self, status, content):
            self.send_response(status)
            self.send_header("Location", "/v1/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        def do_GET(self):
            assert self.path == "/v1/models"
            self.send(200, {"data": [{"id": name} for name in models]})

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request | {"path": self.path, "key": self.headers["Authorization"]})
            reply = answer(request)
            status = reply if isinstance(reply, int) else 200
            self.send(status, {"choices": [{"message": {"content": reply}}]})

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
            thread.join()
