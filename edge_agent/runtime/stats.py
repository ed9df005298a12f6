"""Collects a run's stage times and dropped frames."""

from dataclasses import dataclass, field

from edge_agent.agent.requests import Result
from edge_agent.messages import Event, Sink, Token
from edge_agent.timing import Stages

_LATENCIES = {"reply": "first_token", "interrupted": "interruption", "sound": "first_sound"}


@dataclass
class RunStats:
    stages: Stages = field(default_factory=Stages)
    dropped_by_gate: int = 0
    dropped_by_model: int = 0

    @property
    def dropped(self) -> dict[str, int]:
        return {"gate": self.dropped_by_gate, "model": self.dropped_by_model}

    def before(self, sink: Sink) -> Sink:
        """Return a sink that notes the times in each event, and passes it on to `sink`."""

        def note(event: Event) -> None:
            for stage, ms in event.get("ms", {}).items():
                self.stages.add(stage, ms)
            if event["type"] in _LATENCIES:
                self.stages.add(_LATENCIES[event["type"]], event["latency_ms"])
            sink(event)

        return note

    def note_token(self, result: Result) -> None:
        """Record the generation time of `result`, if it is a token."""
        if isinstance(result.what, Token) and result.what.ms is not None:
            self.stages.add("token", result.what.ms)
