"""Runs the live kiosk in this process, with a sound card in software."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.sound_card import Device, SoundDevice
from edge_agent.arrays import Array
from edge_agent.config import Config, usable_cores
from edge_agent.messages import Event
from edge_agent.runtime.clocks import WallClock
from edge_agent.service.kiosk import ProcessState
from edge_agent.service.page import Page
from edge_agent.service.serve import Service
from edge_agent.service.signals import Signals


class LiveKiosk:
    """`run` on a looped clip. Its alerts are kept beside the clip."""

    def __init__(self, clip: Path, keys: Mapping[str, Any]) -> None:
        config = Config.model_validate({**keys, "page": {"port": 0}})
        self._config = (
            config.changed("camera", source=str(clip))
            .changed("service", state_dir=str(clip.with_name("state")))
            .with_model(threads=usable_cores(spare=1))
        )
        self.speaker, self.clock = Device("Speaker", outputs=2), WallClock()
        self.system = SoundDevice(self.speaker)
        self.page: Page | None = None

    def run(self, seconds: float, sink: Callable[[Event], None]) -> None:
        sys.modules["sounddevice"] = self.system  # type: ignore[assignment]
        process = ProcessState(self.clock, [("events", sink)])
        Service(lambda: self._config, process, Signals(), self._opened).run(seconds)

    def _opened(self, page: Page, _: Config) -> None:
        self.page = page

    def say(self, text: str) -> None:
        if self.page is not None and self.page.controls is not None:
            self.page.controls.say(text)

    def audible(self) -> Array:
        """Return when each sample that is not silence left the loudspeaker, in events' time."""
        times = [t + np.flatnonzero(block) / rate for t, rate, block in self.speaker.played]
        return np.asarray(np.concatenate([[], *times]) - self.clock.start)
