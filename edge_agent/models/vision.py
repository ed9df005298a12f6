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
    tokens: Floats  # the very same array for as long as nothing is run again
    ms: dict[str, float]
    share: float  # of the patches, that were run for this frame
    drift: float  # the sum of those shares since the last whole encoding

    @property
    def rough(self) -> bool:
        """Whether some patches are from earlier frames."""
        return self.drift > 0


class Vision:
    """With model.reuse_patches it runs the patches that changed; else whole frames that did."""

    def __init__(
        self, parts: Parts, tile: Callable[[Picture], Picture], mean: Colour, std: Colour
    ) -> None:
        """`tile` makes the square that the encoder sees."""
        self._tile, self._mean, self._std = tile, mean, std
        self._runner, self._skips = parts.graph("vision"), parts.config.skip_unchanged
        self._guard, self._scene = StuckEncoderCheck(), SceneCheck()
        self._patches = None
        if isinstance(self._runner, PatchRunner):
            self._patches = self._runner, PatchPlanner(self._runner.layout)
        self.forget()

    def forget(self) -> None:
        self._last: tuple[Picture, Encoded] | None = None
        self._scene.forget()
        if self._patches is not None:
            self._patches[1].forget()

    def __call__(
        self, picture: Picture, *, exact: bool = False, between: Pause = no_pause
    ) -> Encoded:
        """`between` is called between stages, or after an encoder that has none."""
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
