"""Implements systemd's notify protocol. Outside systemd it does nothing."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_EXTEND_EVERY_S, _EXTEND_BY_S = 5, 30


class Notifier:
    """Sends the fields that it is called with, such as READY=1, to systemd."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        watchdog = os.environ.get("WATCHDOG_USEC", "")
        ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self.watchdog_s = int(watchdog) / 1e6 if ours and watchdog.isdecimal() else 0.0

    def __call__(self, **fields: object) -> None:
        if self._address:
            lines = (f"{key}={' '.join(str(value).split())}" for key, value in fields.items())
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto("\n".join(lines).encode(), socket.MSG_DONTWAIT, self._address)

    @contextmanager
    def taking_long(self, limit_s: float) -> Iterator[None]:
        """Extend systemd's start timeout for up to `limit_s`: an engine takes minutes to build."""
        done = threading.Event()

        def extend() -> None:
            for _ in range(int(limit_s / _EXTEND_EVERY_S)):
                self(EXTEND_TIMEOUT_USEC=_EXTEND_BY_S * 1_000_000)
                if done.wait(_EXTEND_EVERY_S):
                    return

        thread = threading.Thread(target=extend, name="notify", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
