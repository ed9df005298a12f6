"""What the agent needs of a model, whatever its family.

Input keeps arriving while a reply is being written, so any call may carry the reply on, end it
or start another. Each returns an iterator of what happened, which the caller runs to its end.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from edge_agent.arrays import Floats, Picture
from edge_agent.messages import ModelOutput

SAMPLE_RATE = 16_000

Watches = Sequence[tuple[str, str]]  # names, each with a yes/no question about the frame
# Called between the stages of a frame. It may use the stream for anything but a frame or `forget`,
# and may raise to give the frame up.
Pause = Callable[[], None]


def no_pause() -> None:
    pass


@dataclass(frozen=True)
class Head:
    """A trained head, which fires when its last few scores add up to the threshold."""

    name: str  # of its score
    window: int  # how many scores are added up
    threshold: float


class Stream(Protocol):
    hears: bool  # whether `hear` is of any use
    crops: bool  # whether it sees only the centre square of a picture
    own_head: Head | None  # a trained head, which takes the place of all watches

    def see(
        self,
        picture: Picture,
        *,
        cue: bool = False,
        watches: Watches = (),
        exact: bool = False,
        between: Pause = no_pause,
    ) -> Iterator[ModelOutput]:
        """Take in a frame, and give its scores.

        A `cue` frame belongs to the `react` that follows, and starts no reply by itself. A model
        with no trained head scores the `watches` in its place: apart from the conversation, unless
        the frame is a cue. `exact` reuses nothing of earlier frames.
        """

    def prepare(self, picture: Picture, between: Pause = no_pause) -> None:
        """Do ahead of time what a question or a reaction about this frame would wait for."""

    def hear(self, second: Floats) -> Iterator[ModelOutput]:
        """Take in one second of mono sound, which followed the last frame."""

    def ask(self, text: str) -> Iterator[ModelOutput]:
        """Start a reply to a visitor's words. No reply may be open."""

    def react(
        self, instruction: str, opening: str = "", aside: bool = False
    ) -> Iterator[ModelOutput]:
        """Start a reply to the last frames, whose first words are `opening`.

        An `aside` is not remembered: having said that somebody fell, a model goes on seeing a fall.
        A model that was trained to react uses none of the arguments.
        """

    def write(self) -> Iterator[ModelOutput]:
        """Carry the open reply on by a token. With none open, nothing happens."""

    def stop(self) -> None:
        """Close the open reply, if any, where it is."""

    def unsay(self, said: str) -> None:
        """Cut the last reply down to what was `said` aloud. No reply may be open."""

    def told(self, question: str, answer: str) -> None:
        """Remember a turn that was answered without the model. No reply may be open."""

    def set_persona(self, text: str) -> None:
        """Keep `text` in the conversation until `forget`, whatever else is evicted."""

    def forget(self, *, keep_scene: bool = False) -> None:
        """Forget the visitor. An event that is still going on draws no second reply.

        `keep_scene` keeps the encoding of the latest frame, so that the next one is quick.
        """

    def reset(self) -> None:
        """Return to the state of a new stream, for another source."""
