"""Whether the kiosk stays the same size, and loses no stop, through many visitors and faults.

python -m benchmarks.soak unpaced [--hours 24] [--visitors 200] [CLIP…]   # the tiny checkpoint
python -m benchmarks.soak unpaced --hours 0                # the same visitors, back to back
python -m benchmarks.soak unpaced --hours 0 --one-visit    # one visitor who never leaves
python -m benchmarks.soak realtime [--minutes 30]                         # the default model

Each CLIP is footage of passers-by, which is played between visitors.
"""

import argparse
import os
import signal
import socket
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import numpy as np

from benchmarks.common import Target, judge, write_clip
from benchmarks.live_kiosk import LiveKiosk
from benchmarks.visits import RATE, spoken, track
from edge_agent.arrays import Picture
from edge_agent.config import Config
from edge_agent.gate.gate import Gate
from edge_agent.messages import Event, Frame
from edge_agent.models.build import export
from edge_agent.models.load import open_model
from edge_agent.runtime.clocks import VideoClock
from edge_agent.runtime.components import Components
from edge_agent.runtime.live import LiveRuntime
from edge_agent.service.dispatcher import EventDispatcher
from edge_agent.service.metrics import resident_bytes
from edge_agent.service.page import Page
from edge_agent.service.status import Status
from edge_agent.sources import figure, sample
from edge_agent.sources.clip import Clip

_TINY = Path(__file__).parent.parent / "tests/data/vispeak-tiny/checkpoint"
_FPS, _EMPTY_FPS = 10, 5
_EMPTY = np.full((figure.HEIGHT, figure.WIDTH, 3), 170, np.uint8)
_WARM_UP = 0.25  # of the run


class Monitor:
    """Counts events, and takes the process's size each time the scene has been empty a while."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._sizes: list[tuple[int, int, int]] = []
        self._state, self._owed = "", False
        self._visit: str | None = None
        self.awake_s = 0.0

    def __call__(self, event: Event) -> None:
        kind = event["type"]
        self.counts[f"{kind} {event.get('kind') or event.get('task') or event.get('part')}"] += 1
        self.counts["stops not obeyed"] += self._owed and kind not in ("reply", "interrupted")
        self._owed &= kind == "reply"
        if kind == "state":
            self.counts["visits"] += event.get("visit") not in (None, self._visit)
            self._visit = event.get("visit")
            self._state = event["state"]
        elif event.get("kind") == "stop_palm" and self._state == "speaking":
            self._owed = True
            self.counts["stops in mid-speech"] += 1

    def measure(self) -> None:
        files = len(os.listdir("/proc/self/fd"))
        self._sizes.append((resident_bytes(), len(os.listdir("/proc/self/task")), files))

    def verdict(self, visitors: int) -> int:
        warm = self._sizes[int(len(self._sizes) * _WARM_UP) :]
        few = max(1, len(warm) // 5)
        before, after = (
            [statistics.median(column) for column in zip(*sizes, strict=True)]
            for sizes in (warm[:few], warm[-few:])
        )
        print(*(f"{name}: {count}" for name, count in sorted(self.counts.items())), sep="\n")
        print(
            "MB:", *(round(size[0] / 1e6) for size in self._sizes[:: len(self._sizes) // 20 or 1])
        )
        lost = abs(visitors - self.counts["gesture stop_palm"]) + self.counts["stops not obeyed"]
        growth, mb = 100 * (after[0] / before[0] - 1), f"{before[0] / 1e6:.0f} MB at first"
        return judge(
            [
                Target("memory's growth, %", growth, at_most=5, beside=mb),
                Target("threads' growth", after[1] - before[1], at_most=0),
                Target("descriptors' growth", after[2] - before[2], at_most=0),
                Target(f"stops lost, of {visitors}", lost, at_most=0),
                Target("stops in mid-speech", self.counts["stops in mid-speech"], visitors / 2),
            ]
        )


def _browse(page: Page) -> None:
    """Fetch what the two views and a monitor would, and connect a client that never reads."""
    paths = ("view", "picture", "metrics", f"operator/view?token={page.access.operator_token}")
    for path in paths:
        with suppress(OSError), build_opener(ProxyHandler({})).open(page.url + path) as response:
            response.read()
    with socket.create_connection(("127.0.0.1", page.server.address[1])) as deaf:
        deaf.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")


def _visitor(folder: Path, *, waves: bool) -> list[Picture]:
    raised = ((0.3, 2.3, "wave"),) * waves + ((3.6, 5.0, "palm"),)
    pictures = [sample.draw(n / _FPS, raised).copy() for n in range(55)]
    # The tiny checkpoint takes red for a stop, and would not need the palm.
    for picture in pictures:
        picture[picture[..., 0] > 2 * picture[..., 1].astype(int)] = 110
    clip = write_clip(folder / "v.mp4", pictures, _FPS)
    return [frame.picture for frame in Clip(str(clip)).frames()]


def _spoil(owner: Any, name: str, times: int, result: Callable[[Any], Any]) -> None:
    """Pass the method's next `times` results through `result`."""
    real, left = getattr(owner, name), iter(range(times - 1))

    def spoiled(*arguments: Any) -> Any:
        if next(left, None) is None:
            delattr(owner, name)
        return result(real(*arguments))

    setattr(owner, name, spoiled)


def _no_memory(_: object) -> None:
    raise MemoryError


def _relink(link: Path, target: Path) -> None:
    """Point `link` at `target` in one step, or the log would make its folder again in between."""
    fresh = link.with_suffix(".new")
    fresh.symlink_to(target)
    fresh.replace(link)


def unpaced(
    folder: Path, hours: float, visitors: int, clips: Sequence[str], *, one_visit: bool
) -> int:
    """Run the live agent's own threads, with a clock that moves on as soon as they are done."""
    log, disk = folder / "log/events.jsonl", folder / "disk"
    disk.mkdir()
    _relink(log.parent, disk)
    keys = {
        "model": {"threads": 1},
        "page": {"port": 0},
        "service": {"state_dir": str(folder), "event_log": str(log), "event_log_mb": 0.2},
        "staff": {"command": "sleep 60", "events": ["interrupted"], "timeout_s": 0.1},
    }
    config, clock, status, monitor = Config.model_validate(keys), VideoClock(), Status(), Monitor()
    model = open_model(export(str(_TINY), folder / "bundle", "q4_k_m"), config.model)
    assert model.parts is not None
    footage, hum = _visitor(folder, waves=not one_visit), track(1 / _FPS, [])
    clock.advance(0)
    with ExitStack() as stack:
        stack.enter_context(closing(status.outbox)).configure(config)
        page = stack.enter_context(closing(Page(config.page, status)))
        dispatcher = EventDispatcher(
            config, "soak", clock.now, status, page, [("monitor", monitor)]
        )
        stack.callback(dispatcher.close)
        gate = stack.enter_context(closing(Gate(config.gate, status.stats.stages)))
        parts = (model, Components(), config, dispatcher.events, clock, status.stats)
        live = stack.enter_context(closing(LiveRuntime(*parts, gate=gate, resilient=True)))

        def show(picture: Picture, fps: float) -> None:
            clock.advance(clock.now() + 1 / fps)
            live.see(Frame(clock.now(), lambda: picture))
            live.step()
            while not live.quiet or live.agent.due <= clock.now():
                live.step(until=clock.now() + 0.001)
            monitor.awake_s += live.agent.awake / fps
            status.seen = live.seen

        for visitor in range(visitors):
            fault = visitor % 8
            if fault == 1:
                _spoil(model.parts.decoder, "evaluate", 2, _no_memory)
            elif fault == 2:
                _spoil(model.parts.graphs["vision"], "run", 1, lambda out: [out[0] * np.nan])
            elif fault == 3:  # the log's disk is away for this visit
                _relink(log.parent, folder / "away")
            for index, picture in enumerate(footage):
                if index == 28:
                    live.say("Please list some words.")
                live.hear(clock.now(), hum, hum)
                picture = picture[:, 60:-60] if fault == 4 else picture  # another resolution
                show(np.ascontiguousarray(picture[:, :: 1 if visitor % 3 else -1]), _FPS)
            _browse(page)
            if fault == 3:
                _relink(log.parent, disk)
            elif fault == 5 and not one_visit:  # the camera is away
                clock.advance(clock.now() + 30)
            if not (hours or one_visit):
                live.agent.end_visit()
            passing = Clip(clips[visitor // 8 % len(clips)]) if clips and fault == 6 else None
            while clock.now() < (visitor + 1) * hours * 3600 / visitors:
                show(_EMPTY, _EMPTY_FPS)
                if passing is not None and live.agent.state == "asleep":
                    for frame, _ in zip(passing.frames(), range(40), strict=False):
                        show(frame.picture, _FPS)
                    passing = None
            monitor.measure()
    print(f"Awake for {monitor.awake_s / 60:.1f} of {clock.now() / 60:.1f} minutes")
    return monitor.verdict(visitors)


def _voice_processes() -> Iterator[int]:
    for children in Path("/proc/self/task").glob("*/children"):
        with suppress(OSError):
            yield from map(int, children.read_text().split())


def realtime(folder: Path, minutes: float) -> int:
    period, present, fps = 75, 38, 15
    raised = ((0.5, 2.7, "wave"), (27, 29, "palm"), (33, 35.2, "wave"))
    asked = spoken(["What colour is my shirt?", "Describe what you see in detail."])
    pictures = chain(
        (sample.draw(index / fps, raised) for index in range(present * fps)),
        [_EMPTY] * ((period - present) * fps),
    )
    sound = track(period, zip((10, 19), asked, strict=True))
    clip = write_clip(folder / "visit.mp4", pictures, fps, sound, rate=RATE)
    kiosk = LiveKiosk(clip, {"service": {"event_log": str(folder / "events.jsonl")}})
    kiosk.speaker.played = type(kiosk.speaker.played)(maxlen=1)
    monitor, visitors = Monitor(), int(minutes * 60 / period)

    def between_visitors() -> None:
        for visitor in range(visitors):
            for moment in (50, period - 2):
                while kiosk.page is None or kiosk.clock.now() < visitor * period + moment:
                    time.sleep(0.5)
                if moment > 50:
                    monitor.measure()
                elif visitor % 4 == 1:
                    for child in _voice_processes():
                        os.kill(child, signal.SIGKILL)
                elif visitor % 4 == 2:
                    kiosk.system.plugged.clear()
                    time.sleep(5)
                    kiosk.system.plugged.append(kiosk.speaker)
                else:
                    _browse(kiosk.page)

    threading.Thread(target=between_visitors, daemon=True).start()
    kiosk.run(visitors * period, monitor)
    return monitor.verdict(visitors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=("unpaced", "realtime"))
    parser.add_argument("clips", nargs="*", metavar="CLIP")
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--visitors", type=int, default=200)
    parser.add_argument("--one-visit", action="store_true")
    parser.add_argument("--minutes", type=float, default=30)
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.kind == "realtime":
            return realtime(Path(folder), options.minutes)
        return unpaced(
            Path(folder),
            options.hours,
            options.visitors,
            options.clips,
            one_visit=options.one_visit,
        )


if __name__ == "__main__":
    sys.exit(main())
