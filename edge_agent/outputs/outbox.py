"""Stores each alert, and sees that it reaches every channel at least once."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from edge_agent.agent.alert import EMERGENCY, PROACTIVE, AlertUpdate, Delivery
from edge_agent.config import Config
from edge_agent.config.kiosk import StaffConfig
from edge_agent.files import state_dir
from edge_agent.messages import Event
from edge_agent.outputs.alert_store import AlertStore, StoredAlert
from edge_agent.outputs.courier import Channel, Courier
from edge_agent.outputs.staff_command import StaffCommand
from edge_agent.outputs.webhook import Webhook

MOST_WAITING, SETTLED_KEPT = 10_000, 500
_DISK_S = 0.2  # the longest that a warning and its call wait for the disk
_WORDS_S = 10.0  # the longest that the command's `proactive` line waits for the model's words
_CLOSING_S = 0.5
_HUNG_S = 10.0


@dataclass
class _Entry:
    stored: StoredAlert
    raised: float  # by the outbox's clock, which a change of the date does not move
    failed: set[str] = field(default_factory=set)  # channels


def _channels(config: StaffConfig) -> list[Channel]:
    channels: list[Channel] = [StaffCommand(config)] if config.command else []
    return [*channels, Webhook(config)] if config.webhook else channels


class AlertOutbox:
    """Holds the alerts in RAM, with a copy on disk. It outlasts a reload; any thread may use it."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now, self._lock = now, threading.RLock()
        self._entries: dict[str, _Entry] = {}
        self._config = StaffConfig()
        self._store: AlertStore | None = None
        self._couriers: list[Courier] = []
        self.faults: dict[str, str] = {}
        self.on_fault: Callable[[str, str | None], None] = lambda part, message: None
        self.on_update: Callable[[AlertUpdate], None] = lambda update: None

    @property
    def calls_staff(self) -> bool:
        """Whether a visitor's call for help is sent anywhere."""
        return bool(self._takers({"id": "", "kind": EMERGENCY, "text": ""}))

    def configure(self, config: Config) -> None:
        """Load the stored alerts, and send those that are owed to the channels of `config`."""
        folder = state_dir(config.service.state_dir) / "alerts"
        moved = self._store is None or self._store.folder != folder
        if not moved and config.staff == self._config:
            return
        self._stop_couriers()
        if moved:
            self._open(AlertStore(folder, partial(self._set_fault, "alert_store")))
        with self._lock:
            self._config = config.staff
            self._couriers = [
                Courier(
                    channel,
                    self._now,
                    partial(self._tried, channel.name),
                    partial(self._set_fault, channel.name),
                )
                for channel in _channels(config.staff)
            ]
        self.check()
        with self._lock:
            for entry in self._waiting():
                self._reroute(entry)

    def __call__(self, event: Event) -> None:
        """Take an event. An `alert` is on disk and on its way when this returns."""
        if event["type"] == "alert":
            self._add(event)
            return
        entry = self._entries.get(event.get("alert", ""))  # that a reply speaks of
        for courier in self._couriers:
            if entry is not None and self._holds_for_words(courier, entry):
                courier.amend(entry.stored.id, event)
            if courier.channel.wants(event):
                courier.offer(event)

    def recent(self) -> list[Event]:
        """Return the kept `alert` events, oldest first, with the state of their delivery."""
        with self._lock:
            stored = [entry.stored for entry in self._entries.values()]
            return [
                each.event
                | {"delivered": each.delivered, "acknowledged": each.acknowledged}
                | {"waiting_for": list(each.owed)}
                for each in stored
            ]

    def waiting(self) -> tuple[int, float]:
        """Return how many alerts a channel has yet to take, and the oldest's age in seconds."""
        with self._lock:
            ages = [self._now() - entry.raised for entry in self._waiting()]
        return len(ages), max(ages, default=0.0)

    def acknowledge(self, alert_id: str) -> bool:
        """Note that staff have seen an alert. Return False if there is no such alert."""
        with self._lock:
            if (entry := self._entries.get(alert_id)) is None:
                return False
            news, entry.stored.acknowledged = not entry.stored.acknowledged, True
            self._save(entry)
        if news:
            self._update(entry, "acknowledged")
        return True

    def check(self) -> None:
        """Give up the alerts that are too old, forget old settled ones, and notice a hung disk."""
        with self._lock:
            waiting, oldest = self._waiting(), self._now() - self._config.max_age_s
            surplus = len(waiting) - MOST_WAITING
            late = [e for index, e in enumerate(waiting) if e.raised < oldest or index < surplus]
            parts = {part for entry in late for part in entry.stored.owed}
            for entry in late:
                entry.stored.owed = []
                self._save(entry)
                for courier in self._couriers:
                    courier.cancel(entry.stored.id)
            settled = [key for key, entry in self._entries.items() if not entry.stored.owed]
            for key in settled[:-SETTLED_KEPT]:
                del self._entries[key]
                self._disk.remove(key)
        for part in parts:
            self._set_fault(part, "an alert has been given up undelivered; see GET /alerts")
        if self._disk.busy_s > _HUNG_S:
            self._set_fault("alert_store", f"{self._disk.folder}: does not answer; check the disk")

    def close(self) -> bool:
        """Stop delivering, and return True if every thread has ended."""
        ended = self._stop_couriers()
        return (self._store is None or self._store.close(_CLOSING_S)) and ended

    @property
    def _disk(self) -> AlertStore:
        assert self._store is not None, "configure() comes first"
        return self._store

    def _open(self, store: AlertStore) -> None:
        """Move to `store`: take on what it holds, and carry over what is in RAM."""
        found = store.load()
        with self._lock:
            old, self._store = self._store, store
            for key, entry in self._entries.items():
                store.put(entry.stored)
                if old is not None:
                    store.wait(key, _DISK_S)
                    old.remove(key)
            for stored in found:
                age_s = max(0.0, time.time() - stored.raised_at)
                self._entries.setdefault(stored.id, _Entry(stored, self._now() - age_s))
        if old is not None:
            old.close(_CLOSING_S)

    def _add(self, event: Event) -> None:
        with self._lock:
            stored = StoredAlert(event=event, raised_at=time.time(), owed=self._takers(event))
            entry = self._entries[stored.id] = _Entry(stored, self._now())
            self._save(entry)
        self._disk.wait(stored.id, _DISK_S)
        self._send(entry, hold=True)

    def _takers(self, event: Event) -> list[str]:
        return [each.channel.name for each in self._couriers if each.channel.alert_line(event)]

    def _waiting(self) -> list[_Entry]:
        return [entry for entry in self._entries.values() if entry.stored.owed]

    def _reroute(self, entry: _Entry) -> None:
        """Send a waiting alert by today's channels. With none, it waits for one."""
        stored, takers = entry.stored, self._takers(entry.stored.event)
        if stored.delivered:
            takers = [name for name in takers if name in stored.owed]
        if (takers or stored.delivered) and takers != stored.owed:
            stored.owed = takers
            self._save(entry)
        self._send(entry, hold=False)

    def _send(self, entry: _Entry, *, hold: bool) -> None:
        for courier in self._couriers:
            line = courier.channel.alert_line(entry.stored.event)
            if line is not None and courier.channel.name in entry.stored.owed:
                held = hold and self._holds_for_words(courier, entry)
                courier.deliver(entry.stored.id, line, _WORDS_S * held)

    def _holds_for_words(self, courier: Courier, entry: _Entry) -> bool:
        """Return True for a `proactive` reply's line, since the model's words are all it has."""
        line = courier.channel.alert_line(entry.stored.event)
        return line is not None and line.get("task") == PROACTIVE

    def _tried(self, channel: str, alert_id: str, arrived: bool) -> None:
        news: Delivery | None = None
        with self._lock:
            if (entry := self._entries.get(alert_id)) is None:
                return
            stored = entry.stored
            untold = not (stored.delivered or stored.acknowledged)
            if arrived:
                stored.delivered, news = True, "delivered"
                stored.owed = [name for name in stored.owed if name != channel]
                self._save(entry)
            elif channel not in entry.failed:
                entry.failed.add(channel)
                news = "unreached" if entry.failed.issuperset(stored.owed) else None
        if news and untold:
            self._update(entry, news)

    def _save(self, entry: _Entry) -> None:
        self._disk.put(entry.stored)

    def _update(self, entry: _Entry, delivery: Delivery) -> None:
        event, age_s = entry.stored.event, self._now() - entry.raised
        self.on_update(AlertUpdate(event["id"], event["kind"], event.get("visit"), delivery, age_s))

    def _set_fault(self, part: str, message: str | None) -> None:
        if message is None:
            self.faults.pop(part, None)
        else:
            self.faults[part] = message
        self.on_fault(part, message)

    def _stop_couriers(self) -> bool:
        couriers, self._couriers = self._couriers, []
        ended = [courier.close(_CLOSING_S) for courier in couriers]
        for part in self.faults.keys() - {"alert_store"}:
            self._set_fault(part, None)
        return all(ended)
