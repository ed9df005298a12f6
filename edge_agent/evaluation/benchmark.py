"""The interface that every benchmark implements for the runner."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from edge_agent.agent.events import Events
from edge_agent.evaluation.case import Answer, Case, Records, Scores, Scoring
from edge_agent.evaluation.model_under_test import ModelUnderTest


class Benchmark(Protocol):
    title: str

    @property
    def cases(self) -> Sequence[Case[Any]]: ...

    def play(
        self, case: Case[Any], under_test: ModelUnderTest, events: Events, out: Path
    ) -> Answer:
        """Play one case to the model and return its answer. Raise InputError if unplayable."""

    def write(self, records: Records, out: Path) -> None:
        """Write the prediction files into `out`, in upstream's format."""

    def score(self, cases: Sequence[Case[Any]], scoring: Scoring) -> Scores: ...
