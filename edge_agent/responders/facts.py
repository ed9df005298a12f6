"""Answers a question about the site in the operator's own words."""

from collections.abc import Callable

from edge_agent.agent.reply import Reply
from edge_agent.agent.visit import Turn, Visit


class FactsResponder:
    def __init__(self, find: Callable[[str], str | None], unknown: str) -> None:
        """`find` returns a fact, the words for `unknown`, or None if the site is not meant."""
        self._find, self._unknown = find, unknown

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        if not turn.text or (fact := self._find(turn.text)) is None:
            return None
        return Reply(
            "answer", turn.t, "facts", "unknown" if fact == self._unknown else "fact", fact
        )
