"""Makes the manual's pictures of the two views, from `run` on the drawn sample.

python -m benchmarks.screenshot FOLDER
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from benchmarks.visits import write_visit

_TOKEN = "only-for-the-screenshot"
_CONFIG = f"page: {{operator_token: {_TOKEN}}}\nagent: {{hello_s: 600}}"


def main(out: Path) -> None:
    expect.set_options(timeout=120_000)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        waves = [(start, start + 3.0, "wave") for start in (3.0, 9.0)]
        write_visit(Path(folder, "sample.mp4"), 12, waves)
        Path(folder, "config.yaml").write_text(_CONFIG)
        flags = "run --source sample.mp4 --config config.yaml --mute --port 0 --events -"
        command = [sys.executable, "-m", "edge_agent", *flags.split()]
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=folder) as kiosk:
            assert kiosk.stdout is not None
            events = map(json.loads, kiosk.stdout)
            try:
                url = next(events)["page"]
                tab.goto(url)
                expect(tab.locator("#mirror")).to_have_attribute("width", "640")
                tab.screenshot(path=out / "asleep.png")
                next(event for event in events if event["type"] == "reply")
                tab.fill("#text", "What colour is my shirt, and what is behind me?")
                tab.keyboard.press("Enter")
                reply = next(event for event in events if event["type"] == "reply")
                expect(tab.locator("#caption")).to_have_text(reply["text"])
                next(event for event in events if event["type"] == "gesture")
                tab.screenshot(path=out / "visitor.png")
                tab.goto(f"{url}operator?token={_TOKEN}")
                for _ in range(3):
                    next(event for event in events if event["type"] == "gesture")
                tab.screenshot(path=out / "operator.png", full_page=True)
            finally:
                kiosk.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
