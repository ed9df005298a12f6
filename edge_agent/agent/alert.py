"""Something that staff should know of. It holds no picture, and none of a visitor's words."""

from dataclasses import dataclass, field
from typing import Literal

from edge_agent.agent.visit import new_id

EMERGENCY = "emergency"  # a visitor has called for help
STAFF = "staff"  # a visitor wants a human
PROACTIVE = "proactive"  # ViSpeak's head has fired, and no gesture explains it

Delivery = Literal["delivered", "unreached", "acknowledged"]


@dataclass(frozen=True)
class Alert:
    kind: str  # a watch's name, or one of the three above
    t: float  # of the input that set it off
    text: str  # fixed words for staff
    score: float | None = None
    sudden: bool | None = None  # of a fall: whether it was seen to happen
    id: str = field(default_factory=new_id)


@dataclass(frozen=True)
class AlertUpdate:
    """News of an alert's delivery. The alert may be from before a restart."""

    id: str
    kind: str
    visit_id: str | None
    delivery: Delivery
    age_s: float
