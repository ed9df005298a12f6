"""The kiosk's web server (docs/page.md). No client can hold the agent up, or use up its memory."""

import errno
import json
import queue
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

import cv2

from edge_agent.config import LONGEST_TEXT
from edge_agent.config.kiosk import PageConfig
from edge_agent.errors import AgentError, brief
from edge_agent.messages import Event, Frame
from edge_agent.service.access import Access, RateLimiter, Refusal
from edge_agent.service.metrics import metrics
from edge_agent.service.status import Status
from edge_agent.sources.view import fitted

MOST_CLIENTS, MOST_LISTENERS = 32, 8
LARGEST_BODY = 16_384  # bytes
SAY_BURST, SAY_HZ = 10, 2
_WAITING_EVENTS = 256
_PATIENCE_S = 10
_STATIC = Path(__file__).with_name("static")
_PAGES = {"/": "visitor.html", "/operator": "operator.html"}
_ASSETS = ("/page.css", "/common.js", "/visitor.js", "/operator.js")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Page(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    block_on_close = False
    request_queue_size = MOST_CLIENTS

    def __init__(self, config: PageConfig, status: Status) -> None:
        self.address_family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
        try:
            super().__init__((config.host, config.port), _Handler)
        except OSError as error:
            taken = error.errno == errno.EADDRINUSE
            raise AgentError(
                f"port {config.port} is in use; stop the program that has it, or give --port"
                if taken
                else f"cannot listen on {config.host}, port {config.port} ({brief(error)}); "
                "check page.host and page.port"
            ) from error
        self.status, self.access = status, Access(config)
        self.say: Callable[[str], None] | None = None
        self.rate_limiter = RateLimiter(SAY_BURST, SAY_HZ, time.monotonic)
        self.lock = threading.Lock()
        self.listeners: set[queue.Queue[Event]] = set()
        self._clients: set[socket.socket] = set()
        self._encoded: tuple[Frame, bytes] | None = None
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(config.host, config.host)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, args=[0.2], name="page", daemon=True).start()

    def __call__(self, event: Event) -> None:
        with self.lock:
            for listener in list(self.listeners):
                try:
                    listener.put_nowait(event)
                except queue.Full:  # it has stopped reading
                    self.listeners.remove(listener)

    def picture(self) -> bytes:
        if (seen := self.status.seen) is None:
            raise Refusal(503, "there is no picture yet; try again")
        if (encoded := self._encoded) is None or encoded[0] is not seen[0]:
            small = cv2.cvtColor(fitted(seen[0].picture, 1280, 1280), cv2.COLOR_RGB2BGR)
            jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
            encoded = self._encoded = seen[0], jpeg.tobytes()
        return encoded[1]

    def verify_request(self, request: Any, client_address: Any) -> bool:
        with self.lock:
            if room := len(self._clients) < MOST_CLIENTS:
                self._clients.add(request)
        if not room:
            with suppress(OSError):
                request.send(b"HTTP/1.0 503 Too many clients\r\n\r\n", socket.MSG_DONTWAIT)
        return room

    def shutdown_request(self, request: Any) -> None:
        with self.lock:
            self._clients.discard(request)
        super().shutdown_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that goes away is no news."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        with self.lock:
            self.listeners.clear()
            for client in self._clients:
                with suppress(OSError):
                    client.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    server: Page
    protocol_version = "HTTP/1.1"
    timeout = _PATIENCE_S
    disable_nagle_algorithm = True

    def version_string(self) -> str:
        return "edge-agent"

    def log_message(self, *_: Any) -> None:
        """An address may hold a token."""

    def do_GET(self) -> None:
        self._serve(self._get)

    def do_POST(self) -> None:
        self._serve(self._post)

    def _serve(self, route: Callable[[str], None]) -> None:
        path = self.path.partition("?")[0]
        try:
            self.server.access.check(
                self.headers,
                self.path,
                operator=path.split("/")[1:2] == ["operator"],
                public=path in _ASSETS,
            )
            route(path)
        except Refusal as refusal:
            self.close_connection = True  # a body may be unread
            self._json({"error": str(refusal)}, refusal.status)

    def _get(self, path: str) -> None:
        status = self.server.status
        if path in _PAGES or path in _ASSETS:
            file = _STATIC / _PAGES.get(path, path[1:])
            self._send(file.read_bytes(), f"{_TYPES[file.suffix]}; charset=utf-8")
        elif path == "/events":
            self._stream()
        elif path == "/view":
            self._json(status.for_visitor())
        elif path == "/picture":
            self._send(self.server.picture(), "image/jpeg")
        elif path == "/operator/view":
            self._json(status.for_operator())
        elif path == "/healthz":
            health = status.health()
            self._json(health, 200 if health["status"] in ("ok", "degraded") else 503)
        elif path == "/metrics":
            self._send(metrics(status).encode(), "text/plain; version=0.0.4; charset=utf-8")
        else:
            raise Refusal(405 if path == "/say" else 404, "there is nothing to GET here; try /")

    def _post(self, path: str) -> None:
        if path != "/say":
            raise Refusal(404, "there is nothing to POST to here; try /say")
        text = self._text()
        with self.server.lock:
            if not self.server.rate_limiter.take():
                raise Refusal(429, f"the limit is {SAY_HZ} texts a second; wait a moment")
        if (say := self.server.say) is None:
            raise Refusal(503, "the kiosk is starting; try again")
        say(text)
        self._json({"text": text})

    def _text(self) -> str:
        length = self.headers.get("Content-Length", "")
        if not (length.isascii() and length.isdecimal()):
            raise Refusal(411, "the request has no length; send Content-Length")
        too_long = Refusal(413, f"the limit is {LONGEST_TEXT:,} characters; shorten the text")
        if len(length) > 9 or int(length) > LARGEST_BODY:
            raise too_long
        try:
            text = " ".join(json.loads(self.rfile.read(int(length)))["text"].split())
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            text = ""
        if not text:
            raise Refusal(400, 'there is no text; send JSON such as {"text": "Hello"}')
        if len(text) > LONGEST_TEXT:
            raise too_long
        return text.encode(errors="replace").decode()

    def _stream(self) -> None:
        page, listener = self.server, queue.Queue[Event](_WAITING_EVENTS)
        with page.lock:
            if len(page.listeners) >= MOST_LISTENERS:
                raise Refusal(503, f"the limit is {MOST_LISTENERS} listeners; close one")
            for event in page.status.greeting():
                listener.put(event)
            page.listeners.add(listener)
        try:
            self.close_connection = True
            self._head(200, "text/event-stream", {})
            while listener in page.listeners:
                try:
                    self.wfile.write(f"data: {json.dumps(listener.get(timeout=1))}\n\n".encode())
                except queue.Empty:
                    self.wfile.write(b":\n\n")  # only a write finds out that the client has left
        finally:
            with page.lock:
                page.listeners.discard(listener)

    def _json(self, content: object, status: int = 200) -> None:
        self._send(f"{json.dumps(content)}\n".encode(), "application/json", status)

    def _send(self, body: bytes, kind: str, status: int = 200) -> None:
        self._head(status, kind, {"Content-Length": str(len(body))})
        self.wfile.write(body)

    def _head(self, status: int, kind: str, more: dict[str, str]) -> None:
        self.send_response(status)
        more |= {"Connection": "close"} if self.close_connection else {}
        for name, value in {"Content-Type": kind, **_HEADERS, **more}.items():
            self.send_header(name, value)
        self.end_headers()
