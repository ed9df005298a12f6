"""A visit, its turns and its open question. It is held in RAM, and deleted whole when it ends."""

import uuid
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Literal

from edge_agent.agent.language import Language
from edge_agent.messages import Frame, Reading

_TURNS_KEPT = 400

Expected = Literal["yes_no", "number", "choice", "anything"]


def new_id() -> str:
    """Return an id that no other visit or alert has, on any kiosk."""
    return uuid.uuid4().hex


@dataclass(frozen=True)
class Answer:
    """Fixed words for a visitor, with all that is needed to say them later, or again."""

    text: str
    basis: str
    language: str = ""  # its code, or "" for the kiosk's own
    fact: int | None = None  # that a follow-up would be about
    open: bool | None = None  # if the visitor asked whether something is
    asks: "Question | None" = None


@dataclass(frozen=True)
class Option:
    """One of the things that a question offers, and what choosing it gives."""

    label: str
    answer: Answer


@dataclass(frozen=True)
class Question:
    """A question that the kiosk has asked, and which is open until `deadline`."""

    text: str
    expects: Expected
    asked_by: str  # a responder's name
    deadline: float
    alarming: str | None = None  # of a warning's question: the answer that calls staff
    options: tuple[Option, ...] = ()


@dataclass(frozen=True)
class Turn:
    """What the visitor said, typed or gestured, or as much of a reply as was spoken."""

    t: float  # a reply has the time of the turn that it answers
    role: Literal["visitor", "kiosk"]
    text: str = ""
    gesture: str | None = None
    answer: str | None = None  # "yes", "no" or digits, if the turn can be read as that
    began: float = float("inf")  # when the speech or the gesture started
    frames: tuple[Frame, ...] = ()  # that show the gesture
    since: float = float("inf")  # any frame from then on would do as well
    pointed_at: Frame | None = None  # the region ahead of a finger, if one was pointing
    reading: Reading | None = None  # of the words, if the sentence encoder is loaded
    overheard: bool = False  # the words were not said to the kiosk
    responder: str = ""  # of a reply
    in_reply_to: str = ""  # the visitor's words


@dataclass(eq=False)
class Visit:
    """One person's time at the kiosk, begun by a wave, speech or text."""

    began: float
    language: Language
    id: str = field(default_factory=new_id)
    person_id: int | None = None  # the gate's, once it has seen them
    last_active: float = 0.0
    last_seen: float = 0.0
    returned_at: float = -float("inf")  # when somebody last came into an empty view
    transcript: deque[Turn] = field(default_factory=lambda: deque(maxlen=_TURNS_KEPT))
    pending: Question | None = None
    early_answer: Turn | None = None  # a gesture made as a reply was ending
    last_answer: Answer | None = None
    last_fact: int | None = None

    def record(self, turn: Turn) -> None:
        """Add `turn` to the transcript, without its pictures and vectors."""
        self.transcript.append(replace(turn, frames=(), pointed_at=None, reading=None))

    def open_question(self, now: float) -> Question | None:
        return self.pending if self.pending and now <= self.pending.deadline else None

    @property
    def exchanges(self) -> list[Turn]:
        """The replies to the visitor's words, oldest first."""
        return [turn for turn in self.transcript if turn.in_reply_to]
