"""A sound card in software, in the shape of the `sounddevice` module.

It keeps time as a card does, and refuses what PortAudio refuses: rates and channel counts that a
device lacks, a device that is busy or gone, and any stream from before a restart. Like PortAudio,
it lists its devices only as it starts, and leaves out those that are busy then.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np

from edge_agent.arrays import Floats


class PortAudioError(Exception):
    pass


@dataclass(eq=False)
class Device:
    name: str
    inputs: int = 0
    outputs: int = 0
    rates: tuple[int, ...] = (48_000,)
    claimed_rate: int = 44_100  # which ALSA reports whether or not the device takes it
    exact_channels: bool = False
    busy: bool = False
    refuses: bool = False  # listed, but does not open, as a sound server of another user
    # Given the time, by time.monotonic, a rate and a count.
    source: Callable[[float, int, int], Floats] = lambda t, rate, count: np.zeros(count, np.float32)
    # When each block leaves the loudspeaker, its rate, and the block.
    played: deque[tuple[float, int, Floats]] = field(default_factory=lambda: deque(maxlen=100_000))


class Stream:
    def __init__(self, card: "SoundDevice", *, records: bool, **keys: Any) -> None:
        device, channels = card.listed[keys["device"]], keys["channels"]
        most = device.inputs if records else device.outputs
        if device not in card.plugged or device.busy or device.refuses:
            raise PortAudioError("Device unavailable [PaErrorCode -9985]")
        if not 0 < channels <= most or (device.exact_channels and channels != most):
            raise PortAudioError("Invalid number of channels [PaErrorCode -9998]")
        if keys["samplerate"] not in device.rates:
            raise PortAudioError("Invalid sample rate [PaErrorCode -9997]")
        self._card, self._device, self._records, self._keys = card, device, records, keys
        self.samplerate, self.active = float(keys["samplerate"]), False
        self.device: int = keys["device"]
        self._thread = threading.Thread(target=self._run, name="card", daemon=True)

    def start(self) -> None:
        self.active = True
        self._card.streams.add(self)
        self._thread.start()

    def _run(self) -> None:
        keys, due = self._keys, time.monotonic()
        rate, count = keys["samplerate"], keys["blocksize"]
        # An unplugged device does not say so: its callbacks just stop.
        while self.active and self._device in self._card.plugged:
            block = np.full((count, keys["channels"]), np.nan, np.float32)
            if self._records:
                block[:] = self._device.source(due - count / rate, rate, count)[:, None]
            keys["callback"](block, count, None, None)
            if not self._records:
                leaves = max(due + keys["latency"], time.monotonic())
                self._device.played.append((leaves, rate, block[:, 0]))
            due += count / rate
            time.sleep(max(0, due - time.monotonic()))

    def close(self, ignore_errors: bool = True) -> None:
        self.active = False
        self._card.streams.discard(self)
        if self._thread.is_alive():
            self._thread.join()


class SoundDevice:
    PortAudioError = PortAudioError

    def __init__(self, *devices: Device) -> None:
        self.plugged = list(devices)
        self.streams: set[Stream] = set()
        self._initialize()

    def _initialize(self) -> None:
        self.listed = [device for device in self.plugged if not device.busy]
        firsts = [
            next((index for index, d in enumerate(self.listed) if getattr(d, side)), -1)
            for side in ("inputs", "outputs")
        ]
        self.default = SimpleNamespace(device=firsts)

    def _terminate(self) -> None:
        for stream in list(self.streams):
            stream.close()

    def query_devices(self) -> list[dict[str, Any]]:
        return [
            {
                "index": index,
                "name": device.name if device.refuses else f"{device.name} (hw:{index},0)",
                "max_input_channels": device.inputs,
                "max_output_channels": device.outputs,
                "default_samplerate": float(device.claimed_rate),
            }
            for index, device in enumerate(self.listed)
        ]

    def InputStream(self, **keys: Any) -> Stream:
        return Stream(self, records=True, **keys)

    def OutputStream(self, **keys: Any) -> Stream:
        return Stream(self, records=False, **keys)
