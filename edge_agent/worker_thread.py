"""A background thread for work that must not block its caller."""

import threading
import time
from collections import deque
from collections.abc import Callable


class WorkerThread:
    """A thread that runs queued work in order.

    The queue holds `room` items, and drops its oldest when full. Exceptions are passed to `fail`.
    """

    def __init__(self, name: str, room: int, fail: Callable[[Exception], None]) -> None:
        self._waiting: deque[Callable[[], None]] = deque(maxlen=room)
        self._changed = threading.Condition()
        self._closed = False
        self._began: float | None = None
        self._fail = fail
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    @property
    def idle(self) -> bool:
        with self._changed:
            return self._began is None and not self._waiting

    @property
    def busy_s(self) -> float:
        """For how many seconds the present work has been running."""
        return 0.0 if (began := self._began) is None else time.monotonic() - began

    def add(self, work: Callable[[], None]) -> bool:
        """Queue `work`. Return True if the queue was full and its oldest item was dropped."""
        with self._changed:
            if self._closed:
                return False
            full = len(self._waiting) == self._waiting.maxlen
            self._waiting.append(work)
            self._changed.notify()
        return full

    def _run(self) -> None:
        while True:
            with self._changed:
                self._began = None
                self._changed.wait_for(lambda: self._waiting or self._closed)
                if not self._waiting:
                    return
                self._began, work = time.monotonic(), self._waiting.popleft()
            try:
                work()
            except Exception as error:
                self._fail(error)

    def close(self, timeout: float | None, *, finish: bool = False) -> bool:
        """Stop the thread. Return True if it ended within `timeout` seconds.

        Queued work is discarded, unless `finish` is set.
        """
        with self._changed:
            if not finish:
                self._waiting.clear()
            self._closed = True
            self._changed.notify()
        self._thread.join(timeout)
        return not self._thread.is_alive()
