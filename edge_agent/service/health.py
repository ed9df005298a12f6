"""Judges whether the gate and the model make progress, and whether the board is too hot."""

from collections.abc import Callable

from edge_agent.config.kiosk import ServiceConfig
from edge_agent.errors import AgentError
from edge_agent.runtime.live import LiveRuntime

_NO_FRAME_S = 5.0
_FAILURES = 3
_COOLER_C = 5.0
# Of the model's rate, at the limit and so many degrees above it.
_PACES = ((10.0, 0.1), (5.0, 0.25), (0.0, 0.5))
_RESTART = "it is restarted if it stays so"


class HealthMonitor:
    def __init__(
        self, config: ServiceConfig, live: LiveRuntime, set_fault: Callable[[str, str | None], None]
    ) -> None:
        self._config, self._live, self._set_fault = config, live, set_fault
        self.frame_t = 0.0  # of the camera's newest
        self._behind_since: float | None = None
        self._seen_t = 0.0
        self.pace = 1.0

    def stalled(self, now: float) -> list[str]:
        """Raises once a part has hung for so long that only a new process can help."""
        worker, hung_s = self._live.worker, self._config.hung_s
        seen_t = self._live.seen[0].t if self._live.seen else 0.0
        if seen_t > self._seen_t or self.frame_t - seen_t < 1:
            self._seen_t, self._behind_since = seen_t, None
        elif self._behind_since is None:
            self._behind_since = now
        since = {"gate": self._behind_since, "model": worker.busy_since}
        stalled = ["camera"] if now - self.frame_t > _NO_FRAME_S else []
        for part, limit in (("gate", min(_NO_FRAME_S, hung_s)), ("model", hung_s)):
            busy = 0.0 if (began := since[part]) is None else now - began
            if busy > 2 * hung_s:
                raise AgentError(f"the {part} has hung for {busy:.0f} s; start edge-agent again")
            hung = f"the {part} has not answered for {limit:g} s; {_RESTART}"
            self._set_fault(part, hung if busy > limit else None)
            if busy > limit or (part == "model" and worker.failures >= _FAILURES):
                stalled.append(part)
        return stalled

    def cool(self, celsius: float | None) -> None:
        """Slows the model down. It speeds up again only once the board is well below a step."""
        over = -float("inf") if celsius is None else celsius - self._config.hot_c
        paces = [
            next((pace for step, pace in _PACES if degrees >= step), 1.0)
            for degrees in (over, over + _COOLER_C)
        ]
        pace = min(paces[0], max(paces[1], self.pace))
        if pace != self.pace:
            self.pace = pace
            self._live.cascade.pace(pace)
            hot = (
                f"the board is hot, so the model runs at {pace:.0%} of its rate; check the cooling"
            )
            self._set_fault("heat", hot if pace < 1 else None)
