"""Gives alerts, and any other chosen events, to the operator's `staff.command`."""

import json
import os
import signal
import subprocess
from contextlib import suppress

from edge_agent.agent.alert import PROACTIVE
from edge_agent.config.kiosk import StaffConfig
from edge_agent.errors import AgentError, brief
from edge_agent.messages import Event

_STAMPS = ("source", "t", "at", "kiosk", "visit", "id")


class StaffCommand:
    """Starts the command once for each event, with the event on its standard input."""

    name = "staff"

    def __init__(self, config: StaffConfig) -> None:
        self._config, self._chosen = config, set(config.events)
        self._running: int | None = None

    def alert_line(self, alert: Event) -> Event | None:
        """Return the `alert` event if that type is chosen, and otherwise a `reply` made from it."""
        kind = alert["kind"]
        if kind == PROACTIVE and PROACTIVE not in self._chosen:
            return None
        if "alert" in self._chosen:
            return alert
        task = PROACTIVE if kind == PROACTIVE else "anomaly"
        if not self._chosen & {"reply", task}:
            return None
        line = {"type": "reply", **{key: alert[key] for key in _STAMPS if key in alert}}
        line |= {"task": task, "text": alert["text"], "by": "script", "latency_ms": 0.0}
        return line if kind == PROACTIVE else line | {"watch": kind}

    def wants(self, event: Event) -> bool:
        task = event["task"] if event["type"] == "reply" else None
        if task and "alert" in event:  # its alert's line stands for it, unless none was sent
            return task == PROACTIVE and task not in self._chosen and "reply" in self._chosen
        return bool({event["type"], task} & self._chosen) and event.get("part") != self.name

    def send(self, event: Event) -> None:
        name, limit = self._config.command[0], self._config.timeout_s
        try:
            # What it prints is not kept: it may repeat a visitor's words.
            process = subprocess.Popen(
                self._config.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={key: value for key, value in os.environ.items() if key != "NOTIFY_SOCKET"},
                start_new_session=True,  # so that its own children can be ended with it
            )
        except (OSError, ValueError) as error:
            raise AgentError(
                f"the staff command {name} cannot be run ({brief(error)}); check staff.command"
            ) from error
        with process:
            self._running = process.pid
            try:
                process.communicate(f"{json.dumps(event)}\n".encode(), limit)
            except subprocess.TimeoutExpired:
                self.abort()
                raise AgentError(
                    f"the staff command {name} was ended after {limit:g} s; "
                    "make it quicker, or raise staff.timeout_s"
                ) from None
            finally:
                self._running = None
        if process.returncode:
            raise AgentError(
                f"the staff command {name} ended with status {process.returncode}; try it by hand"
            )

    def abort(self) -> None:
        if group := self._running:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
