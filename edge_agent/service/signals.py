"""Handles SIGTERM, SIGINT and SIGHUP, even while the main thread is inside a native call."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_GRACE_S = 4.0  # seconds after a stop signal at which the process exits, whatever it is doing
_HANDLED = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Stopped(BaseException):
    """Raised in the main thread by a stop signal that arrives before the kiosk is running."""


class Signals:
    """The stop and reload requests that signals have made."""

    def __init__(self) -> None:
        self.stop, self.reload = threading.Event(), threading.Event()
        self.status = 0  # the exit status
        self.running = False  # whether the main loop is checking `stop`


@contextmanager
def handling() -> Iterator[Signals]:
    """Install the signal handlers for the block, and yield the flags that they set."""
    signals, (reader, writer) = Signals(), socket.socketpair()

    def watch() -> None:
        with suppress(TimeoutError):
            while number := reader.recv(1):
                if number[0] == signal.SIGHUP:
                    signals.reload.set()
                elif number[0] in _HANDLED and not signals.stop.is_set():
                    signals.status = 130 if number[0] == signal.SIGINT else 0
                    signals.stop.set()
                    reader.settimeout(_GRACE_S)
            return
        os._exit(signals.status)

    def interrupt(number: int, _: object) -> None:
        if number != signal.SIGHUP and not signals.running:
            signals.running = True
            raise Stopped

    writer.setblocking(False)
    thread = threading.Thread(target=watch, name="signals", daemon=True)
    thread.start()
    before = [signal.signal(number, interrupt) for number in _HANDLED]
    descriptor = signal.set_wakeup_fd(writer.fileno())
    try:
        with suppress(Stopped):
            yield signals
    finally:
        signal.set_wakeup_fd(descriptor)
        for number, handler in zip(_HANDLED, before, strict=True):
            signal.signal(number, handler)
        writer.close()
        thread.join()
        reader.close()
