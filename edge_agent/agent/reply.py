"""A reply, and the interface of those who make one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from edge_agent.agent.alert import Alert
from edge_agent.agent.requests import AddFrame, Ask, React, RecallFrames
from edge_agent.agent.visit import Answer, Question, Turn, Visit

Author = Literal["script", "model"]


@dataclass
class Part:
    """A stretch of a reply's text, and who wrote it."""

    text: str
    by: Author


@dataclass(eq=False)
class Reply:
    """Something for the kiosk to say: a `script`, then the model's words for a `prompt`."""

    task: str  # as docs/events.md lists them
    t: float  # of the input that set it off
    responder: str
    basis: str
    script: str = ""  # said at once
    prompt: Ask | React | None = None
    frames: tuple[AddFrame | RecallFrames, ...] = ()  # shown to the model before the prompt
    opens_early: bool = False  # the prompt's opening is said without waiting for the model
    closing: str = ""  # said after the model's words
    fallback: str = ""  # said if the model has none
    ends_visit: bool = False
    watch: str | None = None  # that set it off
    alert: Alert | None = None  # that it speaks of; a responder's is raised at once
    updates: str | None = None  # the id of the alert whose delivery it reports
    language: str = ""  # of its fixed words, or "" for the kiosk's own
    asks: Question | None = None  # open from the reply's first word
    fact: int | None = None
    open: bool | None = None
    # Slow work that may find a better answer. This reply is said only if that raises an error.
    second_opinion: Callable[[], Answer] | None = None

    # The agent fills in the rest.
    turn: Turn | None = None  # that it answers
    visit_id: str | None = None
    parts: list[Part] = field(default_factory=list)  # grows as tokens arrive
    opener: str = ""  # the fixed words that were said before the model's first token
    unreported: int = 0  # characters of an opener that the model's words do not carry on from
    generated: str = ""  # all that the model has given, with any opening that it was handed
    latency_ms: float | None = None  # to the first token, or to the words of a script alone
    written: bool = False
    retracted_to: int | None = None  # where the text was rewritten, until the streamer has seen it

    @classmethod
    def giving(cls, answer: Answer, turn: Turn, responder: str) -> "Reply":
        """Return the reply to `turn` that says `answer`."""
        task = "gesture" if turn.gesture else "answer"
        reply = cls(task, turn.t, responder, answer.basis, answer.text, language=answer.language)
        reply.asks, reply.fact, reply.open = answer.asks, answer.fact, answer.open
        return reply

    @property
    def answer(self) -> Answer:
        """What the reply says, as far as it is written."""
        text = self.text.strip() or self.script
        return Answer(text, self.basis, self.language, self.fact, self.open, self.asks)

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    def add(self, text: str, by: Author) -> None:
        """Append `text` as it is."""
        if self.parts and self.parts[-1].by == by:
            self.parts[-1].text += text
        elif text:
            self.parts.append(Part(text, by))

    def add_sentence(self, text: str, by: Author) -> None:
        """Append `text` after a space, and after a full stop if the last sentence lacks one."""
        if before := self.text.rstrip():
            text = f"{'.' if before[-1].isalnum() else ''} {text}"
        self.add(text, by)


class Responder(Protocol):
    """Answers some kinds of turn. Responders are tried in order, on the agent's thread."""

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        """Return a reply, or None to pass the turn on. Slow work goes into the reply's prompt."""
