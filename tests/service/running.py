"""`edge-agent run` as a real process, under a stand-in for systemd with a real notify socket."""

import http.client
import json
import os
import socket
import subprocess
import threading
from contextlib import closing, suppress

from tests.support import ROOT, command, eventually, of_type

STILL = "videotestsrc is-live=true pattern=blue ! video/x-raw,width=161,height=120,framerate=10/1"


def fetch(url, path, body=None, **headers):
    """The status and the body."""
    with closing(http.client.HTTPConnection(url.split("/")[2], timeout=60)) as connection:
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()


class Running:
    def __init__(self, folder, *arguments, before=(), tree=ROOT):
        self.folder, self.notices = folder, []
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(f"\0edge-agent-test-{id(self)}-{os.getpid()}")
        threading.Thread(target=self._listen, daemon=True).start()
        environment = os.environ | {
            "NOTIFY_SOCKET": f"@{self._socket.getsockname()[1:].decode()}",
            "WATCHDOG_USEC": "2000000",
            "JOURNAL_STREAM": "1:2",
        }
        options = ("--mute", "--port", 0, "--events", folder / "events.jsonl")
        with (folder / "journal").open("w") as journal:
            self.process = subprocess.Popen(
                [*before, *command("run", *options, *arguments)],
                stdout=journal,
                stderr=journal,
                env=environment,
                cwd=tree,
            )

    def _listen(self):
        with suppress(OSError):
            while notice := self._socket.recv(4096):
                self.notices += notice.decode().splitlines()

    @property
    def journal(self):
        return (self.folder / "journal").read_text()

    def events(self, kind, *keys):
        path = self.folder / "events.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return of_type([json.loads(line) for line in lines], kind, *keys)

    def until(self, condition):
        def checked():
            assert self.process.poll() is None, self.journal
            return condition()

        return eventually(checked, patience=180)

    def ready(self):
        self.until(lambda: "READY=1" in self.notices and self.events("start"))
        return self

    def get(self, path, body=None):
        return fetch(self.events("start")[-1]["page"], path, body)

    def close(self):
        self.process.terminate()
        self.process.wait()
        self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
