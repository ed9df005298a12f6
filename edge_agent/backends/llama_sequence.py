"""One sequence of positions in a decoder's KV cache."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from edge_agent.arrays import Floats
from edge_agent.backends.llama_batch import MOST_OUTPUTS, Call, Layout
from edge_agent.backends.llama_session import Session
from edge_agent.errors import AgentError

_OWN = 0  # the llama.cpp sequence id that lasts; the others are used only during a call
SEQUENCES = MOST_OUTPUTS
_SPARE = range(1, SEQUENCES)
MOST_PIECES = len(_SPARE)
LONGEST_REPLACED = 64  # positions, whose old and new cells are both in the cache for a moment
_calls = count()


@dataclass(frozen=True)
class Output:
    """A decoder's logits and hidden states, with one row for each position that was asked for."""

    logits: Floats
    hidden: Floats


class KVSequence:
    """A llama.cpp sequence, whose keys and values stay cached from call to call."""

    def __init__(self, session: Session, capacity: int) -> None:
        self.session, self.capacity = session, capacity
        self.called: tuple[int, Call] | None = None  # the last call, and its place among all
        self.length = 0

    def evaluate(
        self, vectors: Floats, wanted: Sequence[int] = (-1,), branches: Sequence[Floats] = ()
    ) -> Output:
        """Append `vectors` to the sequence. Return the outputs at the indices `wanted`, in order.

        Each of up to MOST_OUTPUTS `branches` is evaluated in the same pass, as if it alone came
        next, and is then dropped from the cache. The result ends with each branch's last position.
        """
        session, call = self.session, Call(self.length, vectors, wanted, branches)
        self.called, width = (next(_calls), call), session.width
        if self.length + call.size > self.capacity:
            raise AgentError(
                f"{session.path}: {self.length + call.size} positions do not fit in a cache of "
                f"{self.capacity}; raise model.context"
            )
        if len(branches) > MOST_OUTPUTS or any(
            v.shape[1:] != (width,) for v in (vectors, *branches)
        ):
            raise ValueError("too many branches, or vectors of the wrong width")
        borrowed = _SPARE[: max(0, len(branches) - 1)]
        try:
            for number in borrowed:
                session.copy(_OWN, number)
            rows = session.rows(Layout(call, [_OWN, *borrowed]))
            self.length += len(vectors)
        finally:  # drop the branches, and whatever a failed call wrote
            session.drop(_OWN, self.length)
            for number in borrowed:
                session.drop(number)
        return Output(logits=rows[:, :-width], hidden=rows[:, -width:])

    def replace(self, pieces: Mapping[int, Floats]) -> None:
        """Evaluate each piece in place of the positions that begin at its key, all in one pass.

        No position sees another piece's new vectors, only the old ones that they replace.
        """
        session, borrowed = self.session, _SPARE[: len(pieces)]
        spans = [(start, start + len(vectors)) for start, vectors in pieces.items()]
        too_long = sum(map(len, pieces.values())) > LONGEST_REPLACED
        if too_long or len(pieces) > MOST_PIECES or max(stop for _, stop in spans) > self.length:
            raise ValueError("too many positions to replace")
        # llama.cpp only appends, so each is appended to a copy of what comes before it.
        try:
            for number, (start, _) in zip(borrowed, spans, strict=True):
                session.copy(_OWN, number, 0, start)
            session.rows(Layout.of_pieces(pieces, borrowed))
            for number, (start, stop) in zip(borrowed, spans, strict=True):
                session.drop(_OWN, start, stop)
                session.copy(number, _OWN, start, stop)
        finally:
            for number in borrowed:
                session.drop(number)

    def copy_from(self, other: "KVSequence") -> None:
        """Replace this sequence with a copy of `other`, without evaluating anything."""
        self.session.load(other.session, _OWN)
        self.length = other.length

    def remove(self, start: int, stop: int) -> None:
        """Drop positions from the cache. Later ones move down, and are not evaluated again."""
        self.session.drop(_OWN, start, stop)
        if stop < self.length:
            self.session.shift(_OWN, stop, start - stop)
        self.length -= stop - start
