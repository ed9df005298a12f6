"""Plays ViSpeak-Bench's rows, and writes its prediction files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from edge_agent.agent.events import Events
from edge_agent.evaluation.case import Answer, Case, Records, Scores, Scoring, by_subtask
from edge_agent.evaluation.json_file import write_json
from edge_agent.evaluation.model_under_test import ModelUnderTest
from edge_agent.evaluation.protocols.protocol import ProactiveWindow, Question
from edge_agent.evaluation.protocols.upstream import AFTER_THE_VIDEO
from edge_agent.evaluation.video import Video
from edge_agent.evaluation.vispeak import kiosk
from edge_agent.evaluation.vispeak.data import REFERENCE, Pointed, Timed, read_cases
from edge_agent.evaluation.vispeak.score import score
from edge_agent.models.vispeak.reference import SUBTASKS

# Polling has two prompts: whether the cue is there, and then what to say to it.
_GESTURING = "Is the person making a gesture right now?"
_POLLS = {
    "AW": ("Is something going wrong right now?", "Say what is going wrong, and what to do."),
    "HR": ("Is something funny going on right now?", "Say what is going on, and why it is funny."),
    "VW": (_GESTURING, "This person is greeting you. Reply to them, with nothing else."),
    "VT": (_GESTURING, "This person is taking leave of you. Reply to them, with nothing else."),
    "VI": (_GESTURING, "This person signals you to be quiet. Reply to them, with nothing else."),
    "GU": (_GESTURING, "Name the gesture that they answer with, and say what it means here."),
}


def _proactive_window(case: Case[Timed]) -> ProactiveWindow:
    row, (is_it_there, what_to_say) = case.row, _POLLS[case.code]
    who = {"human": "The person said", "gpt": "You said"}
    history = [f"{who[turn.speaker]}: {turn.value}" for turn in row.conversations[:-1]]
    return ProactiveWindow(
        row.start,
        row.video_end_time,
        is_it_there,
        "\n".join([*history, what_to_say]),
        row.window[1],
        SUBTASKS[case.subtask],
        [(turn.time, turn.value) for turn in row.questions],
        row.scripted,
    )


class ViSpeakBench:
    title = "ViSpeak-Bench"

    def __init__(self, folder: Path) -> None:
        self.cases = read_cases(folder)

    def play(
        self, case: Case[Any], under_test: ModelUnderTest, events: Events, out: Path
    ) -> Answer:
        video, row = Video(case.video), case.row
        if under_test.gated:
            return kiosk.play(case, video, under_test, events)
        if isinstance(row, Pointed):
            trailing = SUBTASKS[REFERENCE].trailing
            question = Question(row.questions, row.start, row.video_end_time, trailing=trailing)
            return under_test.eval_protocol.answer(video, question, events)
        answer = under_test.eval_protocol.keep_watch(video, _proactive_window(case), events)
        return answer if answer.text else replace(answer, text=None, time=None)

    def write(self, records: Records, out: Path) -> None:
        for subtask, cases in by_subtask(self.cases).items():
            entries = []
            for case in cases:
                if (record := records.get(case.key)) and not record.error:
                    text, time = record.answer.text, record.answer.time
                    said = [text or "", AFTER_THE_VIDEO] if subtask == REFERENCE else [text, time]
                    entries.append({case.row.video: said})
            if any(case.key in records for case in cases):
                write_json(out / f"{subtask}_output.json", entries)

    def score(self, cases: Sequence[Case[Any]], scoring: Scoring) -> Scores:
        return score(cases, scoring)
