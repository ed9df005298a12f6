"""Runs an ASGI application with uvicorn on a thread, and limits what its clients can hold."""

import asyncio
import errno
import socket
import threading
from typing import Any

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from edge_agent.errors import AgentError, brief

MOST_CLIENTS = 32
_IDLE_S = 10.0
_TOO_MANY = b"HTTP/1.0 503 Too many clients\r\n\r\n"


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        # The protocol is named because asyncio turns Nagle's algorithm off only then.
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((host, port))
            listener.listen()
        except OSError:
            listener.close()
            raise
    except OSError as error:
        raise AgentError(
            f"port {port} is in use; stop the program that has it, or give --port"
            if error.errno == errno.EADDRINUSE
            else f"cannot listen on {host}, port {port} ({brief(error)}); "
            "check page.host and page.port"
        ) from error
    return listener


class _Client:
    """A connection, which is dropped once nothing has been written to it for a while.

    uvicorn has no limit on a client that never finishes its request, or never reads.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self.transport = transport
        self._timer = asyncio.get_running_loop().call_later(_IDLE_S, transport.abort)

    def touch(self) -> None:
        """Restart the idle timeout."""
        self.release()
        self._timer = asyncio.get_running_loop().call_later(_IDLE_S, self.transport.abort)

    def release(self) -> None:
        self._timer.cancel()


def _limited(clients: dict[Any, _Client]) -> type[H11Protocol]:
    """Return uvicorn's protocol, made to keep its connections in `clients`, by address."""

    class Limited(H11Protocol):
        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            if len(clients) < MOST_CLIENTS and self.client is not None:
                clients[self.client] = _Client(transport)
            else:
                transport.write(_TOO_MANY)
                transport.close()

        def connection_lost(self, exc: Exception | None) -> None:
            super().connection_lost(exc)
            if client := clients.pop(self.client, None):
                client.release()

    return Limited


class HttpServer:
    """Serves an ASGI application on its own thread. It listens as soon as it is constructed."""

    def __init__(self, app: ASGIApp, host: str, port: int) -> None:
        self._app, listener = app, _listen(host, port)
        self.address: tuple[str, int] = listener.getsockname()[:2]
        self.clients: dict[Any, _Client] = {}
        config = uvicorn.Config(
            self._serve,
            interface="asgi3",
            http=_limited(self.clients),
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="critical",  # a URL may hold a token
            access_log=False,
            proxy_headers=False,
            headers=[("server", "edge-agent")],
            timeout_keep_alive=int(_IDLE_S),
            timeout_graceful_shutdown=1,
        )
        self._server, self.loop = uvicorn.Server(config), asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, args=[listener], name="page", daemon=True)
        self._thread.start()

    def close(self) -> None:
        if not self._server.should_exit:
            self.loop.call_soon_threadsafe(self._shut_down)
            self._thread.join()

    def _shut_down(self) -> None:
        self._server.should_exit = True
        for client in list(self.clients.values()):
            client.transport.abort()

    def _run(self, listener: socket.socket) -> None:
        with listener:
            self.loop.run_until_complete(self._server.serve([listener]))
        self.loop.close()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def written(message: Message) -> None:
            await send(message)
            if client := self.clients.get(scope["client"]):
                client.touch()

        await self._app(scope, receive, written)
