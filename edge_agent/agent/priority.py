"""The one table that decides every conflict between replies, and the queue that applies it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from edge_agent.agent.gesture_intents import STOP_GESTURES
from edge_agent.agent.reply import Reply

STOP_WORD, NEW_TURN = "stop_word", "new_turn"  # what can cut a reply short, besides gestures


class Priority(IntEnum):
    ALERT = 1
    DIALOGUE = 2
    ANNOUNCEMENT = 3
    REMARK = 4


class Waits(Enum):
    """What becomes of replies that cannot start."""

    ALL = auto()
    NEWEST = auto()
    NONE = auto()  # the observer offers a remark again with each frame


@dataclass(frozen=True)
class Rule:
    """How the replies of one priority behave."""

    tasks: tuple[str, ...]
    interrupts: tuple[Priority, ...]
    waits: Waits
    cut_by: frozenset[str] = STOP_GESTURES | {STOP_WORD, NEW_TURN}
    needs_quiet: bool = False  # it starts only while nobody speaks and no question is open
    expires_s: float = float("inf")
    ends_with_visit: bool = False
    # It is written ahead of the voice, and nothing else is asked of the model meanwhile.
    written_first: bool = False
    patience_s: float = float("inf")  # of silence, before it ends without the model's words


RULES = {
    Priority.ALERT: Rule(
        ("anomaly", "proactive", "emergency", "notice"),
        interrupts=(Priority.DIALOGUE, Priority.ANNOUNCEMENT, Priority.REMARK),
        waits=Waits.ALL,
        cut_by=frozenset(("stop_palm", STOP_WORD)),
        written_first=True,
        patience_s=5,
    ),
    Priority.DIALOGUE: Rule(
        ("answer", "reference", "gesture", "interruption", "wake", "termination"),
        interrupts=(Priority.DIALOGUE, Priority.ANNOUNCEMENT, Priority.REMARK),
        waits=Waits.NEWEST,
        ends_with_visit=True,
    ),
    Priority.ANNOUNCEMENT: Rule(
        ("announcement",), interrupts=(), waits=Waits.ALL, needs_quiet=True, expires_s=120
    ),
    Priority.REMARK: Rule(("wake", "humor"), interrupts=(), waits=Waits.NONE, ends_with_visit=True),
}


def priority_of(reply: Reply) -> Priority:
    if reply.task == "proactive" and reply.alert is None:
        return Priority.DIALOGUE  # a gesture explains it
    if reply.task == "wake" and reply.watch is not None:
        return Priority.REMARK
    return next(priority for priority, rule in RULES.items() if reply.task in rule.tasks)


def rule_of(reply: Reply) -> Rule:
    return RULES[priority_of(reply)]


def interrupts(new: Reply, speaking: Reply) -> bool:
    return priority_of(speaking) in rule_of(new).interrupts


def remark_order(reply: Reply) -> int:
    """Return a sort key for the remarks of one frame: a greeting goes before a joke."""
    return RULES[Priority.REMARK].tasks.index(reply.task)


def _same_words(one: Reply, other: Reply) -> bool:
    fixed = bool(one.script or one.watch)
    return fixed and (one.task, one.watch, one.script) == (other.task, other.watch, other.script)


class ReplyQueue:
    """Holds the replies that have yet to start."""

    def __init__(self) -> None:
        self._waiting: list[Reply] = []

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, reply: Reply, speaking: Reply | None) -> None:
        """Queue `reply`, unless the same fixed words are being said or are waiting."""
        if rule_of(reply).waits is Waits.NEWEST:
            self.drop(lambda old: priority_of(old) is priority_of(reply))
        if not any(_same_words(reply, old) for old in (*self._waiting, speaking) if old):
            self._waiting.append(reply)

    def drop(self, unwanted: Callable[[Reply], bool]) -> None:
        self._waiting = [reply for reply in self._waiting if not unwanted(reply)]

    def take(self, now: float, *, free: bool, quiet: bool) -> Reply | None:
        """Return the reply to start, if the voice is `free`. Drop those that may not wait."""
        self.drop(lambda reply: now - reply.t > rule_of(reply).expires_s)
        ready = [r for r in self._waiting if free and (quiet or not rule_of(r).needs_quiet)]
        chosen = min(ready, key=priority_of, default=None)
        self.drop(lambda reply: reply is chosen or rule_of(reply).waits is Waits.NONE)
        return chosen
