"""A thread for work that a visitor is waiting for."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class ForegroundPool(ThreadPoolExecutor):
    """A one-thread pool that reports when it has work, so that background frames can pause."""

    def __init__(self, name: str) -> None:
        super().__init__(1, name)
        self._newest: Future[Any] | None = None
        self._began: float | None = None

    @property
    def busy(self) -> bool:
        return self._newest is not None and not self._newest.done()

    @property
    def busy_s(self) -> float:
        """For how many seconds the present job has been running."""
        return 0.0 if (began := self._began) is None else time.monotonic() - began

    def submit(
        self,
        work: Callable[_Arguments, _Result],
        /,
        *given: _Arguments.args,
        **named: _Arguments.kwargs,
    ) -> Future[_Result]:
        def timed() -> _Result:
            self._began = time.monotonic()
            try:
                return work(*given, **named)
            finally:
                self._began = None

        self._newest = future = super().submit(timed)
        return future
