"""Gives an event to the operator's own command."""

import json
import os
import signal
import subprocess
from contextlib import suppress

from edge_agent.config.kiosk import StaffConfig
from edge_agent.errors import AgentError, brief
from edge_agent.messages import Event


class StaffCommand:
    def __init__(self, config: StaffConfig) -> None:
        self._config = config
        self._running: int | None = None

    def wants(self, event: Event) -> bool:
        names = {event["type"], event.get("task") if event["type"] == "reply" else None}
        own_failure = event.get("part") == "staff"
        return bool(self._config.command and names & {*self._config.events}) and not own_failure

    def __call__(self, event: Event) -> None:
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
                self.kill()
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

    def kill(self) -> None:
        if group := self._running:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
