"""Judges whether each worker makes progress, and whether the board is too hot."""

from collections.abc import Callable

from edge_agent.config.kiosk import ServiceConfig
from edge_agent.errors import AgentError
from edge_agent.runtime.live import LiveRuntime
from edge_agent.speech.turn_detector import DEADLINE_S

_NO_FRAME_S = 5.0
_LIMITS_S = {"gate": _NO_FRAME_S, "hearing": DEADLINE_S}  # the others have service.hung_s
_FAILURES = 3
_COOLER_C = 5.0
# Pairs of (degrees above `service.hot_c`, share of the model's frame rate).
_PACES = ((10.0, 0.1), (5.0, 0.25), (0.0, 0.5))
_RESTART = "it is restarted if it stays so"


class HealthMonitor:
    """Detects stalled workers, and throttles the model when the board is hot."""

    def __init__(
        self, config: ServiceConfig, live: LiveRuntime, set_fault: Callable[[str, str | None], None]
    ) -> None:
        self._config, self._live, self._set_fault = config, live, set_fault
        self.frame_t = 0.0  # the time of the camera's newest frame
        self._behind_since: float | None = None
        self._seen_t = 0.0
        self._hung: set[str] = set()
        self.pace = 1.0

    def stalled(self, now: float) -> list[str]:
        """Return the parts that make no progress. Raise if one has hung for twice `hung_s`."""
        hung_s = self._config.hung_s
        seen_t = self._live.seen[0].t if self._live.seen else 0.0
        if seen_t > self._seen_t or self.frame_t - seen_t < 1:
            self._seen_t, self._behind_since = seen_t, None
        elif self._behind_since is None:
            self._behind_since = now
        behind_s = 0.0 if self._behind_since is None else now - self._behind_since
        stalled = ["camera"] if now - self.frame_t > _NO_FRAME_S else []
        for part, busy in {"gate": behind_s, **self._live.busy_s}.items():
            if busy > 2 * hung_s:
                raise AgentError(f"the {part} has hung for {busy:.0f} s; start edge-agent again")
            limit = min(_LIMITS_S.get(part, hung_s), hung_s)
            if busy > limit:
                self._hung.add(part)
                self._set_fault(part, f"the {part} has not answered for {limit:g} s; {_RESTART}")
            elif part in self._hung:  # clear only the faults that were set here
                self._hung.remove(part)
                self._set_fault(part, None)
            if busy > limit or (part == "model" and self._live.worker.failures >= _FAILURES):
                stalled.append(part)
        return stalled

    def cool(self, celsius: float | None) -> None:
        """Lower the model's frame rate when the board is hot, and restore it with hysteresis."""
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
