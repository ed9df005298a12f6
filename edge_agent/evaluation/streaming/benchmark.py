"""Plays StreamingBench's questions, and writes its result files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edge_agent.agent.events import Events
from edge_agent.evaluation.case import Answer, Case, Record, Records, Scores, Scoring
from edge_agent.evaluation.choices import question_with
from edge_agent.evaluation.json_file import write_json
from edge_agent.evaluation.model_under_test import ModelUnderTest
from edge_agent.evaluation.protocols.protocol import ProactiveWindow, Question
from edge_agent.evaluation.streaming.data import Choice, Item, Proactive, items_in, read_files
from edge_agent.evaluation.streaming.score import NAME, score
from edge_agent.evaluation.video import Video
from edge_agent.models.vispeak.reference import Procedure

_CONTEXT_S = 60
_WATCHED_PAST_S = 4  # seconds of video that are played past the time a proactive output is due


def prompt_of(asked: Choice, earlier: Sequence[Choice]) -> str:
    """Return a question's prompt, with `earlier` ones and their right answers, not the model's."""
    history = [
        f"Asked at {old.time_stamp}: {old.question} {' '.join(old.lines)} It was {old.answer}."
        for old in earlier
    ]
    now = f"Asked now, at {asked.time_stamp}: " if history else ""
    return "\n".join([*history, question_with(now + asked.question, asked.lines)])


def _proactive_window(asked: Proactive) -> ProactiveWindow:
    end = max(asked.at, asked.due + _WATCHED_PAST_S)
    told = f"You were told: {asked.question.strip()}\n"
    return ProactiveWindow(
        asked.at,
        end,
        f"{told}Has that moment come?",
        f"{told}That moment has come. Give the output, and nothing else.",
        end,
        Procedure("online", "head", "after_question", trailing=16),
        [(asked.at - 1, asked.question)],  # before the first frame
    )


def _reply(asked: Choice | Proactive, record: Record) -> object:
    answer = record.answer
    if isinstance(asked, Choice):
        return answer.text or " "  # upstream's scorer cannot take an empty reply
    # Silence is stamped with the end of the window, where it can never be in time.
    time = asked.due + _WATCHED_PAST_S if answer.time is None else answer.time
    cost = answer.delay_s or 0
    return {
        "dialog_history": [
            {"role": "user", "content": asked.question, "time": asked.at, "cost": 0},
            {"role": "assistant", "content": answer.text or "", "time": time, "cost": cost},
        ]
    }


class StreamingBench:
    title = "StreamingBench"

    def __init__(self, folder: Path) -> None:
        self._contents, self.cases = read_files(folder)

    def play(
        self, case: Case[Item], under_test: ModelUnderTest, events: Events, out: Path
    ) -> Answer:
        video, item = Video(case.video), case.row
        if isinstance(item.asked, Proactive):
            answer = under_test.eval_protocol.keep_watch(
                video, _proactive_window(item.asked), events
            )
            return answer if answer.text else Answer()
        end = min(item.asked.at, video.length)  # a few stamps are mistyped, and lie far beyond it
        prompt = prompt_of(item.asked, item.earlier)
        question = Question(prompt, max(0, end - _CONTEXT_S), end, sound=item.file == "omni")
        return under_test.eval_protocol.answer(video, question, events)

    def write(self, records: Records, out: Path) -> None:
        for file, original in self._contents.items():
            content = json.loads(json.dumps(original))
            items = [item for _, item in items_in(content, out, file)]
            played = [records.get(f"{file}/{number}") for number in range(len(items))]
            for item, record in zip(items, played, strict=True):
                item.raw.pop(NAME, None)
                if record and not record.error:
                    item.raw[NAME] = _reply(item.asked, record)
            if any(played):
                write_json(out / f"{file}_output.json", content)

    def score(self, cases: Sequence[Case[Any]], scoring: Scoring) -> Scores:
        return score(cases, scoring)
