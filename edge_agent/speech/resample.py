"""Changes the sample rate of mono audio."""

import av
import numpy as np

from edge_agent.arrays import Floats
from edge_agent.sources.converter import Converter


class Resampler:
    """Resamples one continuous stream, which may arrive in chunks of any size."""

    def __init__(self, source: int, target: int) -> None:
        self._source = source
        self._inner = Converter(target)

    def __call__(self, samples: Floats, *, last: bool = False) -> Floats:
        frames = []
        if len(samples):
            row = np.ascontiguousarray(samples, np.float32)[None]
            frame = av.AudioFrame.from_ndarray(row, format="flt", layout="mono")
            frame.sample_rate = self._source
            frames = self._inner(frame)
            frames += self._inner(None) if last else []
        return np.concatenate([np.zeros(0, np.float32), *(f.to_ndarray()[0] for f in frames)])


def resample(samples: Floats, source: int, target: int) -> Floats:
    return Resampler(source, target)(samples, last=True)
