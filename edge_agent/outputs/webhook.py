"""Posts each alert to `staff.webhook`."""

import base64
import json
import socket
import threading
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import quote, unquote, urlsplit

from edge_agent import __version__
from edge_agent.agent.alert import PROACTIVE
from edge_agent.config.kiosk import StaffConfig
from edge_agent.errors import AgentError, brief
from edge_agent.messages import Event

_AS_TYPED = "%/?&=:@!$'()*+,;~"


class Webhook:
    """Follows no redirect, since that would turn the POST into a GET that seems to succeed."""

    name = "webhook"

    def __init__(self, config: StaffConfig) -> None:
        self._config, self._url = config, urlsplit(config.webhook or "")
        self._connection: HTTPConnection | None = None

    def alert_line(self, alert: Event) -> Event | None:
        return alert if alert["kind"] != PROACTIVE or PROACTIVE in self._config.events else None

    def wants(self, event: Event) -> bool:
        return False

    def send(self, event: Event) -> None:
        # Only the host is ever named: the rest of such an address is often a secret.
        host, limit = self._url.hostname, self._config.timeout_s
        # A socket's own timeout starts again with each byte that a receiver lets drip.
        deadline = threading.Timer(limit, self.abort)
        deadline.daemon = True
        began = time.monotonic()
        deadline.start()
        try:
            status = self._post(event)
        except (OSError, HTTPException, ValueError) as error:
            cause = brief(error) if isinstance(error, OSError) else "no valid answer"
            cause = f"no answer in {limit:g} s" if time.monotonic() - began >= limit else cause
            raise AgentError(
                f"the webhook at {host} failed ({cause}); check staff.webhook and the network"
            ) from error
        finally:
            deadline.cancel()
        if not 200 <= status < 300:
            raise AgentError(f"the webhook at {host} answered {status}; check staff.webhook")

    def abort(self) -> None:
        if (connection := self._connection) and (peer := connection.sock):
            with suppress(OSError):
                peer.shutdown(socket.SHUT_RDWR)

    def _post(self, event: Event) -> int:
        url = self._url
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": event["id"],
            "User-Agent": f"edge-agent/{__version__}",
        }
        if url.username is not None:
            login = f"{unquote(url.username)}:{unquote(url.password or '')}".encode()
            headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        target = quote((url.path or "/") + (f"?{url.query}" if url.query else ""), _AS_TYPED)
        kind = HTTPSConnection if url.scheme == "https" else HTTPConnection
        port = url.port or kind.default_port
        self._connection = kind(url.hostname or "", port, timeout=self._config.timeout_s)
        with closing(self._connection) as connection:
            connection.request("POST", target, json.dumps(event).encode(), headers)
            with connection.getresponse() as response:
                return response.status
