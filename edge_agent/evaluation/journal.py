"""Stores a run's records as JSON Lines, synced one by one, so that a kill loses only the last."""

import fcntl
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from edge_agent.errors import InputError, brief
from edge_agent.evaluation.case import Record
from edge_agent.files import write_text, writing

FORMAT = 1
FOLDER = "records"


class _Heading(BaseModel):
    """The line that is written before the records each time a run starts or resumes."""

    format: int
    setup: dict[str, Any]  # all that must be the same for records to belong together
    ran_on: dict[str, Any]


@dataclass
class Journal:
    """A run's setup, the devices that it ran on, and the record of each case."""

    setup: dict[str, Any] = field(default_factory=dict)
    ran_on: list[dict[str, Any]] = field(default_factory=list)  # shards may differ in this
    records: dict[str, Record] = field(default_factory=dict)

    def require(self, setup: dict[str, Any], where: Path) -> None:
        """Adopt `setup`, or raise InputError if the records were made with a different one."""
        if differing := [key for key in self.setup if self.setup[key] != setup.get(key)]:
            raise InputError(
                f"{where}: holds a run with another {differing[0].replace('_', ' ')}; "
                "give each run a folder of its own"
            )
        self.setup = setup

    def add(self, record: Record) -> None:
        """Add `record`, replacing an earlier one unless that succeeded and this one failed."""
        old = self.records.get(record.key)
        if not (record.error and old and not old.error and old.digest == record.digest):
            self.records[record.key] = record

    def save(self, out: Path) -> None:
        """Write all the records to one merged file under `out`."""
        lines = [_heading(self.setup, ran_on) for ran_on in self.ran_on]
        lines += [_line(record) for record in self.records.values()]
        write_text(out / FOLDER / "merged.jsonl", "".join(lines))


def _heading(setup: dict[str, Any], ran_on: dict[str, Any]) -> str:
    return _line(_Heading(format=FORMAT, setup=setup, ran_on=ran_on))


def _line(content: BaseModel) -> str:
    return json.dumps(content.model_dump()) + "\n"


def _entries(path: Path) -> Iterator[_Heading | Record]:
    """Yield a file's entries. A line cut short by a kill is skipped, so its case is replayed."""
    try:
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError, RecursionError, ValidationError):
                    content = json.loads(line)
                    if "format" in content and content["format"] > FORMAT:
                        raise InputError(f"{path}: is of a newer format; upgrade edge-agent")
                    yield (_Heading if "format" in content else Record).model_validate(content)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({brief(error)}); check the folder") from error


def read_journal(folders: Sequence[Path]) -> Journal:
    journal = Journal()
    for folder in folders:
        for path in sorted((folder / FOLDER).glob("*.jsonl"), key=os.path.getmtime):
            for entry in _entries(path):
                if isinstance(entry, Record):
                    journal.add(entry)
                    continue
                journal.require(entry.setup, folder)
                journal.ran_on += [entry.ran_on] * (entry.ran_on not in journal.ran_on)
    return journal


@contextmanager
def appending(
    out: Path, shard: tuple[int, int], setup: dict[str, Any], ran_on: Callable[[], dict[str, Any]]
) -> Iterator[Callable[[Record], None]]:
    """Yield a function that appends a record to this shard's file, and syncs it.

    Each shard has a file of its own, so that shards can share a folder.
    """
    path = out / FOLDER / "{}-of-{}.jsonl".format(*shard)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("ab", buffering=0)

    def append(text: str) -> None:
        with writing(path):
            data = memoryview(text.encode())
            while data:
                data = data[file.write(data) :]
            os.fsync(file.fileno())

    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"{out}: another run is writing there; wait for it, or give each its own --shard"
            ) from None
        append("\n" * bool(file.tell()) + _heading(setup, ran_on()))
        yield lambda record: append(_line(record))
