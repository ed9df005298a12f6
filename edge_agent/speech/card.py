"""Keeps the microphone and the loudspeaker open, and reopens one that is unplugged or busy."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.errors import AgentError
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.speech.devices import Part, open_stream, portaudio
from edge_agent.speech.playout import Playout
from edge_agent.speech.resample import Resampler, resample

_SILENT_S = 2.0  # seconds without a callback, after which a device counts as lost
_FIRST_RETRY_S, _LONGEST_RETRY_S = 1.0, 10.0
_WITHOUT = {"microphone": "typed questions", "loudspeaker": "captions"}


class _Reference:
    """Buffers the loudspeaker's samples, in step with the microphone's, for echo cancellation.

    Two cards' clocks drift apart. Any backlog is dropped, or the reference would come to lag behind
    its own echo, which no canceller can follow.
    """

    _SLACK, _MOST, _CHECK_EVERY = SAMPLE_RATE // 50, SAMPLE_RATE // 2, 200

    def __init__(self) -> None:
        self._samples, self._lock = np.zeros(0, np.float32), threading.Lock()
        self._left: list[int] = []

    def add(self, samples: Floats) -> None:
        with self._lock:
            self._samples = np.concatenate([self._samples, samples])[-self._MOST :]

    def take(self, count: int) -> Floats:
        with self._lock:
            taken, self._samples = np.split(self._samples, [count])
            self._left.append(len(self._samples))
            if len(self._left) == self._CHECK_EVERY:
                spare, self._left = min(self._left), []
                self._samples = self._samples[spare if spare > self._SLACK else 0 :]
        return np.pad(taken, (0, count - len(taken)))


class SoundCard:
    """The microphone and the loudspeaker, as PortAudio streams."""

    def __init__(
        self, names: Mapping[Part, str], set_fault: Callable[[Part, str | None], None]
    ) -> None:
        """`names` maps each wanted part to its device. `set_fault` is given None on recovery."""
        self._names, self._set_fault = names, set_fault
        self._streams: dict[Part, Any] = {}
        self._called_at: dict[Part, float] = {}
        self._playout, self._reference = Playout(), _Reference()
        self._hear: Callable[[Floats, Floats], None] = lambda near, far: None
        self._stop = threading.Event()

    def play(self, samples: Floats, rate: int) -> None:
        if stream := self._streams.get("loudspeaker"):
            self._playout.add(resample(samples, rate, int(stream.samplerate)))

    def hush(self) -> None:
        """Drop the audio that is queued for the loudspeaker."""
        self._playout.clear()

    def open(self) -> None:
        """Open each device, and report a fault for any that cannot be opened."""
        for part, name in self._names.items():
            self._called_at[part] = time.monotonic()
            callback = self._recording if part == "microphone" else self._playing
            try:
                self._streams[part] = open_stream(part, name, callback)
                self._set_fault(part, None)
            except AgentError as error:
                self._set_fault(part, f"{error} (going on with {_WITHOUT[part]})")

    def run(self, hear: Callable[[Floats, Floats], None], in_use: Callable[[], bool]) -> None:
        """Monitor the devices and reopen lost ones until `stop` is called.

        `hear` gets the microphone's and the loudspeaker's samples, at 16 kHz. Reopening interrupts
        a working device, so it waits while `in_use()` is True.
        """
        self._hear, wait, tried_at = hear, _FIRST_RETRY_S, time.monotonic()
        while not self._stop.wait(0.25):
            now = time.monotonic()
            for part, stream in list(self._streams.items()):
                if not stream.active or now - self._called_at[part] > _SILENT_S:
                    self._close(part)
                    lost = f"the {part} has stopped; plug it in again"
                    self._set_fault(part, f"{lost} (going on with {_WITHOUT[part]})")
            if len(self._streams) == len(self._names):
                wait, tried_at = _FIRST_RETRY_S, now
            elif now - tried_at >= wait and not (self._streams and in_use()):
                self._look_again()
                wait, tried_at = min(2 * wait, _LONGEST_RETRY_S), time.monotonic()
        self.close()

    def _look_again(self) -> None:
        """Restart PortAudio and reopen the devices.

        PortAudio lists its devices only as it starts, and stopping it closes every stream.
        """
        self.close()
        try:
            sound = portaudio()
            sound._terminate()
            sound._initialize()
        except Exception:  # `open` reports what is wrong
            pass
        self.open()

    def stop(self) -> None:
        self._stop.set()

    def close(self) -> None:
        for part in list(self._streams):
            self._close(part)

    def _close(self, part: Part) -> None:
        self._streams.pop(part).close(ignore_errors=True)
        if part == "loudspeaker":
            self._playout.clear()

    def _recording(self, rate: int) -> Callable[..., None]:
        lower = Resampler(rate, SAMPLE_RATE)

        def record(block: Floats, *_: object) -> None:
            self._called_at["microphone"] = time.monotonic()
            # An array's further channels may be raw capsules, or a copy of the loudspeaker.
            near = lower(block[:, : 2 if block.shape[1] == 2 else 1].mean(axis=1))
            self._hear(near, self._reference.take(len(near)))

        return record

    def _playing(self, rate: int) -> Callable[..., None]:
        lower = Resampler(rate, SAMPLE_RATE)

        def fill(block: Floats, *_: object) -> None:
            self._called_at["loudspeaker"] = time.monotonic()
            samples = self._playout.pull(len(block))
            block[:] = samples[:, None]
            self._reference.add(lower(samples))

        return fill
