"""What a SmolVLM bundle records about its input, and the tokens of its chat format."""

import numpy as np
from PIL import Image

from edge_agent.arrays import Floats, Picture
from edge_agent.models.pixels import Colour, normalise
from edge_agent.models.text import Vocabulary
from edge_agent.yaml_file import Section


class Settings(Section):
    """SmolVLM's picture preprocessing, as recorded in the bundle's manifest."""

    image_size: int
    mean: Colour
    std: Colour

    def tile(self, picture: Picture) -> Picture:
        """Stretch the whole frame to one square tile, as the model saw video in training."""
        size = (self.image_size, self.image_size)
        # `reducing_gap` only matters for large frames, which are first shrunk by a whole factor.
        tile = Image.fromarray(picture).resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
        return np.asarray(tile)

    def pixels(self, picture: Picture) -> Floats:
        """Return `picture` as the encoder's input: tiled and normalised."""
        return normalise(self.tile(picture), self.mean, self.std)


class Template:
    """The token ids of the fixed parts of SmolVLM's chat template."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        token, text = vocabulary.token, vocabulary.trusted
        fence = token("<fake_token_around_image>")
        self.start = [token("<|im_start|>")]
        self.end = token("<end_of_utterance>")
        self.user = text("User:")
        self.before_frame = [fence, token("<global-img>")]
        self.after_frame = [fence]
        self.after_question = [self.end, *text("\nAssistant:")]
        self.quote = text(' "')
        self.after_reply = [self.end, *text("\n")]
        self.yes, self.no = token(" Yes"), token(" No")
