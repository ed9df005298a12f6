"""Turns frames into vision tokens, reusing what it can of the frames before."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from edge_agent.arrays import Floats, Picture
from edge_agent.backends.patches import PatchRunner
from edge_agent.models.parts import Parts
from edge_agent.models.patch_planner import PatchPlanner
from edge_agent.models.pixels import Colour, normalise
from edge_agent.models.stream import Pause, no_pause
from edge_agent.models.stuck_encoder import StuckEncoderCheck
from edge_agent.models.unchanged import SceneCheck
from edge_agent.timing import Stopwatch

_NO_TIME = {"preprocess": 0.0, "encoder": 0.0}  # every frame reports every stage


@dataclass(frozen=True)
class Encoded:
    """A frame's vision tokens, with the time taken and how much of it was encoded afresh."""

    tokens: Floats  # the same array object until some patch is re-encoded
    ms: dict[str, float]
    share: float  # the fraction of the patches that were encoded for this frame
    drift: float  # the sum of those shares since the last whole encoding

    @property
    def rough(self) -> bool:
        """Whether the tokens are approximate, because some patches come from earlier frames."""
        return self.drift > 0


class Vision:
    """The vision encoder, with preprocessing and reuse of earlier frames.

    With model.reuse_patches it re-encodes only changed patches; otherwise, whole changed frames.
    """

    def __init__(
        self, parts: Parts, tile: Callable[[Picture], Picture], mean: Colour, std: Colour
    ) -> None:
        """Load the encoder. `tile` turns a frame into the square picture that the encoder takes."""
        self._tile, self._mean, self._std = tile, mean, std
        self._runner, self._skips = parts.graph("vision"), parts.config.skip_unchanged
        self._guard, self._scene = StuckEncoderCheck(), SceneCheck()
        self._patches = None
        if isinstance(self._runner, PatchRunner):
            self._patches = self._runner, PatchPlanner(self._runner.layout)
        self.forget()

    def forget(self) -> None:
        """Discard what is cached of earlier frames, so that the next one is encoded whole."""
        self._last: tuple[Picture, Encoded] | None = None
        self._scene.forget()
        if self._patches is not None:
            self._patches[1].forget()

    def __call__(
        self, picture: Picture, *, exact: bool = False, between: Pause = no_pause
    ) -> Encoded:
        """Encode `picture`, reusing nothing of earlier frames if `exact`.

        `between` is called between a patchwise encoder's stages, or after any other encoder.
        """
        time, last = Stopwatch(), self._last
        time.restart(_NO_TIME)
        whole = exact or not self._skips or last is None or last[0].shape != picture.shape

        def pause() -> None:
            with time.excluding("encoder"):
                between()

        found = None
        if whole or last is None or last[0] is not picture:
            encode = self._some_patches if self._patches else self._all_patches
            found = encode(picture, whole, time, pause)
        if found is None:
            assert last is not None
            encoded = replace(last[1], ms=time.take(), share=0.0)
        else:
            tokens, share = found
            drift = last[1].drift + share if last and share < 1 else 0.0
            encoded = Encoded(tokens, time.take(), share, drift)
        self._last = picture, encoded
        if self._patches is None:
            between()
        return encoded

    def _all_patches(
        self, picture: Picture, whole: bool, time: Stopwatch, _: Pause
    ) -> tuple[Floats, float] | None:
        with time("preprocess"):
            if self._skips and not self._scene.changed(picture) and not whole:
                return None
            pixels = normalise(self._tile(picture), self._mean, self._std)
        self._last = None  # should the encoder fail, the next frame must not be skipped
        with time("encoder"):
            return self._guard(pixels, self._runner(pixels)), 1.0

    def _some_patches(
        self, picture: Picture, whole: bool, time: Stopwatch, pause: Pause
    ) -> tuple[Floats, float] | None:
        assert self._patches is not None
        runner, planner = self._patches
        with time("preprocess"):
            tile = self._tile(picture)
            if not len(patches := planner.plan(tile, whole=whole)):
                return None
            pixels = normalise(tile, self._mean, self._std)
        with time("encoder"):
            tokens, salience = runner.update(pixels, patches, pause)
            self._guard(pixels, runner.finite(tokens))
        planner.done(salience)
        return tokens, len(patches) / runner.layout.patches
