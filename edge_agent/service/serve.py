"""Runs the kiosk until it is told to stop, through changes of its configuration."""

import gc
import sys
import time
from collections.abc import Callable
from contextlib import closing

from edge_agent.config import Config, ModelConfig
from edge_agent.config.kiosk import PageConfig
from edge_agent.config.site import Fact
from edge_agent.errors import AgentError, InputError
from edge_agent.models.load import Model, load_model
from edge_agent.progress import note
from edge_agent.runtime.components import site_facts
from edge_agent.service.kiosk import Kiosk, ProcessState
from edge_agent.service.notify import Notifier
from edge_agent.service.page import Page
from edge_agent.service.signals import Signals
from edge_agent.service.status import Status
from edge_agent.sources.camera import find_camera

_LONGEST_START_S = 3600
_LOAD_TRIES, _RETRY_S = 3, 1.0
# Python's default of 5 ms, several threads over, would starve the sound card's callbacks.
_SWITCH_S = 0.001


def _load(config: ModelConfig) -> Model:
    """Load the model, with retries: on a Jetson a large allocation can fail, and then work."""
    for _ in range(_LOAD_TRIES - 1):
        try:
            return load_model(config)
        except (AgentError, MemoryError) as error:
            if isinstance(error, InputError) or not (
                isinstance(error, MemoryError) or "free memory" in str(error)
            ):
                raise
            note(f"edge-agent: {error or 'out of memory'} (trying again)")
        gc.collect()
        time.sleep(_RETRY_S)
    return load_model(config)


class Service:
    """Starts the kiosk, reloads its configuration on SIGHUP, and reports its state to systemd."""

    def __init__(
        self,
        read_config: Callable[[], Config],
        process: ProcessState,
        signals: Signals,
        announce: Callable[[Page, Config], None],
    ) -> None:
        self._read_config, self._process, self._signals = read_config, process, signals
        self._announce = announce
        self._notify, self._status = Notifier(), Status()
        self._page: tuple[PageConfig, Page] | None = None
        self._model: tuple[ModelConfig, Model] | None = None
        self._kiosk: Kiosk | None = None
        self._facts: list[Fact] = []

    def run(self, duration: float) -> None:
        """Run until a stop signal, or until the clock reaches `duration` seconds."""
        sys.setswitchinterval(_SWITCH_S)
        config = self._read_config()
        try:
            kiosk = self._start(config)
            while self._serve(kiosk, duration):
                config, kiosk = self._reload(config, kiosk)
        finally:
            self._signals.running = True
            self._notify(STOPPING=1)
            self._stop()
            self._status.outbox.close()
            if self._page is not None:
                self._page[1].close()

    def _serve(self, kiosk: Kiosk, duration: float) -> bool:
        """Step the kiosk until a stop or a reload, and return True for a reload."""
        signals, ready, pinged_at = self._signals, False, -float("inf")
        signals.running = True
        while not signals.stop.is_set() and (now := self._process.clock.now()) < duration:
            if signals.reload.is_set():
                signals.reload.clear()
                return True
            if kiosk.step():
                if not ready:
                    ready = True
                    self._notify(READY=1, STATUS="Watching")
                if self._notify.watchdog_s and now - pinged_at >= self._notify.watchdog_s / 8:
                    pinged_at = now
                    self._notify(WATCHDOG=1)
        return False

    def _reload(self, old: Config, kiosk: Kiosk) -> tuple[Config, Kiosk]:
        self._notify(RELOADING=1, MONOTONIC_USEC=time.monotonic_ns() // 1000)
        try:
            new = self._read_config()
            if site_facts(new) == self._facts and new == old:  # a file of facts may have changed
                kiosk.report("config", None)
                return old, kiosk
            self._stop()
            return new, self._start(new)
        except AgentError as error:
            problem = f"{error} (keeping the configuration from before)"
        kiosk = self._kiosk or self._start(old)
        # So that each failed reload is reported, even with the same message.
        self._status.set_fault("config", None)
        kiosk.report("config", problem)
        return old, kiosk

    def _stop(self) -> None:
        kiosk, self._kiosk = self._kiosk, None
        if kiosk is not None:
            kiosk.close()

    def _start(self, config: Config) -> Kiosk:
        """Start a kiosk, with what fails fastest first. An unchanged model and page are kept."""
        if self._process.stuck:
            raise AgentError("a part did not stop in time for the reload; start edge-agent again")
        self._status.outbox.configure(config)  # waiting alerts need no camera and no model
        self._facts = site_facts(config)
        with self._notify.taking_long(_LONGEST_START_S):
            camera = find_camera(config.camera)
            page = self._open_page(config.page)
            if self._model is None or self._model[0] != config.model:
                with closing(camera):
                    camera.open()
                self._model = None
                gc.collect()  # two models would not fit
                self._model = config.model, _load(config.model)
            self._kiosk = Kiosk(config, self._model[1], camera, page, self._process)
        self._announce(page, config)
        return self._kiosk

    def _open_page(self, config: PageConfig) -> Page:
        config = config.model_copy(update={"title": ""})
        if self._page is not None and self._page[0] != config:
            self._page[1].close()
            self._page = None
        self._page = self._page or (config, Page(config, self._status))
        return self._page[1]
