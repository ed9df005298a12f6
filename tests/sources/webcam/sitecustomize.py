"""Stands in for V4L2 in the capture process. A device is a file that says how it behaves.

Like the real thing it refuses other back ends, takes only sizes that it has, gives BGR, and fails
once its node is gone.
"""

import json
import time
from pathlib import Path

import cv2
import numpy as np


class Webcam:
    def __init__(self, address, backend):
        self.node, self.asked, self.count = Path(address), {}, 0
        self.opened = backend == cv2.CAP_V4L2 and not self.behaviour().get("busy")
        self.name = self.behaviour()["name"]

    def behaviour(self):
        return json.loads(self.node.read_text())

    def isOpened(self):
        return self.opened

    def set(self, key, value):
        self.asked[key] = value

    def get(self, key):
        assert key == cv2.CAP_PROP_POS_MSEC
        stamps = self.now.get("stamps")
        return stamps[self.count % len(stamps)] if stamps else (time.monotonic() - 0.05) * 1000

    def read(self):
        try:
            self.now = self.behaviour()
        except FileNotFoundError:
            return False, None
        if self.now["name"] != self.name:  # another device has the number now
            return False, None
        time.sleep(3600 if self.now.get("blocks") else 1 / self.now.get("fps", 30))
        self.count += 1
        asked = [self.asked[key] for key in (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH)]
        picture = np.zeros((*self.now.get("size", asked), 3), np.uint8)
        picture[..., 2] = self.now.get("red", 200)
        picture[..., 0] = 0 if self.now.get("frozen") else self.count % 200
        picture[0, 0, 1] = 255
        return True, picture


cv2.VideoCapture = Webcam
