"""Pictures and sounds made from a seed, for calibrating when there is no footage."""

import cv2
import numpy as np

from edge_agent.arrays import Floats, Picture


def picture(seed: int, width: int = 640, height: int = 480) -> Picture:
    """Draw overlapping shapes of every size, whose statistics are close to a photograph's."""
    random = np.random.default_rng(seed)
    canvas = np.full((height, width, 3), random.uniform(40, 220), np.float32)
    colourfulness = random.uniform(10, 70)
    for radius in np.sort(4 / random.uniform(0.012, 1, random.integers(10, 500)))[::-1]:
        colour = (random.uniform(10, 245) + random.normal(0, colourfulness, 3)).tolist()
        x, y, a, b = (int(v) for v in random.random(4) * (width, height, radius, radius) + 1)
        shape = random.integers(4)
        if shape == 0:
            cv2.rectangle(canvas, (x - a, y - b), (x + a, y + b), colour, -1)
        elif shape == 1:
            cv2.line(canvas, (x - 2 * a, y - b), (x + 2 * a, y + b), colour, 2)
        else:
            cv2.ellipse(canvas, (x, y), (a, b), random.uniform(0, 180), 0, 360, colour, -1)
    light = cv2.resize(random.uniform(0.6, 1.2, (4, 4)), (width, height))[..., None]
    blurred = cv2.GaussianBlur(canvas, (0, 0), random.uniform(0.5, 1.8))
    grain = random.normal(0, random.uniform(0, 4), canvas.shape)
    return np.asarray(np.clip(blurred * light + grain, 0, 255), np.uint8)


def sound(seed: int, samples: int, rate: int) -> Floats:
    """Generate speech-like sound: gliding harmonics in syllables, over noise.

    Every fourth seed gives only the noise, which is nearly silent.
    """
    random = np.random.default_rng(seed)
    t = np.arange(samples) / rate
    pitch = random.uniform(90, 500) * (1 + 0.2 * np.sin(2 * np.pi * random.uniform(0.5, 3) * t))
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    voice = sum(random.random() / k * np.sin(k * phase) for k in range(1, random.integers(2, 14)))
    syllables = np.maximum(np.sin(2 * np.pi * (random.uniform(1, 5) * t + random.random())), 0)
    loudness = 0 if seed % 4 == 3 else 10 ** random.uniform(-2, -0.5)
    noise = random.normal(0, 10 ** random.uniform(-4.5, -2), samples)
    return np.asarray(loudness * voice * syllables + noise, np.float32)
