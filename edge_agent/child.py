"""A child process whose output is read with a deadline, so that its hanging cannot hang us."""

import fcntl
import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

_KEPT_BYTES = 16_384
_PIPE_BYTES = 1 << 20


class ChildProcessLost(Exception):
    """The child process ended, or did not answer before the deadline."""


class Child:
    """A child process that sends binary data on a pipe of its own, apart from what it prints.

    `{fd}` in the command is replaced with that pipe's file descriptor.
    """

    def __init__(self, command: Sequence[str], environment: Mapping[str, str] | None = None):
        self._data, theirs = os.pipe()
        with suppress(OSError):  # fewer wake-ups for large frames, where the system allows it
            fcntl.fcntl(self._data, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        try:
            self._process = subprocess.Popen(
                [word.replace("{fd}", str(theirs)) for word in command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs],
                env=environment,
                bufsize=0,
                start_new_session=True,  # Ctrl-C is for us, and we end the child
            )
        except OSError:
            os.close(self._data)
            raise
        finally:
            os.close(theirs)
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self.pid = self._process.pid
        self.printed = ""  # the last of what it has printed

    def send(self, line: str) -> None:
        """Write `line` and a newline to the child's standard input."""
        try:
            self._input.write(f"{line}\n".encode())
        except OSError as error:
            raise ChildProcessLost("it ended") from error

    def wait(self, deadline: float, *, data: bool = True) -> bool:
        """Wait until the child prints or, if `data`, sends data. Return True if data is ready.

        Raise ChildProcessLost if the child ends, or at `deadline` (a `time.monotonic` reading).
        """
        poll = select.poll()
        poll.register(self._output, select.POLLIN)
        if data:
            poll.register(self._data, select.POLLIN)
        ready = dict(poll.poll(max(0, deadline - time.monotonic()) * 1000))
        if not ready:
            raise ChildProcessLost("it stopped answering")
        if self._output.fileno() in ready:
            if text := self._output.read(_KEPT_BYTES):
                self.printed = (self.printed + text.decode(errors="replace"))[-_KEPT_BYTES:]
                return False
            if self._data not in ready:
                raise ChildProcessLost("it ended")
        return True

    def read(self, count: int, timeout: float) -> bytearray:
        """Read exactly `count` bytes within `timeout` seconds, or raise ChildProcessLost."""
        content, got, deadline = bytearray(count), 0, time.monotonic() + timeout
        while got < count:
            if self.wait(deadline):
                if not (more := os.readv(self._data, [memoryview(content)[got:]])):
                    while True:  # collect its last output, which says why it ended; `wait` raises
                        self.wait(deadline, data=False)
                got += more
        return content

    def kill(self) -> None:
        """Kill the child's process group. Any thread may call this, to end a blocked read."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        with suppress(subprocess.TimeoutExpired):  # a driver can hold even a killed process
            self._process.wait(1)
        self._input.close()
        self._output.close()
        os.close(self._data)

    @property
    def last_line(self) -> str:
        return self.printed.strip().rpartition("\n")[2]
