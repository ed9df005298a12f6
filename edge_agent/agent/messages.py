"""What the agent asks of the model, and what comes back. Neither waits for the other."""

from dataclasses import dataclass

from edge_agent.arrays import Floats
from edge_agent.models.stream import Happening, Watches
from edge_agent.sources.source import Frame


@dataclass(frozen=True)
class Show:
    frame: Frame
    cue: bool = False
    watches: Watches = ()


@dataclass(frozen=True)
class Play:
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
class Tell:
    question: str
    answer: str


@dataclass(frozen=True)
class Unsay:
    said: str


@dataclass(frozen=True)
class Write:
    characters: float


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Forget:
    pass


Work = Show | Play | Ask | React | Tell | Unsay | Write | Stop | Forget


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
    what: Happening | Done | Refused | Failed
    request: Request
    at: float  # by Clock.measured
