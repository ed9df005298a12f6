"""The last step of preparing a picture for any vision encoder."""

import numpy as np

from edge_agent.arrays import Floats, Picture

Colour = tuple[float, float, float]


def normalise(picture: Picture, mean: Colour, std: Colour) -> Floats:
    """Return `picture` as float32 of 1 x 3 x height x width, normalised by `mean` and `std`."""
    pixels = picture.transpose(2, 0, 1).astype(np.float32, order="C")
    for plane, centre, spread in zip(pixels, mean, std, strict=True):
        plane *= 1 / (255 * spread)
        plane -= centre / spread
    return pixels[None]
