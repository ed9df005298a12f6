"""Plays OVO-Bench's queries, and writes its result file."""

import copy
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edge_agent.agent.events import Events
from edge_agent.evaluation.case import Answer, Case, Records, Scores, Scoring
from edge_agent.evaluation.json_file import write_json
from edge_agent.evaluation.model_under_test import ModelUnderTest
from edge_agent.evaluation.ovo.data import GROUP_OF, GROUPS, Query, read_cases
from edge_agent.evaluation.ovo.score import score
from edge_agent.evaluation.protocols.protocol import Question
from edge_agent.evaluation.video import Video

_RECENT_S = 60


class OvoBench:
    title = "OVO-Bench"

    def __init__(self, folder: Path) -> None:
        self.cases = read_cases(folder)

    def play(
        self, case: Case[Query], under_test: ModelUnderTest, events: Events, out: Path
    ) -> Answer:
        video, query, start = Video(case.video), case.row, 0.0
        # ViSpeak's copy of the benchmark does not round the time up, and shows less video for the
        # real-time tasks.
        end = min(
            math.ceil(query.at) if under_test.protocol == "polled" else query.at, video.length
        )
        if under_test.protocol != "polled" and GROUP_OF[case.subtask] == "realtime":
            start = max(0, end - _RECENT_S)
        return under_test.eval_protocol.answer(video, Question(query.prompt, start, end), events)

    def write(self, records: Records, out: Path) -> None:
        rows: dict[str, dict[int, dict[str, Any]]] = {group: {} for group in GROUPS}
        for case in self.cases:
            if (record := records.get(case.key)) is None:
                continue
            query, group = case.row, rows[GROUP_OF[case.subtask]]
            if query.probe is None:
                given = {key: query.raw[key] for key in ("id", "video", "task", "question")}
                group[query.id] = given | {
                    "response": record.answer.text,
                    "ground_truth": query.expected,
                }
                continue
            if query.id not in group:
                group[query.id] = copy.deepcopy(query.raw)
                for probe in group[query.id]["test_info"]:
                    probe["response"] = None
            group[query.id]["test_info"][query.probe]["response"] = record.answer.text
        write_json(
            out / "ovo_output.json", {name: [*group.values()] for name, group in rows.items()}
        )

    def score(self, cases: Sequence[Case[Any]], scoring: Scoring) -> Scores:
        return score(cases, scoring)
