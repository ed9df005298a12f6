"""Access control for the web page. Any site open in a browser can send requests to loopback."""

import hmac
import os
import secrets
from collections.abc import Callable
from contextlib import suppress

from starlette.requests import Request

from edge_agent.config.kiosk import PageConfig
from edge_agent.files import cache_dir, new_file

TOKEN_FILE = "operator-token"


class Refusal(Exception):
    """An HTTP status, and a message with the cause and the remedy."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def operator_token(config: PageConfig) -> str:
    """Return the configured token, or one that is made once and kept for this user alone."""
    path = cache_dir() / TOKEN_FILE
    with suppress(OSError, ValueError):
        if len(kept := config.operator_token or path.read_text().strip()) >= 16:
            return kept
    token = secrets.token_urlsafe(18)
    with suppress(Exception), new_file(path) as draft:  # on a read-only disk it lasts for this run
        draft.touch()
        os.chmod(draft, 0o600)
        draft.write_text(f"{token}\n")
    return token


class Access:
    """Checks each request's host, origin and token."""

    def __init__(self, config: PageConfig) -> None:
        self._config = config
        self.operator_token = operator_token(config)

    def check(self, request: Request, *, operator: bool, public: bool) -> None:
        """Raise a Refusal unless `request` is allowed. What is `public` needs no token."""
        config, headers = self._config, request.headers
        host = headers.get("Host", "")
        name = host.rpartition(":")[0] if ":" in host.rpartition("]")[2] else host
        own = name.strip("[]").lower() in ("localhost", "127.0.0.1", "::1", config.host)
        if config.on_loopback and not own:
            raise Refusal(403, "this is not the kiosk's address; use localhost")
        origin = headers.get("Origin")
        # Pictures and scripts are fetched with no Origin. A mere link to the page is harmless.
        embedded = headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        embedded &= headers.get("Sec-Fetch-Dest") != "document"
        if embedded or origin not in (None, f"http://{host}", f"https://{host}"):
            raise Refusal(403, "other sites may not use the kiosk; open its own page")
        given = request.query_params.get("token")
        given = given or headers.get("Authorization", "").removeprefix("Bearer ")
        if _same(given, self.operator_token) or public:
            return
        if operator:
            raise Refusal(403, "this is for the operator; add ?token= and the operator's token")
        if config.token is not None and not _same(given, config.token):
            raise Refusal(401, "this kiosk needs a token; add ?token= and page.token")


def _same(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), token.encode())


class RateLimiter:
    """A token bucket: it allows a `burst` at once, and `rate_hz` more each second."""

    def __init__(self, burst: int, rate_hz: float, now: Callable[[], float]) -> None:
        self._burst, self._rate_hz, self._now = burst, rate_hz, now
        self._left, self._at = float(burst), now()

    def take(self) -> bool:
        """Use up one token. Return False if there is none."""
        now = self._now()
        self._left = min(self._burst, self._left + (now - self._at) * self._rate_hz)
        self._at, allowed = now, self._left >= 1
        self._left -= allowed
        return allowed
