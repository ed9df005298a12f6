"""Whether every alert arrives, with `run` killed and both of its channels failing at random.

python -m benchmarks.alerts [--alerts 200] [--seed 0]
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np

from benchmarks.common import Target, judge, write_clip
from benchmarks.receiver import Receiver
from edge_agent.messages import Event
from edge_agent.models.build import export

_TINY = Path(__file__).parent.parent / "tests/data/vispeak-tiny/checkpoint"
_FAILS = 0.4  # of calls
_COMMAND = f'read -r line; [ $((RANDOM % 100)) -ge {_FAILS * 100:.0f} ] && echo "$line" >>"$0"'
_LAST_RUN_S = 180
_OPEN = build_opener(ProxyHandler({})).open


def _lines(*paths: Path) -> list[Event]:
    texts = (path.read_text() for path in paths if path.exists())
    return [json.loads(line) for text in texts for line in text.split("\n")[:-1]]


def _lives(folder: Path) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """Start the kiosk again and again. Yield each process once it serves, with its address."""
    for life in range(sys.maxsize):
        log = folder / f"events-{life}.jsonl"
        command = [sys.executable, "-m", "edge_agent", "run", "--mute", "--port", "0"]
        command += ["--config", str(folder / "config.yaml"), "--events", str(log)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            try:
                while not any(event["type"] == "state" for event in _lines(log)):
                    if run.poll() is not None:
                        sys.exit(f"edge-agent run ended with status {run.returncode}")
                    time.sleep(0.05)
                yield run, _lines(log)[0]["page"]
            finally:
                run.kill()


def _channel(name: str, raised: list[Event], taken: list[Event]) -> list[Target]:
    ids = defaultdict(set)
    for event in taken:
        ids[event["at"], event["t"]].add(event["id"])
    lost = {event["id"] for event in raised} - {event["id"] for event in taken}
    beside = f"{len(raised)} raised; {len(taken)} taken, of which {len(taken) - len(ids)} repeats"
    return [
        Target(f"alerts that the {name} never got", len(lost), at_most=0, beside=beside),
        Target("repeats with another id", sum(len(each) - 1 for each in ids.values()), at_most=0),
    ]


def rehearse(folder: Path, count: int, seed: int) -> list[Target]:
    chance, told, kills = random.Random(seed), folder / "told", 0
    clip = write_clip(folder / "still.mp4", [np.zeros((64, 64, 3), np.uint8)] * 10, 5)
    bundle = export(str(_TINY), folder / "bundle", "q4_k_m")

    def raised() -> list[Event]:
        return [e for e in _lines(*folder.glob("events-*")) if e["type"] == "alert"]

    with Receiver() as desk:
        desk.status = lambda: chance.choice([500, None]) if chance.random() < _FAILS else 200
        config = {
            "model": {"bundle": str(bundle.folder), "threads": 1},
            "camera": {"source": str(clip)},
            "staff": {"webhook": desk.url, "command": ["bash", "-c", _COMMAND, str(told)]},
            "service": {"state_dir": "state"},
        }
        (folder / "config.yaml").write_text(json.dumps(config))
        for _, page in _lives(folder):
            if len(raised()) >= count:
                deadline = time.monotonic() + _LAST_RUN_S
                while time.monotonic() < deadline and any(
                    _channel("", raised(), taken)[0].value for taken in (desk.taken, _lines(told))
                ):
                    time.sleep(0.2)
                break
            for _ in range(chance.randint(3, 10)):
                time.sleep(chance.uniform(0, 0.1))
                with suppress(OSError):
                    _OPEN(f"{page}say", b'{"text": "Help me"}').close()
            time.sleep(chance.choice([0, 0.005, 0.02, 0.6]))
            kills += 1
    print(f"The process was killed {kills} times, and {_FAILS:.0%} of calls failed")
    return _channel("webhook", raised(), desk.taken) + _channel("command", raised(), _lines(told))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alerts", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return judge(rehearse(Path(folder), options.alerts, options.seed))


if __name__ == "__main__":
    sys.exit(main())
