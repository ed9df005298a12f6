"""A webhook's receiver on loopback, which can be made to fail."""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from edge_agent.messages import Event


class _Handler(BaseHTTPRequestHandler):
    server: "Receiver"

    def do_POST(self) -> None:
        server = self.server
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, dict(self.headers), event))
        status = server.status() if callable(server.status) else server.status
        if status is None:  # the connection is dropped with no answer
            return
        if 200 <= status < 300:
            server.taken.append(event)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_: Any) -> None:
        pass


class Receiver(ThreadingHTTPServer):
    """Answers each POST with `status`, or with what that returns."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/alerts"
        self.status: int | Callable[[], int | None] = 200
        self.requests: list[tuple[str, dict[str, str], Event]] = []
        self.taken: list[Event] = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_: Any) -> None:
        """Pass over a sender that was killed in mid-request."""

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()
