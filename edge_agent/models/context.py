"""Keeps an endless stream inside the decoder's cache, without evaluating anything twice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from edge_agent.arrays import Floats
from edge_agent.backends.llama_sequence import KVSequence, Output
from edge_agent.errors import InputError

# Moving the cache costs time and rounds its keys again, so it is done rarely, in large steps,
# and nothing that moves stays for ever.
_FREED_AT_ONCE = 0.25  # of the capacity
_TURNS_MAY_FILL = 0.5
_ONE_TURN_MAY_FILL = 0.6
_OLDEST = 10  # capacities' worth of positions since a span was written


class Kind(Enum):
    SYSTEM = auto()  # always stays
    PERSONA = auto()  # stays until the cache is cleared
    SCENE = auto()  # frames and sound that drew no reply; the first to leave
    TURN = auto()  # a question or cue with its reply


@dataclass(eq=False)
class _Span:
    kind: Kind
    born: int
    length: int = 0


Mark = tuple[_Span, int]


class Context:
    """One sequence of the decoder's cache, as spans that are evicted whole."""

    def __init__(self, decoder: KVSequence, capacity: int) -> None:
        self._decoder = decoder
        self.capacity = capacity
        self._spans: list[_Span] = []
        self._written = 0
        self._owed = 0
        decoder.remove(0, decoder.length)

    @property
    def length(self) -> int:
        return self._decoder.length

    @property
    def newest_length(self) -> int:
        return self._spans[-1].length

    def begin(self, kind: Kind, after: int = 0) -> None:
        """Start a span. It later leaves the cache whole, and never while it is the newest.

        The first `after` positions of the next batch still belong to the span before.
        """
        self._owed = after
        self._spans = [span for span in self._spans if span.length]
        self._spans.append(_Span(kind, self._written))

    def promote(self) -> None:
        """Make the newest span a turn, so that it is evicted late."""
        self._spans[-1].kind = Kind.TURN

    def extend(
        self, vectors: Floats, wanted: Sequence[int] = (-1,), branches: Sequence[Floats] = ()
    ) -> Output:
        """Evaluate `vectors` as part of the newest span, and each branch as if it came next."""
        self.make_room(len(vectors) + sum(map(len, branches)))
        output = self._decoder.evaluate(vectors, wanted, branches)
        self._spans[-2:][0].length += self._owed
        self._spans[-1].length += len(vectors) - self._owed
        self._owed = 0
        self._written += len(vectors)
        return output

    def make_room(self, positions: int) -> None:
        """Evict old spans, if so many more positions would not fit."""
        if self.length + positions > self.capacity:
            before = self._spans[-2:][0]
            self._evict(positions + int(self.capacity * _FREED_AT_ONCE))
            self._owed *= before in self._spans

    def require_room(self, positions: int) -> None:
        """Refuse a turn that would not fit beside the system prompt and its own frames."""
        positions += sum(span.length for span in self._spans if span.kind is Kind.PERSONA)
        if positions > self.capacity * _ONE_TURN_MAY_FILL:
            raise InputError(
                f"the text and its reply need {positions} of the model's {self.capacity} "
                "positions, which is too many; shorten it, or raise model.context"
            )

    def retract(self, count: int) -> None:
        """Take back the last positions of the newest span."""
        if count:
            self._decoder.remove(self.length - count, self.length)
            self._spans[-1].length -= count

    def replace(self, back: int, pieces: Mapping[int, Floats]) -> None:
        """Put each piece in its place, counted from `back` positions before the end."""
        start = self.length - back
        self._decoder.replace({start + place: vectors for place, vectors in pieces.items()})

    def borrow(self, other: "Context") -> None:
        """Take on, as a turn, all that `other` has after the system prompt, without evaluating it.

        This one must hold only the same system prompt.
        """
        self.begin(Kind.TURN)
        self._spans[-1].length = other.length - self.length
        self._decoder.copy_from(other._decoder)

    def holds(self, mark: Mark) -> bool:
        """Return True if all that came before `mark` in its span is still in the cache."""
        return mark[0] in self._spans and mark[0].length >= mark[1]

    def mark(self, back: int = 0) -> Mark:
        """Return the place `back` positions before the end. It stays valid as the cache moves."""
        return self._spans[-1], self._spans[-1].length - back

    def rewind(self, mark: Mark) -> bool:
        """Take back all that came after `mark`, unless that place has left the cache."""
        span, length = mark
        if span not in self._spans:
            return False
        del self._spans[self._spans.index(span) + 1 :]
        span.length, self._owed = length, 0
        self._decoder.remove(sum(kept.length for kept in self._spans), self.length)
        return True

    def clear(self) -> None:
        self._spans = [span for span in self._spans if span.kind is Kind.SYSTEM]
        self._owed = 0
        self._decoder.remove(sum(span.length for span in self._spans), self.length)

    def _evict(self, room: int) -> None:
        while old := [span for span in self._spans[:-1] if span.kind in (Kind.SCENE, Kind.TURN)]:
            if self._written - old[0].born > _OLDEST * self.capacity:
                self._remove(old[0])
            elif self.length + room <= self.capacity:
                return
            else:
                turns = [span for span in old if span.kind is Kind.TURN]
                scenes = [span for span in old if span.kind is Kind.SCENE]
                crowded = sum(span.length for span in turns) > self.capacity * _TURNS_MAY_FILL
                self._remove((turns if crowded or not scenes else scenes)[0])

    def _remove(self, span: _Span) -> None:
        index = self._spans.index(span)
        start = sum(other.length for other in self._spans[:index])
        self._decoder.remove(start, start + span.length)
        del self._spans[index]
