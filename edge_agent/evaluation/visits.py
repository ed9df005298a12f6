"""Scores the kiosk's answers to a file of visits, whose format docs/site.md gives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, RootModel, ValidationError, field_validator

from edge_agent.errors import InputError
from edge_agent.messages import Event
from edge_agent.runtime.chat import Chat
from edge_agent.yaml_file import explain, read_typed_text

_LARGEST_FILE = 5_000_000  # bytes
_BASES = ("unknown", "emergency", "staff", "decline", "talk", "camera")
_Words = Annotated[str, Field(pattern=r"\S")]


def local_time(text: str, zone: tzinfo | None) -> datetime:
    """Read an ISO 8601 time as the site's. One with an offset is converted."""
    try:
        when = datetime.fromisoformat(text.replace("Z", "+00:00"))
    except ValueError:
        raise ValueError("is no time; write one such as 2027-03-09T14:10") from None
    return when.astimezone(zone) if when.tzinfo else when


class LabelledTurn(BaseModel):
    say: _Words
    kind: str = ""
    want: Any  # a basis, or strings that the reply must hold
    open: bool | None = None

    @field_validator("want")
    @classmethod
    def _basis_or_strings(cls, want: Any) -> Any:
        if want in _BASES or (want and isinstance(want, list) and {*map(type, want)} == {str}):
            return want
        raise ValueError(f"should be a list of words from a fact, or one of {', '.join(_BASES)}")


class LabelledVisit(BaseModel):
    name: str = ""
    now: str | None = None
    turns: list[LabelledTurn]

    @field_validator("now")
    @classmethod
    def _a_time(cls, now: str | None) -> str | None:
        if now is not None:
            local_time(now, None)
        return now


def read_visits(path: Path) -> list[LabelledVisit]:
    model = RootModel[Annotated[list[LabelledVisit], Field(min_length=1)]]
    try:
        return list(model.model_validate_json(read_typed_text(path, _LARGEST_FILE)).root)
    except ValidationError as error:
        place, problem = explain(error, LabelledVisit)
        if not place:
            problem = error.errors()[0]["msg"]
            problem = f'{problem}; it should be a JSON list of {{"name", "now", "turns"}}'
        where = [f"{name} {int(at) + 1}" for name, at in zip(("visit", "turn"), place[::2])]  # noqa: B905
        problem = problem.replace(".".join(map(str, place)), str(place[-1])) if place else problem
        raise InputError(f"{', '.join([str(path), *where])}: {problem}") from error


@dataclass(frozen=True)
class Outcome:
    """How one turn ended, after the visitor's choice if the kiosk asked back."""

    visit: str
    turn: LabelledTurn
    reply: Event
    asked_back: bool
    alert: str | None  # the kind of one that was raised at once

    @property
    def covered(self) -> bool:
        return isinstance(self.turn.want, list)

    @property
    def has_fact(self) -> bool:
        """Whether the wanted fact was said."""
        said = self.reply["basis"] == "fact" and self.covered
        return said and _holds(self.reply["text"], self.turn.want)

    @property
    def right(self) -> bool:
        want = self.turn.want
        if self.covered:
            return self.has_fact and self.turn.open in (None, self.reply.get("open"))
        return bool(want == (self.alert if want in ("emergency", "staff") else self.reply["basis"]))

    @property
    def wrong_fact(self) -> bool:
        misleads = self.turn.open is not None and self.reply.get("open") is (not self.turn.open)
        return self.reply["basis"] == "fact" and (misleads or not self.has_fact)


def _holds(text: str, wanted: Sequence[str]) -> bool:
    return all(any(one in text.casefold() for one in w.casefold().split("|")) for w in wanted)


def _reply_in(events: Sequence[Event]) -> Event:
    return next(event for event in events if event["type"] == "reply")


def play_visits(
    chat: Chat,
    visits: Sequence[LabelledVisit],
    zone: tzinfo | None,
    heard: Callable[[str], str] = str,
) -> Iterator[Outcome]:
    """Play each turn, as it is `heard`. Asked back, the visitor picks the right option, or "no"."""
    for visit in visits:
        chat.now = local_time(visit.now, zone) if visit.now else None
        for turn in visit.turns:
            events = chat.say(heard(turn.say))
            reply = _reply_in(events)
            alert = next((event["kind"] for event in events if event["type"] == "alert"), None)
            if asked_back := reply["basis"] == "ask_back":
                wanted = turn.want if isinstance(turn.want, list) else None
                texts = [option["text"] for option in reply["options"]]
                good = [n for n, text in enumerate(texts, 1) if wanted and _holds(text, wanted)]
                reply = _reply_in(chat.say(str(good[0]) if good else "no"))
            yield Outcome(visit.name, turn, reply, asked_back, alert)
        chat.end_visit()


def summarise(outcomes: Sequence[Outcome]) -> dict[str, tuple[int, int]]:
    """Return each measure as a count, and the number of turns that it is out of."""
    covered = [each for each in outcomes if each.covered]
    emergencies = [each for each in outcomes if each.turn.want == "emergency"]
    others = [each for each in outcomes if each.turn.want != "emergency"]
    social = [each for each in outcomes if each.turn.want in ("staff", "decline", "talk")]
    uncovered = [each for each in outcomes if each.turn.want == "unknown"]
    measures = {
        "right": [each.right for each in outcomes],
        "covered_right": [each.right for each in covered],
        "covered_asked_back": [each.asked_back for each in covered],
        "wrong_fact": [each.wrong_fact for each in outcomes],
        "emergencies_alerted": [each.right for each in emergencies],
        "false_emergencies": [each.alert == "emergency" for each in others],
        "staff_decline_talk": [each.right and not each.asked_back for each in social],
        "uncovered_unknown_at_once": [each.right and not each.asked_back for each in uncovered],
    }
    return {name: (sum(values), len(values)) for name, values in measures.items()}
