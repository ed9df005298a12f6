"""Keeps alerts on disk, a JSON file each, so that a damaged file costs no other alert."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from edge_agent.errors import AgentError, brief
from edge_agent.files import sync, write_text, writing
from edge_agent.messages import Event

FORMAT = 1
_RETRY_S = 2.0
_LARGEST_FILE = 100_000  # bytes


class _AlertKeys(BaseModel):
    """The keys of an `alert` event that delivery relies on."""

    id: str = Field(pattern=r"^\w{1,64}$")
    kind: str
    text: str


class StoredAlert(BaseModel):
    """An `alert` event, and how far its delivery has come."""

    model_config = ConfigDict(allow_inf_nan=False)

    format: int = FORMAT
    event: Event
    raised_at: float  # seconds since 1970
    owed: list[str]  # the channels that have yet to take it
    delivered: bool = False
    acknowledged: bool = False

    @property
    def id(self) -> str:
        return str(self.event["id"])


class AlertStore:
    """Writes on a thread of its own, and keeps trying while the disk refuses."""

    def __init__(self, folder: Path, set_fault: Callable[[str | None], None]) -> None:
        self.folder, self._set_fault = folder, set_fault
        self._changed = threading.Condition()
        self._unwritten: dict[str, str | None] = {}  # by id; None removes the file
        self._failing = self._closed = False
        self._began: float | None = None
        self._thread = threading.Thread(target=self._run, name="alert store", daemon=True)
        self._thread.start()

    @property
    def busy_s(self) -> float:
        """For how many seconds the present write has been running."""
        return 0.0 if (began := self._began) is None else time.monotonic() - began

    def load(self) -> list[StoredAlert]:
        """Return the stored alerts, oldest first. A damaged file is set aside and reported."""
        alerts, problem = [], None
        try:
            paths = sorted(self.folder.glob("*.json"))
        except OSError as error:
            paths, problem = [], f"{self.folder}: cannot be read ({brief(error)}); check the disk"
        for path in paths:
            try:
                with path.open("rb") as file:
                    content = json.loads(file.read(_LARGEST_FILE))
                if content["format"] > FORMAT:
                    problem = f"{path}: is from a later release; upgrade edge-agent to deliver it"
                    continue
                alert = StoredAlert.model_validate(content)
                _AlertKeys.model_validate(alert.event)
                alerts.append(alert)
            except (OSError, ValueError, LookupError, TypeError, RecursionError):
                aside = path.with_suffix(".damaged")
                problem = f"{aside}: is damaged, so an alert may be lost; check the disk"
                with suppress(OSError):
                    path.replace(aside)
        if problem:
            self._set_fault(problem)
        return sorted(alerts, key=lambda alert: alert.raised_at)

    def put(self, alert: StoredAlert) -> None:
        self._queue(alert.id, json.dumps(alert.model_dump()) + "\n")

    def remove(self, alert_id: str) -> None:
        self._queue(alert_id, None)

    def wait(self, alert_id: str, timeout: float) -> None:
        """Wait until that alert is on disk, unless the disk is failing or takes too long."""
        with self._changed:
            self._changed.wait_for(
                lambda: alert_id not in self._unwritten or self._failing, timeout
            )

    def close(self, timeout: float) -> bool:
        """Write what is waiting, and return True if the thread has ended."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _queue(self, alert_id: str, content: str | None) -> None:
        with self._changed:
            self._unwritten.pop(alert_id, None)
            self._unwritten[alert_id] = content
            self._changed.notify_all()

    def _run(self) -> None:
        while True:
            with self._changed:
                if self._failing and not self._closed:
                    self._changed.wait(_RETRY_S)
                self._changed.wait_for(lambda: self._unwritten or self._closed)
                if not self._unwritten:
                    return
                # The newest goes first, since the agent may be waiting for it.
                alert_id, content = next(reversed(self._unwritten.items()))
            problem = self._write(alert_id, content)
            with self._changed:
                self._failing = problem is not None
                if not self._failing and self._unwritten[alert_id] == content:
                    del self._unwritten[alert_id]
                self._changed.notify_all()
            self._set_fault(problem)
            if self._failing and self._closed:
                return

    def _write(self, alert_id: str, content: str | None) -> str | None:
        """Write or remove one file, and return what went wrong, if anything did."""
        path, self._began = self.folder / f"{alert_id}.json", time.monotonic()
        try:
            with writing(path):
                if content is None:
                    path.unlink(missing_ok=True)
                else:
                    write_text(path, content)
                    # A rename, or a new folder, is lost in a power cut until its parent is synced.
                    sync(self.folder)
                    sync(self.folder.parent)
        except AgentError as error:
            return (
                f"{self.folder}: cannot be written ({brief(error.__cause__ or error)}), so alerts "
                "are sent but would not outlast a restart; free the disk, or set service.state_dir"
            )
        finally:
            self._began = None
        return None
