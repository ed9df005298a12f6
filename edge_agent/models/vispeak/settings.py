"""What a ViSpeak bundle records about its input, and how pictures and sound are prepared."""

from functools import cache

import numpy as np
from PIL import Image

from edge_agent.arrays import Array, Floats, Picture
from edge_agent.models.pixels import Colour, normalise
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.yaml_file import Section


def _mel(hertz: Array | float) -> Array:
    return np.asarray(1127 * np.log1p(np.asarray(hertz) / 700))


@cache
def _mel_filters(count: int, fft_size: int) -> Array:
    edges = np.linspace(_mel(20), _mel(SAMPLE_RATE / 2), count + 2)
    bins = _mel(np.arange(fft_size // 2) * SAMPLE_RATE / fft_size)[:, None]
    return np.asarray(np.maximum(0, 1 - np.abs(bins - edges[1:-1]) / (edges[1] - edges[0])))


class Settings(Section):
    """ViSpeak's picture and audio preprocessing, as recorded in the bundle's manifest."""

    image_size: int
    mean: Colour
    std: Colour
    pad_to_square: bool
    mel_bins: int
    frame_samples: int
    shift_samples: int
    dither: float
    pad_token: str

    @property
    def sound_frames(self) -> int:
        """The number of filterbank frames in one second of audio."""
        return (SAMPLE_RATE - self.frame_samples) // self.shift_samples + 1

    def crop(self, picture: Picture) -> Picture:
        """Return the centre square of `picture` at the encoder's size, padded first if so set.

        Pillow's bicubic filter is part of the model: OpenCV's differs.
        """
        image = Image.fromarray(picture)
        if self.pad_to_square:
            side = max(image.size)
            square = Image.new("RGB", (side, side), tuple(int(255 * value) for value in self.mean))
            square.paste(image, ((side - image.width) // 2, (side - image.height) // 2))
            image = square
        size = self.image_size
        width, height = (size * side // min(image.size) for side in image.size)
        left, top = (width - size) // 2, (height - size) // 2
        resized = image.resize((width, height), Image.Resampling.BICUBIC)
        return np.asarray(resized.crop((left, top, left + size, top + size)))

    def pixels(self, picture: Picture) -> Floats:
        """Return `picture` as the encoder's input: cropped and normalised."""
        return normalise(self.crop(picture), self.mean, self.std)

    def filterbank(self, second: Floats) -> Floats:
        """Return Kaldi's log-mel features for one second of audio."""
        windows = np.lib.stride_tricks.sliding_window_view(second, self.frame_samples)
        frames = windows[:: self.shift_samples].astype(np.float64) * 32768
        if self.dither:  # a fixed seed keeps replays repeatable
            frames += np.random.default_rng(0).normal(0, self.dither, frames.shape)
        frames -= frames.mean(axis=1, keepdims=True)
        frames -= 0.97 * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
        frames *= np.hanning(self.frame_samples) ** 0.85
        fft_size = 1 << (self.frame_samples - 1).bit_length()
        power = np.abs(np.fft.rfft(frames, fft_size)[:, :-1]) ** 2
        # Not a matrix product: that would wake BLAS's threads, which spin against the model's.
        energy = np.einsum("tf,fm->tm", power, _mel_filters(self.mel_bins, fft_size))
        return np.asarray(np.log(np.maximum(energy, np.finfo(np.float32).eps)), np.float32)
