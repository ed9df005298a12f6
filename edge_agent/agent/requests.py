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
class Prepare:
    """In the background, get a frame ready for a wave or a question that has only begun."""

    frame: Frame


@dataclass(frozen=True)
class Observe:
    """In the background, have the observer score a frame."""

    frame: Frame


@dataclass(frozen=True)
class AddAudio:
    second: Floats


@dataclass(frozen=True)
class Ask:
    text: str


@dataclass(frozen=True)
class React:
    instruction: str
    opening: str = ""
    aside: bool = False


@dataclass(frozen=True)
class AddTurn:
    question: str
    answer: str


@dataclass(frozen=True)
class TruncateReply:
    said: str


@dataclass(frozen=True)
class Generate:
    characters: float


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class ClearContext:
    keep_scene: bool = False  # the encoding of the latest frame


Work = (
    AddFrame
    | Prepare
    | Observe
    | AddAudio
    | Ask
    | React
    | AddTurn
    | TruncateReply
    | Generate
    | Stop
    | ClearContext
)


@dataclass(frozen=True)
class Request:
    work: Work
    t: float  # of the input behind it
    epoch: int  # rises each time the agent gives a reply up, so that late words can be told apart


@dataclass(frozen=True)
class Done:
    """A Write has been served."""


@dataclass(frozen=True)
class Refused:
    message: str


@dataclass(frozen=True)
class Failed:
    """The model failed, has forgotten the visit, and is being tried again."""

    message: str


@dataclass(frozen=True)
class Result:
    what: ModelOutput | Observation | Done | Refused | Failed
    request: Request
    at: float  # by Clock.measured
