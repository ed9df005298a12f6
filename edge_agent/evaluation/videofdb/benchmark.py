"""Runs a manifest through the adapter, and writes upstream's run folder."""

import asyncio
import datetime
import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from edge_agent.agent.events import Events
from edge_agent.config import Config
from edge_agent.errors import InputError
from edge_agent.evaluation.case import Answer, Case, Records, Scores, Scoring, relay
from edge_agent.evaluation.json_file import place, read_json, read_lines, write_json
from edge_agent.evaluation.model_under_test import ModelUnderTest
from edge_agent.evaluation.videofdb import harness
from edge_agent.evaluation.videofdb.adapter import EdgeAgent, to_pcm
from edge_agent.evaluation.videofdb.data import Sample, read_manifest
from edge_agent.evaluation.videofdb.score import score
from edge_agent.evaluation.videofdb.segments import Listener
from edge_agent.files import write_text


def _lines(rows: Sequence[object]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


class VideoFdb:
    title = "OpenVideoFDB"

    def __init__(self, data: Path, config: Config) -> None:
        self._manifest, self._listener = read_manifest(data), Listener(config)
        self.cases = self._manifest.cases

    def play(
        self, case: Case[Sample], under_test: ModelUnderTest, events: Events, out: Path
    ) -> Answer:
        row, folder = case.row, out / self._manifest.folders[case.key]
        mode = "a2a" if under_test.audio_only else "av"
        pcm = to_pcm(harness.read_sound(place(self._manifest.root, row.user_audio_path)))
        given = repr((under_test.setup, row.system_prompt, row.agent_speaks_first)).encode() + pcm
        digest = hashlib.sha256(given).hexdigest()[:16]
        with suppress(InputError, LookupError, TypeError):
            if read_json(folder / "run.json")["meta"]["input"] == digest:
                return Answer()  # the clip has a row in each bucket, and is streamed once
        frames = [] if under_test.audio_only else harness.read_frames(case.video)
        sink = partial(relay, events, 0)
        agent = EdgeAgent(
            under_test.model,
            under_test.components,
            under_test.config,
            gated=under_test.gated,
            sink=sink,
        )
        began = datetime.datetime.now(datetime.timezone.utc).isoformat(timespec="seconds")
        recording, drift_ms = asyncio.run(harness.stream(agent, row, mode, pcm, frames))
        recording.save(folder / "agent.wav")
        write_text(folder / "events.jsonl", _lines(recording.events))
        run = {
            "clip_id": row.clip_id,
            "provider": agent.name,
            "mode": mode,
            "agent_audio_path": str(folder / "agent.wav"),
            "model": agent.model,
            "started_at": began,
            "drift_ms": drift_ms,
            "events_path": str(folder / "events.jsonl"),
            "errors": agent.errors,
            "meta": {**agent.meta, "manifest": str(self._manifest.path), "input": digest},
        }
        write_json(folder / "run.json", run)  # last, since it marks the clip as done
        return Answer()

    def write(self, records: Records, out: Path) -> None:
        write_text(
            out / "manifest.jsonl", _lines([row for _, row in read_lines(self._manifest.path)])
        )

    def score(self, cases: Sequence[Case[Any]], scoring: Scoring) -> Scores:
        return score(cases, scoring, self._manifest, self._listener)
