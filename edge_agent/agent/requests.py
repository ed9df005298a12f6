"""What the agent asks of the model, and what comes back. Neither waits for the other."""

from dataclasses import dataclass

from edge_agent.agent.observation import Observation
from edge_agent.arrays import Floats
from edge_agent.messages import Frame, ModelOutput


@dataclass(frozen=True)
class AddFrame:
    """Put a frame into the conversation, for the reply that follows."""

    frame: Frame
    since: float = float("inf")  # in real time, one from then on that is encoded may stand in


@dataclass(frozen=True)
class RecallFrames:
    """Put earlier frames of the visit into the conversation, for the question that follows."""

    around: float | None = None  # the time that is meant, if one is


@dataclass(frozen=True)
class Prepare:
    """In the background, get a frame ready for a wave or a question that has only begun."""

    frame: Frame


@dataclass(frozen=True)
class Observe:
    """In the background, have the observer score a frame."""

    frame: Frame


@dataclass(frozen=True)
class AddAudio:
    """Give a second of sound to a model that hears."""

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
    aside: bool = False  # the conversation forgets it afterwards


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
    """Write about so many more characters of the open reply."""

    characters: float


@dataclass(frozen=True)
class Stop:
    """Close the open reply where it is."""


@dataclass(frozen=True)
class ClearContext:
    """Forget the conversation."""

    keep_scene: bool = False  # the encoding of the latest frame


Input = AddFrame | RecallFrames | AddAudio | AddTurn | SetPersona
Work = Input | Prepare | Observe | Ask | React | TruncateReply | Generate | Stop | ClearContext


@dataclass(frozen=True)
class Request:
    work: Work
    t: float  # of the input behind it
    epoch: int  # rises each time the agent gives a reply up, so that late words can be told apart


@dataclass(frozen=True)
class Done:
    """A Generate has been served."""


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
    what: ModelOutput | Observation | Done | Refused | Failed
    request: Request
    at: float  # by Clock.measured
