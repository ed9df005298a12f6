"""SIGTERM, SIGINT and SIGHUP, noticed even while the main thread is inside a library."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_GRACE_S = 4.0  # after which the process ends, whatever it is in the middle of
_HANDLED = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class Stopped(BaseException):
    """A stop came before there was anything to wind down."""


class Signals:
    def __init__(self) -> None:
        self.stop, self.reload = threading.Event(), threading.Event()
        self.status = 0  # to exit with
        self.running = False  # whether somebody is watching `stop`


@contextmanager
def handling() -> Iterator[Signals]:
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
