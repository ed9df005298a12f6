"""Plays any benchmark's cases one by one, and resumes where an earlier run stopped."""

import base64
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edge_agent.agent.events import Events
from edge_agent.errors import InputError
from edge_agent.evaluation.benchmark import Benchmark
from edge_agent.evaluation.case import Answer, Case, Record, by_subtask
from edge_agent.evaluation.journal import appending, read_journal
from edge_agent.evaluation.json_file import spelling
from edge_agent.evaluation.video import Video
from edge_agent.memory.keyframes import to_jpeg
from edge_agent.memory.recording import clock_time
from edge_agent.messages import Event, Sink
from edge_agent.progress import note

if TYPE_CHECKING:
    from edge_agent.evaluation.model_under_test import ModelUnderTest

_THUMBNAIL_SIDE, _THUMBNAIL_QUALITY = 160, 70


def select(
    cases: Sequence[Case[Any]], subtasks: Sequence[str], limit: int | None
) -> list[Case[Any]]:
    """Return the first `limit` cases of each of `subtasks`, or of all if none is named."""
    groups, wanted = by_subtask(cases), set()
    for name in (part for given in subtasks for part in given.split(",")):
        meant = {
            subtask
            for subtask, (first, *_) in groups.items()
            if spelling(name) in (spelling(subtask), spelling(first.code))
        }
        if not meant:
            known = ", ".join(dict.fromkeys(group[0].code for group in groups.values()))
            raise InputError(f"--subtask {name!r:.60}: is not in this data; choose from {known}")
        wanted |= meant
    kept = {
        c for name, group in groups.items() if name in (wanted or groups) for c in group[:limit]
    }
    return [case for case in cases if case in kept]


def current(cases: Sequence[Case[Any]], records: dict[str, Record]) -> dict[str, Record]:
    """Return the records of `cases` in order, without those whose row has changed since."""
    found = ((case, records.get(case.key)) for case in cases)
    return {case.key: record for case, record in found if record and record.digest == case.digest}


def _thumbnail(case: Case[Any]) -> str:
    with suppress(InputError):
        video = Video(case.video)
        number = video.count // 2 if case.moment is None else video.index(case.moment)
        jpeg = to_jpeg(next(video.pictures([number])), _THUMBNAIL_SIDE, _THUMBNAIL_QUALITY)
        return base64.b64encode(jpeg).decode()
    return ""


def _play(
    benchmark: Benchmark, case: Case[Any], under_test: "ModelUnderTest", sink: Sink, out: Path
) -> Record:
    events: list[Event] = []

    def record(event: Event) -> None:
        sink(event)
        events.append({key: value for key, value in event.items() if key != "source"})

    log, began, answer, error = Events(str(case.video), record), time.perf_counter(), Answer(), None
    log.start(case=case.key, **under_test.about)
    try:
        answer = benchmark.play(case, under_test, log, out)
    except InputError as refusal:
        error = str(refusal)
        log("fault", 0, part="source", message=error)
    return Record(
        key=case.key,
        digest=case.digest,
        answer=answer,
        error=error,
        seconds=round(time.perf_counter() - began, 3),
        events=events,
        thumbnail="" if error else _thumbnail(case),
    )


def run(
    benchmark: Benchmark,
    cases: Sequence[Case[Any]],
    under_test: "ModelUnderTest",
    out: Path,
    shard: tuple[int, int],
    sink: Sink,
    tell: Callable[[str], None] = note,
) -> None:
    """Play this shard's unfinished cases, and append their records under `out`.

    A case that could not be played before is tried again, since its video may have arrived.
    """
    journal = read_journal([out])
    journal.require(under_test.setup, out)
    share = cases[shard[0] - 1 :: shard[1]]
    done = {key for key, record in current(share, journal.records).items() if not record.error}
    waiting = [case for case in share if case.key not in done]
    if done:
        tell(f"{len(done)} of {len(share)} rows are done already")
    if not waiting:
        return
    with appending(out, shard, under_test.setup, under_test.load) as append:
        began = time.perf_counter()
        for count, case in enumerate(waiting, 1):
            record = _play(benchmark, case, under_test, sink, out)
            append(record)
            left = (time.perf_counter() - began) / count * (len(waiting) - count)
            outcome = record.error or f"{record.seconds:.1f} s"
            tell(
                f"[{len(done) + count}/{len(share)}, {clock_time(left)} left] {case.key}: {outcome}"
            )
