"""The agent's requests to the model, and their results. Both are passed asynchronously."""

from dataclasses import dataclass

from edge_agent.agent.observation import Observation
from edge_agent.arrays import Floats
from edge_agent.messages import Frame, ModelOutput


@dataclass(frozen=True)
class AddFrame:
    """Put a frame into the conversation, for the reply that follows."""

    frame: Frame
    # In real time, an encoded frame from this time on may be used instead.
    since: float = float("inf")


@dataclass(frozen=True)
class RecallFrames:
    """Put earlier frames of the visit into the conversation, for the question that follows."""

    around: float | None = None  # the time that the question refers to, if any


@dataclass(frozen=True)
class Prepare:
    """Encode a frame in the background, for a wave or a question that has only just begun."""

    frame: Frame


@dataclass(frozen=True)
class Observe:
    """In the background, have the observer score a frame."""

    frame: Frame


@dataclass(frozen=True)
class AddAudio:
    """Give one second of audio to a model that takes audio."""

    second: Floats


@dataclass(frozen=True)
class Ask:
    """Start a reply to a visitor's words."""

    text: str


@dataclass(frozen=True)
class React:
    """Start a reply to the last frames, from fixed `opening` words."""

    instruction: str
    opening: str = ""
    aside: bool = False  # whether it is removed from the conversation afterwards


@dataclass(frozen=True)
class AddTurn:
    """Put a question and its answer into the conversation, without generating anything."""

    question: str
    answer: str


@dataclass(frozen=True)
class SetPersona:
    """Keep the site's persona in the conversation until it is cleared."""

    text: str


@dataclass(frozen=True)
class TruncateReply:
    """Cut the last reply in the conversation down to what was `said` aloud."""

    said: str


@dataclass(frozen=True)
class Generate:
    """Generate about `characters` more characters of the open reply."""

    characters: float


@dataclass(frozen=True)
class Stop:
    """Close the open reply where it is."""


@dataclass(frozen=True)
class ClearContext:
    """Clear the conversation from the model's context."""

    keep_scene: bool = False  # whether to keep the encoding of the latest frame


Input = AddFrame | RecallFrames | AddAudio | AddTurn | SetPersona
Work = Input | Prepare | Observe | Ask | React | TruncateReply | Generate | Stop | ClearContext


@dataclass(frozen=True)
class Request:
    """A piece of work for the model, stamped with its time and epoch."""

    work: Work
    t: float  # the time of the input that caused it
    epoch: int  # rises each time the agent cancels a reply, so that stale tokens can be recognised


@dataclass(frozen=True)
class Done:
    """A Generate request has finished."""


@dataclass(frozen=True)
class Refused:
    """The model cannot take this request, such as a text that is too long. Its cache is intact."""

    message: str


@dataclass(frozen=True)
class Failed:
    """The model failed, and its cache has been cleared."""

    message: str


@dataclass(frozen=True)
class Result:
    """One outcome of a request, and the time at which it was ready."""

    what: ModelOutput | Observation | Done | Refused | Failed
    request: Request
    at: float  # by Clock.measured
