"""Asks the model MLVU's questions, and writes the submission and prediction files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edge_agent.agent.events import Events
from edge_agent.evaluation.case import Answer, Case, Records, Scores, Scoring
from edge_agent.evaluation.choices import LETTERS, chosen, question_with
from edge_agent.evaluation.json_file import write_json
from edge_agent.evaluation.mlvu.data import GENERATED, Asked, read_dataset
from edge_agent.evaluation.mlvu.score import score
from edge_agent.evaluation.model_under_test import ModelUnderTest
from edge_agent.evaluation.protocols.protocol import Backlog, Question, asked, show_afresh
from edge_agent.evaluation.video import Video
from edge_agent.messages import Frame
from edge_agent.sources.source import BadSource

_LONGEST_REPLY = 512  # tokens


class Mlvu:
    def __init__(self, folder: Path, split: str | None = None) -> None:
        dataset = read_dataset(folder, split)
        self._split, self.cases = dataset.split, dataset.cases
        self.title = f"MLVU {dataset.split}"

    def play(
        self, case: Case[Asked], under_test: ModelUnderTest, events: Events, out: Path
    ) -> Answer:
        video, row = Video(case.video), case.row
        lines = [f"({LETTERS[index]}) {option}" for index, option in enumerate(row.candidates)]
        prompt = row.question if case.code in GENERATED else question_with(row.question, lines)
        if not under_test.gated:
            return under_test.eval_protocol.answer(
                video, Question(prompt, trailing=_LONGEST_REPLY), events
            )
        stream, backlog = under_test.model.stream, Backlog()
        with under_test.indexer.index(video) as index, backlog.timing(video.length):
            if index.metadata.fault:
                raise BadSource(index.metadata.fault)
            found = under_test.indexer.recall(index, row.question)
            moments = sorted(under_test.indexer.sift(found, row.question)[1], key=lambda m: m.t)
            show_afresh(stream, (Frame(m.t, m.decode) for m in moments), events)
        return asked(stream, prompt, "answer", video.length, backlog, events)

    def write(self, records: Records, out: Path) -> None:
        names = {"SSC": "sub_scene_res.json", "VS": "summary_res.json"}
        files: dict[str, list[dict[str, object]]] = {}
        for case in self.cases:
            if (record := records.get(case.key)) is None:
                continue
            row, text = case.row, record.answer.text
            entries = files.setdefault(names.get(case.code, f"{self._split}_res.json"), [])
            if record.error:
                continue
            if case.code in GENERATED:
                entries.append(
                    {"video_name": row.video, "Q": row.question, "A": row.answer, "pred": text}
                )
            else:
                option = chosen(text, row.candidates) or ""
                entries.append(
                    {"question_id": case.key, "question_type": row.question_type, "option": option}
                )
        for name, entries in files.items():
            write_json(out / name, entries)

    def score(self, cases: Sequence[Case[Any]], scoring: Scoring) -> Scores:
        return score(cases, scoring, self._split)
