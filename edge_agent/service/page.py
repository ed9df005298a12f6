"""The kiosk's web routes (docs/page.md). No client can hold the agent up, or use up its memory."""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route, Router
from starlette.types import Message, Receive, Scope, Send

from edge_agent.config import LONGEST_TEXT
from edge_agent.config.kiosk import PageConfig
from edge_agent.errors import describe_fault
from edge_agent.messages import Event, Frame
from edge_agent.service import metrics
from edge_agent.service.access import Access, RateLimiter, Refusal
from edge_agent.service.event_stream import MOST_LISTENERS, EventStream
from edge_agent.service.http_server import HttpServer
from edge_agent.service.status import Status
from edge_agent.sources.view import fitted

LARGEST_BODY = 16_384  # bytes
SAY_BURST, SAY_HZ = 10, 2
_STATIC = Path(__file__).with_name("static")
_PAGES = {"/": "visitor.html", "/operator": "operator.html"}
_ASSETS = ("/page.css", "/common.js", "/visitor.js", "/operator.js")
_FOR_OPERATOR = ("operator", "alerts", "announce")  # the first part of a path
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


@dataclass(frozen=True)
class Controls:
    """What the routes can ask of a running kiosk."""

    say: Callable[[str], None]
    announce: Callable[[str], None]
    end_visit: Callable[[], None]
    fault: Callable[[str], None]


def _json(content: object, status: int = 200) -> Response:
    # In ASCII, since a visitor's text may hold half a surrogate pair.
    return Response(f"{json.dumps(content)}\n", status, media_type="application/json")


async def _text_of(request: Request) -> str:
    """Return the `text` of a request's JSON body, or raise a Refusal."""
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in request.headers:
        raise Refusal(411, "the request has no length; send Content-Length")
    too_long = Refusal(413, f"the limit is {LONGEST_TEXT:,} characters; shorten the text")
    if int(length) > LARGEST_BODY:
        raise too_long
    try:
        text = " ".join((await request.json())["text"].split())
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        text = ""
    if not text:
        raise Refusal(400, 'there is no text; send JSON such as {"text": "Hello"}')
    if len(text) > LONGEST_TEXT:
        raise too_long
    return text.encode(errors="replace").decode()


class Page:
    """Serves the two views, the events, health and alerts. Call it with each event."""

    def __init__(self, config: PageConfig, status: Status) -> None:
        self.status, self.stream = status, EventStream()
        self.controls: Controls | None = None
        self.rate_limiter = RateLimiter(SAY_BURST, SAY_HZ, time.monotonic)
        self._encoded: tuple[Frame, bytes] | None = None
        self._router = Router(
            [
                *(Route(path, self._file) for path in (*_PAGES, *_ASSETS)),
                Route("/events", self._events),
                Route("/view", self._visitor_view),
                Route("/picture", self._picture),
                Route("/healthz", self._health),
                Route("/metrics", self._metrics),
                Route("/say", self._say, methods=["POST"]),
                Route("/end", self._end, methods=["POST"]),
                Route("/announce", self._announce, methods=["POST"]),
                Route("/alerts", self._alerts),
                Route("/alerts/{id}/ack", self._acknowledge, methods=["POST"]),
                Route("/operator/view", self._operator_view),
            ],
            redirect_slashes=False,
        )
        self.access = Access(config)
        self.server = HttpServer(self._serve, config.host, config.port)
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(config.host, config.host)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server.address[1]}/"

    def __call__(self, event: Event) -> None:
        self.stream(event)

    def close(self) -> None:
        self.server.close()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Check access before any route is looked up, and turn each error into a JSON answer."""
        path, started = scope["path"], False

        async def with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                message["headers"] += [(k.encode(), v.encode()) for k, v in _HEADERS.items()]
            await send(message)

        try:
            operator = path.removeprefix("/").partition("/")[0] in _FOR_OPERATOR
            self.access.check(Request(scope), operator=operator, public=path in _ASSETS)
            scope["app"] = self  # the router then raises its refusals, in place of sending them
            await self._router(scope, receive, with_headers)
            return
        except ClientDisconnect:
            return
        except Refusal as refusal:
            status, message = refusal.status, str(refusal)
        except HTTPException as error:
            getting = scope["method"] != "POST"
            status = error.status_code if getting else 404
            message = f"there is nothing to {'GET here; try /' if getting else 'POST to; try /say'}"
        except Exception as error:
            status, message = 500, "the kiosk has a fault; its log says which"
            fault = describe_fault(error)
            if (controls := self.controls) is not None:
                controls.fault(fault)
        if not started:
            response = _json({"error": message}, status)
            response.headers["connection"] = "close"  # a body may be unread
            await response(scope, receive, with_headers)

    def _running(self) -> Controls:
        """Return the controls for one more request, within the rate limit."""
        if not self.rate_limiter.take():
            raise Refusal(429, f"the limit is {SAY_HZ} texts a second; wait a moment")
        if (controls := self.controls) is None:
            raise Refusal(503, "the kiosk is starting; try again")
        return controls

    async def _file(self, request: Request) -> Response:
        path = request.scope["path"]
        file = _STATIC / _PAGES.get(path, path[1:])
        return Response(file.read_bytes(), media_type=_TYPES[file.suffix])

    async def _events(self, request: Request) -> Response:
        if (listener := self.stream.join(self.status.latest_state())) is None:
            raise Refusal(503, f"the limit is {MOST_LISTENERS} listeners; close one")
        # The task ends with the response, however the client leaves.
        task = asyncio.current_task()
        assert task is not None
        task.add_done_callback(lambda _: self.stream.leave(listener))
        headers = {"content-type": "text/event-stream", "connection": "close"}
        return StreamingResponse(self.stream.texts(listener), headers=headers)

    async def _visitor_view(self, request: Request) -> Response:
        return _json(self.status.for_visitor())

    async def _operator_view(self, request: Request) -> Response:
        return _json(self.status.for_operator())

    async def _picture(self, request: Request) -> Response:
        if (seen := self.status.seen) is None:
            raise Refusal(503, "there is no picture yet; try again")
        if self._encoded is None or self._encoded[0] is not seen[0]:
            small = cv2.cvtColor(fitted(seen[0].picture, 1280, 1280), cv2.COLOR_RGB2BGR)
            jpeg = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
            self._encoded = seen[0], jpeg.tobytes()
        return Response(self._encoded[1], media_type="image/jpeg")

    async def _health(self, request: Request) -> Response:
        health = self.status.health()
        return _json(health, 200 if health["status"] in ("ok", "degraded") else 503)

    async def _metrics(self, request: Request) -> Response:
        return Response(metrics.metrics(self.status), media_type=metrics.CONTENT_TYPE)

    # These handlers wait on another thread, since the agent's inbox may be full.

    async def _say(self, request: Request) -> Response:
        text = await _text_of(request)
        await asyncio.to_thread(self._running().say, text)
        return _json({"text": text})

    async def _announce(self, request: Request) -> Response:
        text = await _text_of(request)
        await asyncio.to_thread(self._running().announce, text)
        return _json({"text": text})

    async def _end(self, request: Request) -> Response:
        await asyncio.to_thread(self._running().end_visit)
        return _json({"ended": True})

    async def _alerts(self, request: Request) -> Response:
        return _json({"alerts": self.status.outbox.recent()})

    async def _acknowledge(self, request: Request) -> Response:
        alert_id = request.path_params["id"]
        if not await asyncio.to_thread(self.status.outbox.acknowledge, alert_id):
            raise Refusal(404, "there is no such alert; GET /alerts lists them")
        return _json({"id": alert_id, "acknowledged": True})
