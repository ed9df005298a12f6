"""A thread for work that a visitor is waiting for."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class ForegroundPool(ThreadPoolExecutor):
    """Says whether it has work, so that the model's background frames can stand back."""

    def __init__(self, name: str) -> None:
        super().__init__(1, name)
        self._newest: Future[Any] | None = None

    @property
    def busy(self) -> bool:
        return self._newest is not None and not self._newest.done()

    def submit(
        self,
        work: Callable[_Arguments, _Result],
        /,
        *given: _Arguments.args,
        **named: _Arguments.kwargs,
    ) -> Future[_Result]:
        self._newest = future = super().submit(work, *given, **named)
        return future
