"""Records the public surface of whichever edge-agent is run. As a program, that of the release."""

import json
import re
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks import release
from tests.service.running import Running
from tests.support import ROOT, TINY, command, tiny_picture, write_clip, write_smolvlm

RELEASED = ROOT / "tests/data/released"
TOKEN = "an-operators-token"
ROUTES = ("/", "/healthz", "/metrics", "/operator", f"/operator?token={TOKEN}", "/say", "/none")
BODIES = ('{"text": "What color is the shape?"}', "{}", json.dumps({"text": "a" * 1001}))
FLAGS = """
import json
from edge_agent.cli.main import _parser
commands = _parser()._subparsers._group_actions[0].choices
print(json.dumps({name: sorted(each._option_string_actions) for name, each in commands.items()}))
"""
DUMP = """
import yaml
from edge_agent.config import Config
print(yaml.safe_dump(Config().model_dump(mode="json")))
"""


def python(tree, program):
    return subprocess.check_output([sys.executable, "-c", program], cwd=tree, text=True)


def shapes(events):
    """Each type of event, with its keys and their types."""
    found = set()
    for event in events:
        kind = f"{event['type']} {event['task']}" if event["type"] == "reply" else event["type"]
        for key, value in event.items():
            found.add(f"{kind}: {key} {type(value).__name__.replace('int', 'float')}")
    return sorted(found)


def surface(tree, bundles, folder):
    """What an operator's scripts would meet, with a watch that fires on any frame that moves."""
    swaying = [np.roll(tiny_picture("green", 3), 6 * (n % 2), axis=1) for n in range(10)]
    clip, told = write_clip(folder / "clip.mp4", swaying), folder / "told"
    config = {
        "watches": {
            "fall": {"threshold": 0.0001, "hold_s": 0},
            "spill": {"question": "Is there a spill?", "threshold": 0.9999},
        },
        "staff": {"command": ["tee", "-a", str(told)]},
        "page": {"operator_token": TOKEN},
        "model": {"max_reply_tokens": 4},
    }
    (folder / "c.yaml").write_text(json.dumps(config))
    options = ("--config", folder / "c.yaml", "--model", bundles / "smolvlm", "--source", clip)
    with closing(Running(folder, *options, tree=tree)) as kiosk:
        kiosk.ready().until(lambda: kiosk.events("reply") and told.exists() and told.read_text())
        routes = {path: kiosk.get(path)[0] for path in ROUTES}
        kiosk.get("/say", '{"text": "Stop"}')
        routes |= {body[:20]: kiosk.get("/say", body)[0] for body in BODIES}
        kiosk.until(lambda: ("answer",) in kiosk.events("reply", "task"))
        health, metrics = json.loads(kiosk.get("/healthz")[1]), kiosk.get("/metrics")[1].decode()
    said = ("--say", "1.5:Please list some words.", "--say", "5.5:What color is the shape?")
    replay = ("replay", TINY / "clips/red.mp4", "--no-gate", "--model", bundles / "vispeak", *said)
    played = subprocess.run(
        command(*replay, "--events", "-"), cwd=tree, capture_output=True, check=True
    )
    replayed = list(map(json.loads, played.stdout.splitlines()))
    logged = map(json.loads, (folder / "events.jsonl").read_text().splitlines())
    return {
        "flags": [
            f"{name} {flag}"
            for name, flags in json.loads(python(tree, FLAGS)).items()
            for flag in flags
        ],
        "routes": [f"{route} {status}" for route, status in routes.items()],
        "health": shapes([{"type": "healthz", **health}]),
        "metrics": sorted({*re.findall(r"# TYPE .*|\w+\{\w+", metrics)}),
        "events": shapes([*logged, *replayed]),
        "replies": [
            f"{e['t']} {e['task']} {e['by']} {e['text'][:13]}" for e in replayed if "by" in e
        ],
        "staff": shapes(map(json.loads, told.read_text().splitlines())),
    }


def main():
    with release.unpacked() as tree, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        checkpoints = {"smolvlm": write_smolvlm(folder / "tiny"), "vispeak": TINY / "checkpoint"}
        with tarfile.open(RELEASED / "bundles.tar.xz", "w:xz") as archive:
            for name, checkpoint in checkpoints.items():
                subprocess.run(
                    command("export", checkpoint, "--out", folder / name), cwd=tree, check=True
                )
                archive.add(folder / name, name)
        (RELEASED / "config.yaml").write_text(python(tree, DUMP).strip() + "\n")
        (RELEASED / "surface.json").write_text(
            json.dumps(surface(tree, folder, folder), indent=1) + "\n"
        )


if __name__ == "__main__":
    main()
